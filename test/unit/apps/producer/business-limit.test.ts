import { BusinessLimiter } from '../../../../apps/producer/business-limit';

const createLimiter = (limit: number, topics: string[]) =>
  new BusinessLimiter({ topics: new Map(topics.map((name) => [name, {}])) }, limit);
const createOrders = (...ids: number[]) => ids.map((id) => ({ businessId: `00000000${id}` }));

test('only business topics count, and existing businesses are admitted even above the limit', () => {
  const limiter = createLimiter(1, ['000000001', '000000002', 'orders.DLT']);
  expect(limiter.countBusinesses(0)).toBe(2);
  expect(() => limiter.admitOrders(createOrders(1, 2), 0)).not.toThrow();
  expect(() => limiter.admitOrders(createOrders(1, 3), 0)).toThrow('no capacity for business 000000003');
});

test('a business whose topic is being created counts toward the limit until its reservation expires', () => {
  const limiter = createLimiter(1, []);
  limiter.admitOrders(createOrders(1, 1), 0);
  limiter.admitOrders(createOrders(1), 1);
  expect(() => limiter.admitOrders(createOrders(2), 2)).toThrow('no capacity');
  expect(() => limiter.admitOrders(createOrders(2), 600_000)).not.toThrow();
});
