import { DuckDBInstance } from '@duckdb/node-api';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';

const platform = getSharedPlatform();
const businessId = generateBusinessId();
const forbiddenPath = join(process.env.OLH_TEST_DATA_DIR, 'written-by-a-query');

const createProduct = (name: string, quantity: number, price: number, overrides = {}) => ({
  name,
  quantity,
  price,
  ...overrides,
});
const createSale = (orderId: string, orderTime: string, products: object[], overrides = {}) =>
  createOrder(businessId, { orderId, orderTime, products, currency: 'INR', ...overrides });

const ORDERS = [
  createSale(
    'a',
    '2026-06-11T23:30:00+05:30',
    [
      createProduct('Tea', 3, 0.07),
      createProduct('Tea', 1, 10),
      createProduct('=1+1', 0.125, 19.9999, { discount: 0.5, sku: 7 }),
    ],
    {
      discount: 1,
      total: 'custom value',
      terminal: { lane: 4 },
    },
  ),
  createSale('b', '2026-06-12T01:30:00+05:30', [createProduct('Tea', 2, 10)], { outletId: '00000000002' }),
  createSale('c', '2026-06-12t09:00:00.1234567z', [createProduct('Tea', 1, 10)], { kind: 'refund' }),
  createSale('d', '2016-12-31T23:59:60Z', [createProduct('Gold', 99_999_999_999.999, 99_999_999_999.9999)], {
    currency: 'USD',
  }),
  createSale('e', '2026-06-11T12:00:00-00:30', [createProduct('Tea', 1, 5)], { currency: null }),
];

beforeAll(async () => {
  await platform.postWithRetry(ORDERS);
  await platform.waitUntilTableContains(ORDERS);
});

const businessFilter = `businessId = '${businessId}'`;

async function runOlhAsJson(...args: string[]) {
  const { stdout, stderr, status } = await platform.runOlh(...args, '--format', 'json');
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

test('amounts are exact, a refund is negative, and a custom field shadows no column', async () => {
  expect(
    await runOlhAsJson(
      'query',
      `SELECT orderId, total, extra->>'total' AS customTotal, extra->>'$.terminal.lane' AS lane FROM orders WHERE ${businessFilter} ORDER BY 1`,
    ),
  ).toEqual([
    { orderId: 'a', total: '11.2099875', customTotal: 'custom value', lane: '4' },
    { orderId: 'b', total: '20.0000000', customTotal: null, lane: null },
    { orderId: 'c', total: '-10.0000000', customTotal: null, lane: null },
    { orderId: 'd', total: '9999999999999890000000.0000001', customTotal: null, lane: null },
    { orderId: 'e', total: '5.0000000', customTotal: null, lane: null },
  ]);
  expect(
    await platform.queryRows(
      `SELECT position, amount, extra FROM order_items WHERE ${businessFilter} AND orderId IN ('a', 'c') ORDER BY orderId, 1`,
    ),
  ).toEqual([
    [1, '0.2100000', null],
    [2, '10.0000000', null],
    [3, '1.9999875', '{"sku":7}'],
    [1, '-10.0000000', null],
  ]);
});

test('orderTime keeps its instant, its UTC offset and its local date', async () => {
  expect(
    await platform.queryRows(
      `SELECT orderTime, utcOffsetMinutes, orderDate, localTime FROM orders WHERE ${businessFilter} AND orderId > 'a' ORDER BY orderId`,
    ),
  ).toEqual([
    ['2026-06-11 20:00:00+00', 330, '2026-06-12', '2026-06-12 01:30:00'],
    ['2026-06-12 09:00:00.123456+00', 0, '2026-06-12', '2026-06-12 09:00:00.123456'],
    ['2016-12-31 23:59:59.999999+00', 0, '2016-12-31', '2016-12-31 23:59:59.999999'],
    ['2026-06-11 12:30:00+00', -30, '2026-06-11', '2026-06-11 12:00:00'],
  ]);
});

test('CSV output escapes text that would be a formula, but not negative numbers', async () => {
  const { stdout } = await platform.runOlh(
    'query',
    '--format',
    'csv',
    `SELECT name, -amount AS "@a" FROM order_items WHERE ${businessFilter} AND position = 3`,
  );
  expect(stdout).toBe("name,'@a\n'=1+1,-1.9999875\n");
});

test('Parquet output contains the result', async () => {
  const response = await fetch(`${platform.addresses.console}/api/v1/query?format=parquet`, {
    method: 'POST',
    body: `FROM orders WHERE ${businessFilter};`,
  });
  const file = join(process.env.OLH_TEST_DATA_DIR, 'result.parquet');
  writeFileSync(file, Buffer.from(await response.arrayBuffer()));
  const connection = await (await DuckDBInstance.create()).connect();
  expect(
    (await connection.runAndReadAll(`SELECT string_agg(orderId, '' ORDER BY orderId) FROM '${file}'`)).getRowsJson(),
  ).toEqual([['abcde']]);
});

test.each([
  [`COPY orders TO '${forbiddenPath}'`, 'can only read'],
  [`WITH x AS (COPY (SELECT 1) TO '${forbiddenPath}') SELECT 1`, 'can only read'],
  [`FROM query('WITH x AS (COPY (SELECT 1) TO ''${forbiddenPath}'') SELECT 1')`, 'can only read'],
  [`ATTACH '${forbiddenPath}'`, 'can only read'],
  ['SELECT 1; SET memory_limit = 1', 'can only read'],
  [`FROM read_text('${__filename}')`, 'can only read'],
  [`FROM '${join(__dirname, '../../package.json')}'`, 'can only read'],
  [`FROM "${process.env.OLH_TEST_DATA_DIR}/**/*".parquet`, 'can only read'],
  ["FROM 'package.json'", 'Permission Error'],
  ['SELECT totl FROM orders', 'Candidate bindings: "total"'],
  ['SELEC 1', 'syntax error at or near "SELEC"'],
  ['FROM range(100001)', 'more than 100000 rows'],
  ["SELECT repeat('x', 1000000) FROM range(70)", 'larger than 64 MiB'],
  ['SELECT list(range::varchar) FROM range(1000000000)', 'more than 512 MB of memory'],
  ['SELECT max(hash(range)) FROM range(1000000000000)', 'more than 10 s'],
])('%s is rejected with the reason', async (sql, reason) => {
  expect(await platform.runOlh('query', sql)).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining(reason),
  });
  expect(existsSync(forbiddenPath)).toBe(false);
});

