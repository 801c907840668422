import assert from 'node:assert/strict';
import { HdfsClient } from '../../lib/hdfs/client';
import type { Order } from '../../lib/order/schema';
import { forEachConcurrently } from '../../lib/support/async';
import { parseJsonLines } from '../../lib/support/lines';
import type { PlatformAddresses } from '../../test/support/platform';
import { toScaledInteger } from '../../test/support/totals';

/** Runs SQL through the console or Spark. */
export type QueryRunner = (sql: string) => Promise<{ rows: string[][]; incompleteCauses?: string[] }>;

/** Asserts that the JSON Lines files under `root` contain each of `orders` exactly once, and nothing else. */
export async function assertFilesContain({ nameNodes }: PlatformAddresses, root: string, orders: readonly Order[]) {
  const hdfs = new HdfsClient(nameNodes, 'hadoop');
  const files = await Array.fromAsync(hdfs.listFilesRecursively(root));
  const missingOrderIds = new Set(orders.map(({ orderId }) => orderId));
  await forEachConcurrently(
    files.filter(({ path }) => !path.includes('/_spark_metadata/')),
    4,
    async ({ path, length }) => {
      for await (const { orderId } of parseJsonLines<Order>(hdfs.read(path, 0, length))) {
        assert.ok(
          missingOrderIds.delete(orderId),
          `${path} has order ${orderId}, which is a duplicate or was not sent`,
        );
      }
    },
  );
  assert.equal(missingOrderIds.size, 0, `${root} lacks ${missingOrderIds.size} of ${orders.length} orders`);
}

/** Asserts that `table` has no duplicate, and the order count and total of `expected`, a result of `sumOrders`. */
export async function assertTableTotals(
  runQuery: QueryRunner,
  table: string,
  expected: { orders: number; total: bigint },
) {
  const { rows, incompleteCauses = [] } = await runQuery(
    `SELECT count(*), count(DISTINCT eventId), sum(total) FROM ${table}`,
  );
  assert.deepEqual(incompleteCauses, []);
  const [[rowCount, distinctCount, total]] = rows;
  assert.deepEqual(
    { table, rowCount: Number(rowCount), distinctCount: Number(distinctCount), total: toScaledInteger(total, 7) },
    { table, rowCount: expected.orders, distinctCount: expected.orders, total: expected.total },
  );
}
