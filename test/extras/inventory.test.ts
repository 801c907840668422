import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { createToken } from '../support/gateway';
import { createBearerHeader, requestJson } from '../support/http';
import { generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { StockClient } from '../support/stock';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const { gateway, orderStatus, inventory } = platform.addresses;
const CONFIRMED = ['CONFIRMED', null];

const openDatabase = () =>
  new DatabaseSync(join(process.env.OLH_TEST_DATA_DIR, 'data/orderlakehouse-inventory-svc-091/data/inventory.sqlite'), {
    timeout: 30_000,
  });

test('an order reserves all of its products or none, and SQL and reports distinguish rejected orders', async () => {
  const stockClient = await new StockClient(platform).setStock({ Keyboard: 10, Mouse: 5, Monitor: 1 });
  expect(await stockClient.postOrder({ Keyboard: 2 })).toEqual(CONFIRMED);
  expect(await stockClient.postOrder({ Monitor: 1, Mouse: 50 })).toEqual(['REJECTED', 'Insufficient stock: Mouse']);
  expect(await stockClient.postOrder({ Laptop: 1 })).toEqual(['REJECTED', 'Unknown product: Laptop']);
  expect(await stockClient.getStock()).toEqual({ Keyboard: 8, Mouse: 5, Monitor: 1 });

  const { businessId } = stockClient;
  await waitUntil(async () => {
    const sql = `SELECT status, count(*) FROM orders o JOIN order_status USING (eventId) WHERE o.businessId = '${businessId}' GROUP BY 1 ORDER BY 1`;
    expect(await platform.queryRows(sql)).toEqual([
      ['CONFIRMED', 1],
      ['REJECTED', 2],
    ]);
  });
  const runReport = async (by: string) =>
    JSON.parse((await platform.runOlh('report', '--json', '--by', by, '--business', businessId)).stdout);
  expect(await runReport('outlet')).toMatchObject([
    { gross: '200.0000000', net: '200.0000000', orders: 1, rejected: '5200.0000000', rejectedOrders: 2 },
  ]);
  expect(
    (await runReport('product')).map(({ product, net, rejected }) => [product, Number(net), Number(rejected)]),
  ).toEqual([
    ['Keyboard', 200, 0],
    ['Laptop', 0, 100],
    ['Monitor', 0, 100],
    ['Mouse', 0, 5000],
  ]);
});

test('exactly 5 of 12 concurrent orders for 5 items are confirmed, and a duplicate event reserves once', async () => {
  const stockClient = await new StockClient(platform).setStock({ Lamp: 5 });
  const orders = Array.from({ length: 12 }, (_, index) =>
    stockClient.createOrder({ Lamp: 1 }, { stateId: String(110_022 + index) }),
  );
  const eventIds = (await Promise.all([...orders, ...orders].map((order) => platform.postWithRetry([order])))).flat();
  const outcomes = await Promise.all(eventIds.slice(0, 12).map((eventId) => stockClient.waitForOutcome(eventId)));
  expect(outcomes.filter(([status]) => status === 'CONFIRMED')).toHaveLength(5);
  expect(await stockClient.getStock()).toEqual({ Lamp: 0 });
  await waitUntil(async () => {
    const results = (await platform.kafka.readMessages(['stock-results'])).map(({ value }) =>
      JSON.parse(String(value)),
    );
    const businessResults = results.filter(({ businessId }) => businessId === stockClient.businessId);
    expect([
      businessResults.length >= 24,
      new Set(businessResults.map((result) => JSON.stringify(result))).size,
    ]).toEqual([true, 12]);
  });
});

test('historical orders, refunds and outlets without stock are not tracked', async () => {
  const stockClient = await new StockClient(platform).setStock({ Tea: 3 });
  for (const overrides of [{ orderTime: '2020-01-01T10:00:00Z' }, { kind: 'refund' }, { outletId: '00000000002' }]) {
    expect(await stockClient.postOrder({ Tea: 1 }, overrides)).toEqual(['NOT_TRACKED', expect.any(String)]);
  }
  expect(await stockClient.getStock()).toEqual({ Tea: 3 });
});

test('a stock count sets only the listed products, a delivery is added once, and quantities are exact', async () => {
  const stockClient = await new StockClient(platform).setStock({ Rice: 9, 'a\0b': 1 });
  await stockClient.setStock({ Rice: 0.1 });
  const putDelivery = async (quantity: number) =>
    (await requestJson('PUT', `${stockClient.url}/deliveries/D-1`, [{ name: 'Rice', quantity }])).status;
  expect([await putDelivery(0.2), await putDelivery(0.2), await putDelivery(0.3)]).toEqual([200, 200, 409]);
  expect(await stockClient.getStock()).toEqual({ Rice: 0.3, 'a\0b': 1 });
  expect(await stockClient.postOrder({ Rice: 0.3, 'a\0b': 1 })).toEqual(CONFIRMED);

  const rice = { name: 'Rice', stock: 1 };
  for (const body of [[{ ...rice, stock: -1 }], [{ ...rice, stock: 0.0001 }], [rice, rice], rice, '[']) {
    expect((await requestJson('PUT', stockClient.url, body)).status).toBe(400);
  }
  expect((await requestJson('GET', `${inventory}/api/v1/stock/1/2`)).body.detail).toMatch(/businessId.*9 digits/);
  expect(await stockClient.getStock()).toEqual({ Rice: 0, 'a\0b': 0 });
});

describe('a stock count with countedAt', () => {
  const startTime = Date.now();
  const getTime = (minutesAgo: number) => new Date(startTime - minutesAgo * 60_000).toISOString();
  const putCount = (stockClient: StockClient, countedAt: string, quantities: Record<string, number>) =>
    requestJson('PUT', stockClient.url, {
      countedAt,
      products: Object.entries(quantities).map(([name, stock]) => ({ name, stock })),
    });

  test('reverts no sale when it is retried, is corrected, or arrives after a later count', async () => {
    const stockClient = new StockClient(platform);
    await putCount(stockClient, getTime(10), { Tea: 10 });
    expect(await stockClient.postOrder({ Tea: 3 })).toEqual(CONFIRMED);
    expect((await putCount(stockClient, getTime(10), { Tea: 10 })).body).toEqual([{ name: 'Tea', stock: 7 }]);
    expect((await putCount(stockClient, getTime(20), { Tea: 50 })).body).toEqual([{ name: 'Tea', stock: 7 }]);
    expect((await putCount(stockClient, getTime(10), { Tea: 12 })).body).toEqual([{ name: 'Tea', stock: 9 }]);
    await stockClient.setStock({ Tea: 4 });
    expect((await putCount(stockClient, getTime(10), { Tea: 10 })).body).toEqual([{ name: 'Tea', stock: 4 }]);
  });

  test('is adjusted by the sales and deliveries that were processed before it arrived', async () => {
    const stockClient = new StockClient(platform);
    expect(await stockClient.postOrder({ Tea: 1 }, { orderTime: getTime(25) })).toEqual([
      'NOT_TRACKED',
      expect.any(String),
    ]);
    expect((await putCount(stockClient, getTime(30), { Tea: 20 })).body).toEqual([{ name: 'Tea', stock: 19 }]);
    expect(await stockClient.postOrder({ Tea: 2 }, { orderTime: getTime(15) })).toEqual(CONFIRMED);
    expect(await stockClient.postOrder({ Tea: 4 }, { orderTime: getTime(5) })).toEqual(CONFIRMED);
    expect(await stockClient.postOrder({ Tea: 99 })).toEqual(['REJECTED', expect.any(String)]);
    await requestJson('PUT', `${stockClient.url}/deliveries/D-1`, [{ name: 'Tea', quantity: 0.5 }]);
    expect((await putCount(stockClient, getTime(10), { Tea: 10 })).body).toEqual([{ name: 'Tea', stock: 6.5 }]);
    expect((await putCount(stockClient, getTime(9), { Tea: 1 })).body).toEqual([{ name: 'Tea', stock: 0 }]);
  });

  test('still lets an earlier order decrement its other products', async () => {
    const stockClient = new StockClient(platform);
    await putCount(stockClient, getTime(30), { Tea: 10, Cake: 10 });
    await stockClient.setStock({ Cake: 1 });
    expect(await stockClient.postOrder({ Tea: 2, Cake: 3 }, { orderTime: getTime(10) })).toEqual(CONFIRMED);
    expect(await stockClient.getStock()).toEqual({ Tea: 8, Cake: 1 });
  });

  test('is rejected with the reason if it is malformed or in the future', async () => {
    const stockClient = new StockClient(platform);
    const tea = { name: 'Tea', stock: 1 };
    for (const [body, reason] of [
      [{ countedAt: getTime(-60), products: [tea] }, '/countedAt must not be in the future'],
      [{ countedAt: '2026-06-11T09:00:00', products: [tea] }, '/countedAt must be a valid ISO 8601'],
      [{ products: [tea] }, '/countedAt is required'],
      [{ countedAt: getTime(1), products: [tea, tea] }, '/products/1/name is a duplicate'],
      [[{ ...tea, stock: -1 }], '/0/stock must be a number'],
    ] as const) {
      expect((await requestJson('PUT', stockClient.url, body)).body).toMatchObject({
        status: 400,
        detail: expect.stringContaining(reason),
      });
    }
    expect(await stockClient.getStock()).toEqual({});
  });
});

test("the gateway returns an order's status only within the token's scope", async () => {
  const stockClient = await new StockClient(platform).setStock({ Tea: 1 });
  const [eventId] = await platform.postWithRetry([stockClient.createOrder({ Tea: 1 })]);
  await stockClient.waitForOutcome(eventId);
  async function requestStatus(...scope: [string, ...string[]]) {
    const { token } = await createToken(platform, ...scope);
    const { body } = await requestJson(
      'GET',
      `${gateway}/api/v1/order/${eventId}`,
      undefined,
      createBearerHeader(token),
    );
    return body.status;
  }
  expect(await requestStatus(stockClient.businessId)).toBe('CONFIRMED');
  expect([
    await requestStatus(generateBusinessId()),
    await requestStatus(stockClient.businessId, '--outlet', '00000000002'),
  ]).toEqual([404, 404]);
  expect((await requestJson('GET', `${gateway}/api/v1/order/${eventId}`)).status).toBe(401);
  expect((await requestJson('GET', `${orderStatus}/api/v1/order/1001`)).status).toBe(400);
});

test('a locked database is reported, and retried until the lock is released', async () => {
  const stockClient = await new StockClient(platform).setStock({ Tea: 1 });
  const database = openDatabase();
  database.exec('BEGIN IMMEDIATE');
  const [eventId] = await platform.postWithRetry([stockClient.createOrder({ Tea: 1 })]);
  try {
    await waitUntil(async () =>
      expect((await platform.getStatus()).services.find(({ name }) => name === 'inventory').problem).toMatch(/locked/),
    );
    expect((await requestJson('GET', `${orderStatus}/api/v1/order/${eventId}`)).body.status).toBe('PENDING');
  } finally {
    database.exec('ROLLBACK');
  }
  expect(await stockClient.waitForOutcome(eventId)).toEqual(CONFIRMED);
  expect(await platform.kafka.readDeadLetters(stockClient.businessId)).toEqual([]);
});

test('an order that fails every attempt becomes a dead letter, blocks no other order, and can be replayed', async () => {
  const stockClient = await new StockClient(platform).setStock({ Tea: 5 });
  const database = openDatabase();
  database.exec(
    "CREATE TRIGGER poison BEFORE INSERT ON decisions WHEN new.reason LIKE '%Poison' BEGIN SELECT raise(ABORT, 'poisoned'); END",
  );
  const [failingEventId, validEventId] = await platform.postWithRetry([
    stockClient.createOrder({ Poison: 1 }),
    stockClient.createOrder({ Tea: 1 }),
  ]);
  expect([await stockClient.waitForOutcome(failingEventId), await stockClient.waitForOutcome(validEventId)]).toEqual([
    ['FAILED', expect.stringContaining('poisoned')],
    CONFIRMED,
  ]);
  database.exec('DROP TRIGGER poison');
  const { id } = await waitUntil(async () => {
    const { deadLetters } = JSON.parse(
      (await platform.runOlh('dead-letters', 'list', '--json', '--limit', '10000')).stdout,
    );
    expect(deadLetters.filter(({ topic }) => topic === stockClient.businessId)).toHaveLength(1);
    return deadLetters.find(({ topic }) => topic === stockClient.businessId);
  });
  expect((await platform.runOlh('dead-letters', 'replay', id)).status).toBe(0);
  await waitUntil(async () =>
    expect(await stockClient.waitForOutcome(failingEventId)).toEqual(['REJECTED', 'Unknown product: Poison']),
  );
  expect(await stockClient.getStock()).toEqual({ Tea: 4 });
});
