import { json } from 'node:stream/consumers';
import type { QueryResult } from '../../../lib/api/lake';
import { ORDER_ENDPOINTS, type OrderRef, type TraceResult, type TraceStep } from '../../../lib/api/orders';
import { toObjects } from '../../../lib/api/results';
import { quoteLiteral } from '../../../lib/db/duckdb';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { getPartitionDirectory, TABLE_ROOT } from '../../../lib/lake/schema';
import { getDayFilePath } from '../../../lib/order/paths';
import { getErrorMessage } from '../../../lib/support/errors';
import { alignChunksToLines, forEachLine } from '../../../lib/support/lines';
import { createQueryScope } from '../query/query-scope';
import type { QueryService } from '../query/query-service';
import { type FindRegions, requestRegionJson } from '../regions/region-client';

export interface OrderSources {
  readonly queryService: QueryService;
  readonly hdfs: HdfsClient;
  readonly findRegions: FindRegions;
}

/** Looks an order up in Kafka, in its day file and in the table. A lookup that fails does not affect the others. */
export async function traceOrder(
  { queryService, hdfs, findRegions }: OrderSources,
  order: OrderRef,
  disconnectSignal: AbortSignal,
): Promise<TraceResult> {
  const [kafka, file, table] = await Promise.all([
    toTraceStep(findInKafka(findRegions, order)),
    toTraceStep(findInDayFile(hdfs, order)),
    toTraceStep(findInTable(queryService, order, disconnectSignal)),
  ]);
  return { kafka, file, table };
}

const toTraceStep = <Match>(lookup: Promise<Match | undefined>): Promise<TraceStep<Match>> =>
  lookup.then(
    (found) => ({ found }),
    (error: unknown) => ({ problem: getErrorMessage(error) }),
  );

async function findInKafka(findRegions: FindRegions, order: OrderRef): Promise<TraceResult['kafka']['found']> {
  const { found } = await requestRegionJson<TraceResult['kafka']>(
    findRegions,
    order.regionId,
    ORDER_ENDPOINTS.locate,
    order,
  );
  return found;
}

async function findInDayFile(hdfs: HdfsClient, order: OrderRef): Promise<TraceResult['file']['found']> {
  const path = getDayFilePath(order, order.orderDate);
  const linePrefix = `{"eventId":"${order.eventId}"`;
  const { length = 0 } = (await hdfs.getFileStatus(path)) ?? {};
  let lineNumber = 1;
  for await (const chunk of alignChunksToLines(hdfs.read(path, 0, length))) {
    const lineStart = chunk.indexOf(linePrefix);
    forEachLine(lineStart < 0 ? chunk : chunk.subarray(0, lineStart), () => lineNumber++);
    if (lineStart >= 0) {
      return { path, lineNumber, line: chunk.toString('utf8', lineStart, chunk.indexOf('\n', lineStart)) };
    }
  }
  return undefined;
}

async function findInTable(
  queryService: QueryService,
  order: OrderRef,
  disconnectSignal: AbortSignal,
): Promise<TraceResult['table']['found']> {
  const orderMonth = order.orderDate.slice(0, 7);
  const directory = getPartitionDirectory({ ...order, orderMonth });
  const eventIdCondition = `eventId = ${quoteLiteral(order.eventId)}`;
  const sql = `
    SELECT ${quoteLiteral(`${TABLE_ROOT}/${directory}`)} AS folder, total, status, reason
    FROM orders LEFT JOIN (FROM order_status WHERE ${eventIdCondition}) USING (eventId) WHERE ${eventIdCondition}`;
  const { stream } = await queryService.runQuery(
    {
      createSql: () => sql,
      queue: 'builtIn',
      scope: createQueryScope(order.regionId, order.businessId),
      monthFilter: (month) => month === orderMonth,
      committedOnly: true,
    },
    disconnectSignal,
  );
  return toObjects((await json(stream)) as QueryResult)[0] as TraceResult['table']['found'];
}
