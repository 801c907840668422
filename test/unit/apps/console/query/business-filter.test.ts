import { findBusinessFilter } from '../../../../../apps/console/query/business-filter';
import { parseSql } from '../../../../../apps/console/query/sql-validator';
import { withDuckDb } from '../../../../../lib/db/duckdb';

const [A, B] = ['000000001', '000000002'];
const FILTER = `businessId = '${A}'`;

const findFilter = (sql: string) =>
  withDuckDb({ memoryMb: 64 }, async (db) => {
    expect(await parseSql(db, sql)).toHaveLength(1);
    return findBusinessFilter(db, sql);
  });

test.each([
  [`FROM orders WHERE ${FILTER}`, [A]],
  [`FROM main."Order_Items" WHERE BUSINESSID = '${A}'`, [A]],
  [`FROM orders o WHERE total > 0 AND (kind = 'sale' AND o.${FILTER})`, [A]],
  [`FROM orders WHERE orders.businessId IN ('${B}', '${A}')`, [A, B]],
  [`WITH a AS (FROM orders WHERE ${FILTER}) FROM a, (FROM order_items WHERE businessId = '${B}')`, [A, B]],
])('%s reads only the businesses %j', async (sql, expected) => {
  expect(await findFilter(sql)).toEqual(expected);
});

test.each([
  'FROM orders',
  `FROM orders WHERE ${FILTER} OR total > 0`,
  `FROM orders WHERE NOT ${FILTER}`,
  `FROM orders WHERE businessId NOT IN ('${A}')`,
  `FROM orders WHERE businessId IN ('${A}', stateId)`,
  `FROM orders WHERE businessId = 1`,
  `FROM orders WHERE businessId = '1'`,
  `FROM orders WHERE stateId = '${A}'`,
  `FROM orders WHERE ${FILTER} AND total > (SELECT avg(total) FROM orders)`,
  `FROM orders WHERE ${FILTER} UNION ALL FROM orders`,
  `FROM orders AS o(businessId) WHERE ${FILTER}`,
  `FROM orders WHERE ${FILTER} USING SAMPLE 10 ROWS`,
  `FROM orders a JOIN orders b USING (stateId) WHERE a.${FILTER}`,
  `FROM (FROM orders LIMIT 10) WHERE ${FILTER}`,
  `FROM order_status s WHERE EXISTS (FROM orders WHERE s.${FILTER})`,
  `WITH orders AS (SELECT '${A}' AS businessId FROM main.orders) FROM orders WHERE ${FILTER}`,
  `FROM (SUMMARIZE orders), (FROM orders WHERE ${FILTER})`,
])('%s may read every business', async (sql) => {
  expect(await findFilter(sql)).toBeUndefined();
});
