import { REPORT_GROUPS } from '../../lib/api/lake';
import { requestJson } from '../support/http';
import { getSharedPlatform } from '../support/platform';
import { StockClient } from '../support/stock';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();

type Step = readonly [type: 'confirmed' | 'rejected' | 'refund', price: number, time: string, overrides?: object];

/**
 * Each scenario lists the orders of one business, with the same `orderId` unless overridden. Times are in June 2026,
 * UTC.
 */
const SCENARIOS = {
  full: [
    ['rejected', 10, '11T10:00'],
    ['refund', 10, '11T11:00'],
  ],
  partial: [
    ['rejected', 10, '11T10:00'],
    ['refund', 3, '11T10:01'],
    ['refund', 4, '11T10:02'],
  ],
  unrelated: [
    ['rejected', 100, '11T10:00'],
    ['rejected', 200, '11T10:00', { orderId: null }],
    ['refund', 1, '12T10:00'],
    ['refund', 2, '11T10:01', { orderId: 'other' }],
    ['refund', 4, '11T10:01', { outletId: '00000000002' }],
    ['refund', 8, '11T10:01', { orderId: null }],
  ],
  confirmedThenRefunded: [
    ['rejected', 10, '11T10:00'],
    ['confirmed', 10, '11T10:01'],
    ['refund', 10, '11T10:02'],
  ],
  refundedThenConfirmed: [
    ['rejected', 10, '11T10:00'],
    ['refund', 10, '11T10:01'],
    ['confirmed', 8, '11T10:02'],
  ],
  bothRefunded: [
    ['confirmed', 50, '11T10:00'],
    ['rejected', 10, '11T10:01'],
    ['refund', 50, '11T10:02'],
    ['refund', 10, '11T10:03'],
    ['refund', 5, '11T10:04'],
  ],
  largerRefund: [
    ['refund', 500, '11T09:00'],
    ['rejected', 10, '11T12:00'],
  ],
  acrossMidnight: [
    ['rejected', 10, '11T23:50'],
    ['refund', 10, '12T00:10'],
  ],
  reusedOrderId: [
    ['confirmed', 10, '11T23:50'],
    ['refund', 10, '12T00:10'],
    ['rejected', 30, '12T14:00'],
  ],
} satisfies Record<string, Step[]>;

const businessIds: Record<string, string> = {};

async function postScenario(name: string, steps: readonly Step[]) {
  const stockClient = new StockClient(platform);
  businessIds[name] = stockClient.businessId;
  const products = [
    { name: 'Tea', stock: 100 },
    { name: 'Cake', stock: 0 },
  ];
  expect((await requestJson('PUT', stockClient.url, { countedAt: '2026-06-01T00:00:00Z', products })).status).toBe(200);
  const orders = steps.map(([type, price, time, overrides]) =>
    stockClient.createOrder(
      {},
      {
        orderId: 'T-1',
        orderTime: `2026-06-${time}:00Z`,
        kind: type === 'refund' ? 'refund' : 'sale',
        products: [{ name: type === 'confirmed' ? 'Tea' : 'Cake', quantity: 1, price }],
        ...overrides,
      },
    ),
  );
  await platform.postWithRetry(orders);
  return orders;
}

beforeAll(async () => {
  const orders = (
    await Promise.all(Object.entries(SCENARIOS).map(([name, steps]) => postScenario(name, steps)))
  ).flat();
  await platform.waitUntilTableContains(orders);
  const sql = `SELECT count(*) FROM order_status WHERE status <> 'PENDING' AND businessId IN ('${Object.values(businessIds).join("', '")}')`;
  await waitUntil(async () => expect(await platform.queryRows(sql)).toEqual([[orders.length]]));
});

/** Sums the net, refunds, rejected and rejectedOrders columns of a report. */
async function getTotals(name: string, query: Record<string, string>) {
  const parameters = new URLSearchParams({ businessId: businessIds[name], ...query });
  const { status, body } = await requestJson('GET', `${platform.addresses.console}/api/v1/report?${parameters}`);
  expect([status, body.detail]).toEqual([200, undefined]);
  const sumColumn = (column: string) =>
    body.rows.reduce((sum, row) => sum + Number(row[body.columns.findIndex(({ name }) => name === column)]), 0);
  return ['net', 'refunds', 'rejected', 'rejectedOrders'].map(sumColumn);
}

test.each([
  // The scenario, the report's parameters, and the expected [net, refunds, rejected, rejectedOrders].
  ['full', {}, [0, 0, 0, 1]],
  ['full', { dayStarts: '10:30' }, [0, 0, 0, 1]],
  ['full', { dayStarts: '10:30', from: '2026-06-11' }, [0, 0, -10, 0]],
  ['full', { timeZone: 'Pacific/Kiritimati' }, [0, 0, 0, 1]],
  ['partial', {}, [0, 0, 3, 1]],
  ['unrelated', {}, [-15, 15, 300, 2]],
  ['confirmedThenRefunded', {}, [0, 10, 10, 1]],
  ['refundedThenConfirmed', {}, [8, 0, 0, 1]],
  ['bothRefunded', {}, [-5, 55, 0, 1]],
  ['largerRefund', {}, [-500, 500, 10, 1]],
  ['acrossMidnight', {}, [-10, 10, 10, 1]],
  ['acrossMidnight', { dayStarts: '02:00' }, [0, 0, 0, 1]],
  ['acrossMidnight', { timeZone: 'Asia/Kolkata' }, [0, 0, 0, 1]],
  ['reusedOrderId', { dayStarts: '02:00' }, [0, 10, 30, 1]],
])('scenario %s with parameters %j totals %j in every report', async (name, query, expected) => {
  for (const by of REPORT_GROUPS) expect([by, await getTotals(name, { ...query, by })]).toEqual([by, expected]);
});
