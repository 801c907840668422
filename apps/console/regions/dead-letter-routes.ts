import { json } from 'node:stream/consumers';
import {
  DEAD_LETTER_ENDPOINTS,
  type DeadLetterListing,
  type DiscardResult,
  parseDeadLetterId,
} from '../../../lib/api/dead-letters';
import { readDeadLetterIds } from '../../../lib/dead-letters/id-list';
import type { ApiRouter } from '../../../lib/http/api-router';
import { Problem } from '../../../lib/http/problem';
import { readBody } from '../../../lib/http/request-body';
import { MAX_ORDER_BYTES } from '../../../lib/order/limits';
import { sumBy } from '../../../lib/support/collections';
import { getErrorMessage } from '../../../lib/support/errors';
import { type FindRegions, requestRegionJson } from './region-client';

export function addDeadLetterRoutes(api: ApiRouter, findRegions: FindRegions): void {
  const { list, show, replay, discard, discardByIds, discardByFilter } = DEAD_LETTER_ENDPOINTS;

  api.addEndpoint(list, async (query): Promise<DeadLetterListing> => {
    const listings = await Promise.all(
      (await findRegions()).map((region) =>
        region.sendRequest(list, query).then(
          (regionResponse) => json(regionResponse) as Promise<DeadLetterListing>,
          (error: unknown): DeadLetterListing => ({
            deadLetters: [],
            hasMore: false,
            problems: [getErrorMessage(error)],
          }),
        ),
      ),
    );
    return {
      deadLetters: listings.flatMap(({ deadLetters }) => deadLetters),
      hasMore: listings.some(({ hasMore }) => hasMore),
      problems: listings.flatMap(({ problems }) => problems),
    };
  });

  for (const endpoint of [show, replay, discard]) {
    api.addEndpoint(endpoint, async ({ id }, _response, request) => {
      const body = await readBody(request, MAX_ORDER_BYTES);
      return requestRegionJson(findRegions, parseDeadLetterId(id).regionId, endpoint, { id }, body);
    });
  }

  api.addEndpoint(discardByIds, async (_query, _response, request) => {
    const idsByRegion = Map.groupBy(await readDeadLetterIds(request), (id) => parseDeadLetterId(id).regionId);
    const results = [...idsByRegion].map(([regionId, ids]) =>
      requestRegionJson<DiscardResult>(findRegions, regionId, discardByIds, {}, Buffer.from(JSON.stringify(ids))).catch(
        (error: unknown): DiscardResult => {
          if (!(error instanceof Problem)) throw error;
          return {
            discardedCount: 0,
            rejections: ids.map((id) => ({ id, status: error.status, detail: error.message })),
          };
        },
      ),
    );
    return mergeDiscardResults(await Promise.all(results));
  });

  api.addEndpoint(discardByFilter, async (filter) => {
    const regions = await findRegions();
    const results = regions.map(
      async (region) => (await json(await region.sendRequest(discardByFilter, filter))) as DiscardResult,
    );
    return mergeDiscardResults(await Promise.all(results));
  });
}

const mergeDiscardResults = (results: readonly DiscardResult[]): DiscardResult => ({
  discardedCount: sumBy(results, ({ discardedCount }) => discardedCount),
  rejections: results.flatMap(({ rejections }) => rejections),
});
