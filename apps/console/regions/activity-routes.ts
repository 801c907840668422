import { addAbortSignal } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ACTIVITY_ENDPOINT } from '../../../lib/api/activity';
import type { ApiRouter } from '../../../lib/http/api-router';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { alignChunksToLines } from '../../../lib/support/lines';
import type { FindRegions } from './region-client';

export function addActivityRoutes(api: ApiRouter, findRegions: FindRegions, shutdownSignal: AbortSignal): void {
  api.addEndpoint(ACTIVITY_ENDPOINT, async (query, response) => {
    const signal = createDisconnectSignal(response, shutdownSignal);
    const regions = await findRegions(query.regionId);
    const regionResponses = await Promise.all(
      regions.map(async (region) => addAbortSignal(signal, await region.sendRequest(ACTIVITY_ENDPOINT, query))),
    );
    response.setMaxListeners(0).type('application/x-ndjson').flushHeaders();
    await Promise.all(
      regionResponses.map((regionResponse) => pipeline(alignChunksToLines(regionResponse), response, { end: false })),
    );
    response.end();
  });
}
