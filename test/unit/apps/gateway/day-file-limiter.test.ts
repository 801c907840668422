import * as fc from 'fast-check';
import { DayFileLimiter } from '../../../../apps/gateway/day-file-limiter';
import { Problem } from '../../../../lib/http/problem';
import { toStoredLine } from '../../../../lib/order/stored-line';
import { DAY_MS, MINUTE_MS } from '../../../../lib/support/units';
import { createStoredOrder } from '../../fixtures/orders';
import { assertProperty } from '../../fixtures/properties';

const NOW = Date.UTC(2027, 2, 9, 12);

const createOrder = (daysAgo: number, stateId = '600028') => ({
  line: toStoredLine(createStoredOrder(0, { stateId, orderTime: new Date(NOW - daysAgo * DAY_MS).toISOString() })),
});

const createHistory = (fileCount: number, firstDaysAgo = 100) =>
  Array.from({ length: fileCount }, (_, index) => createOrder(firstDaysAgo + index));

/** Returns 0 if the orders are admitted. */
function getRetryAfterSeconds(limiter: DayFileLimiter, orders: { line: Buffer }[], now = NOW, token = 'a') {
  try {
    limiter.admitOrders(token, orders, now);
    return 0;
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 429) throw error;
    return Number(error.headers['retry-after']);
  }
}

test('a batch with more day files than the quota is admitted, and delays the next new day file in proportion', () => {
  const limiter = new DayFileLimiter(60);
  expect(getRetryAfterSeconds(limiter, createHistory(200))).toBe(0);
  expect(getRetryAfterSeconds(limiter, [createOrder(50)])).toBe(141);
  expect(getRetryAfterSeconds(limiter, [createOrder(50)], NOW + 140_000)).toBe(1);
  expect(getRetryAfterSeconds(limiter, [createOrder(50)], NOW + 141_000)).toBe(0);
});

test('an import delays neither recent dates, nor known day files, nor other tokens', () => {
  const limiter = new DayFileLimiter(10);
  limiter.admitOrders('a', createHistory(10), NOW);
  const isAdmitted = (daysAgo: number) => getRetryAfterSeconds(limiter, [createOrder(daysAgo)]) === 0;
  expect([-2, -1, 0, 7, 8, 100].filter(isAdmitted)).toEqual([-1, 0, 7, 100]);
  expect(getRetryAfterSeconds(limiter, [createOrder(8)], NOW, 'b')).toBe(0);
});

test("today's day files are limited too, and each counts once however many orders it has", () => {
  const limiter = new DayFileLimiter(2);
  const orders = ['000001', '000001', '000001', '000002', '000003'].map((stateId) => createOrder(0, stateId));
  expect(orders.map((order) => getRetryAfterSeconds(limiter, [order, order]))).toEqual([0, 0, 0, 0, 1]);
});

test('a rejected batch uses no quota', () => {
  const limiter = new DayFileLimiter(1);
  limiter.admitOrders('a', createHistory(1), NOW);
  expect(getRetryAfterSeconds(limiter, [createOrder(0), createOrder(50)])).toBe(1);
  expect(getRetryAfterSeconds(limiter, [createOrder(1)])).toBe(0);
});

test('a retry after Retry-After is admitted, and the rate stays within the limit', () => {
  const batchSizesArbitrary = fc.array(fc.integer({ min: 1, max: 40 }), { maxLength: 8 });
  assertProperty(
    fc.property(fc.integer({ min: 1, max: 50 }), batchSizesArbitrary, (limit, batchSizes) => {
      const limiter = new DayFileLimiter(limit);
      let now = NOW;
      let fileCount = 0;
      for (const batchSize of batchSizes) {
        const orders = createHistory(batchSize, 100 + fileCount);
        now += getRetryAfterSeconds(limiter, orders, now) * 1000;
        expect(getRetryAfterSeconds(limiter, orders, now)).toBe(0);
        expect(fileCount).toBeLessThanOrEqual(limit + (limit * (now - NOW)) / MINUTE_MS);
        fileCount += batchSize;
      }
    }),
  );
});
