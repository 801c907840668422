import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { AUDIT_ENDPOINT, RECONCILE_ENDPOINT, type ReconcileResult } from '../../../lib/api/audit';
import { createFailureLine } from '../../../lib/audit/audit-report';
import { toNdjsonLine } from '../../../lib/audit/audit-response';
import type { ApiRouter } from '../../../lib/http/api-router';
import { callApi } from '../../../lib/http/client';
import { alignChunksToLines } from '../../../lib/support/lines';
import type { FindRegions } from './region-client';

export function addAuditRoutes(api: ApiRouter, findRegions: FindRegions, lakeUrl: string): void {
  api.addEndpoint(AUDIT_ENDPOINT, async (scope, response) => {
    const regions = await findRegions(scope.regionId);
    response.type('application/x-ndjson');
    await Promise.all([
      ...regions.map((region) =>
        relayAuditLines(`Region ${region.regionId}`, region.sendRequest(AUDIT_ENDPOINT, scope), response),
      ),
      relayAuditLines('The table', callApi(lakeUrl, AUDIT_ENDPOINT, scope), response),
    ]);
    response.end();
  });

  api.addEndpoint(RECONCILE_ENDPOINT, async (query): Promise<ReconcileResult> => {
    const regionIds: string[] = [];
    for (const region of await findRegions(query.regionId)) {
      const result = (await json(await region.sendRequest(RECONCILE_ENDPOINT, query))) as ReconcileResult;
      regionIds.push(...result.regionIds);
    }
    return { regionIds };
  });
}

/**
 * Copies only whole lines, so that concurrent audits can share `response`. If `audit` fails, its last line reports the
 * failure for `subject`.
 */
async function relayAuditLines(
  subject: string,
  audit: Promise<IncomingMessage>,
  response: ServerResponse,
): Promise<void> {
  try {
    for await (const lines of alignChunksToLines(await audit)) {
      if (response.destroyed) return;
      response.write(lines);
    }
  } catch (error) {
    response.write(toNdjsonLine(createFailureLine(subject, error)));
  }
}
