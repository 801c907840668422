import { pipeline } from 'node:stream/promises';
import { TAIL_PATH } from '../../../lib/api/orders';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { ApiRouter } from '../../../lib/http/api-router';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { type DayFileIds, parseDayFileIds } from '../../../lib/order/paths';
import { createIdSchema } from '../../../lib/order/schema';
import { followOrders } from './tail';

export function addTailRoutes(api: ApiRouter, hdfs: HdfsClient, shutdownSignal: AbortSignal): void {
  api.addEndpoint(
    {
      path: TAIL_PATH,
      summary: 'Stream orders as they are written to HDFS',
      responseDescription:
        'An unbounded NDJSON stream. It is best effort: orders that an ingestor wrote just before a crash may be omitted.',
      parameters: {
        regionId: createIdSchema('regionId'),
        businessId: createIdSchema('businessId'),
        stateId: createIdSchema('stateId'),
        sample: { type: 'boolean', default: false, description: 'Under load, return only a sample of the orders.' },
      },
    },
    async ({ sample, ...filter }, response) => {
      const isRequestedPath = (path: string): boolean =>
        Object.entries(filter).every(([field, id]) => parseDayFileIds(path)[field as keyof DayFileIds] === id);
      const lines = await followOrders(hdfs, isRequestedPath, createDisconnectSignal(response, shutdownSignal), sample);
      response.type('application/x-ndjson').flushHeaders();
      await pipeline(lines, response);
    },
  );
}