test("a query does not see the previous query's scope", async () => {
  const otherOrder = createOrder(generateBusinessId());
  await platform.postWithRetry([otherOrder]);
  const countSql = 'SELECT count(*) FROM order_items';
  const { rows } = await platform.runQuery(`${countSql} WHERE ${businessFilter}`);
  expect((await platform.runQuery(`${countSql} WHERE businessId = '${otherOrder.businessId}'`)).rows).toEqual([
    [otherOrder.products.length],
  ]);
  expect((await platform.runQuery(`${countSql} WHERE ${businessFilter}`)).rows).toEqual(rows);
});

test('a cross-origin query is rejected', async () => {
  const init = { method: 'POST', body: 'SELECT 1', headers: { origin: 'https://example.com' } };
  expect((await fetch(`${platform.addresses.console}/api/v1/query`, init)).status).toBe(403);
});

describe('olh report', () => {
  const runReport = (...options: string[]) =>
    runOlhAsJson('report', '--business', businessId, '--from', '2026-06-01', ...options);
  const reportInrSales = async (by: string, ...options: string[]) =>
    (await runReport('--by', by, ...options))
      .filter(({ currency }) => currency === 'INR')
      .map((row) => [row[by], Number(row.net), row.orders]);

  test('returns each measure by day, separately for each currency', async () => {
    const ids = { regionId: '091', businessId };
    expect(await runReport()).toEqual([
      {
        ...ids,
        currency: 'INR',
        day: '2026-06-11',
        gross: '12.7099875',
        discounts: '1.5000000',
        refunds: '0.0000000',
        net: '11.2099875',
        orders: 1,
        averageBasket: '11.2100',
      },
      {
        ...ids,
        currency: 'INR',
        day: '2026-06-12',
        gross: '20.0000000',
        discounts: '0.0000000',
        refunds: '10.0000000',
        net: '10.0000000',
        orders: 1,
        averageBasket: '20.0000',
      },
      expect.objectContaining({ currency: null, net: '5.0000000' }),
    ]);
  });

  test.each([
    [
      ['hour'],
      [
        [1, 20, 1],
        [9, -10, 0],
        [23, 11.2099875, 1],
      ],
    ],
    [
      ['hour', '--time-zone', 'UTC'],
      [
        [9, -10, 0],
        [18, 11.2099875, 1],
        [20, 20, 1],
      ],
    ],
    [
      ['day', '--day-starts', '2:00'],
      [
        ['2026-06-11', 31.2099875, 2],
        ['2026-06-12', -10, 0],
      ],
    ],
    [['day', '--time-zone', 'Pacific/Honolulu', '--to', '2026-06-11'], [['2026-06-11', 21.2099875, 2]]],
    [['state'], [['110022', 21.2099875, 2]]],
    [
      ['outlet'],
      [
        ['00000000001', 1.2099875, 1],
        ['00000000002', 20, 1],
      ],
    ],
    [
      ['product'],
      [
        ['Tea', 20.21, 2],
        ['=1+1', 1.9999875, 1],
        [null, -1, 0],
      ],
    ],
  ])('--by %j', async ([by, ...options], expected) => {
    expect(await reportInrSales(by, ...options)).toEqual(expected);
  });

  test('aggregates businesses only with --across-businesses, and prints a bar chart', async () => {
    const twoOrders = [generateBusinessId(), generateBusinessId()].map((id) =>
      createOrder(id, { orderTime: '1999-01-01T00:00:00Z' }),
    );
    await platform.postWithRetry(twoOrders);
    await platform.waitUntilTableContains(twoOrders);
    const dateOptions = ['--from', '1999-01-01', '--to', '1999-01-01'];
    expect((await runOlhAsJson('report', ...dateOptions)).map(({ orders }) => orders)).toEqual([1, 1]);
    expect((await platform.runOlh('report', ...dateOptions, '--across-businesses')).stdout).toMatch(
      /^1999-01-01 +1,160\.00 .* 2 +580\.00 +█{24}$/m,
    );
  });

  test.each(['Mars/Olympus', 'BST'])('rejects the time zone %s', async (timeZone) => {
    expect(await platform.runOlh('report', '--time-zone', timeZone)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('not a time zone'),
    });
  });
});

test('every query in the docs runs and returns rows', async () => {
  const page = readFileSync(join(__dirname, '../../docs/queries.md'), 'utf8');
  const queries = [...page.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql.replaceAll('000000001', businessId));
  expect(queries.length).toBeGreaterThan(5);
  for (const sql of queries) expect([sql, (await platform.queryRows(sql)).length > 0]).toEqual([sql, true]);
});
