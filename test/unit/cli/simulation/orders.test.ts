import { generateSimulatedOrders, type SimulationOptions } from '../../../../cli/simulation/orders';
import { acceptOrder } from '../../../../lib/order/accept';
import type { Order } from '../../../../lib/order/schema';
import { RECEIVED_AT } from '../../fixtures/orders';

const DEFAULT_OPTIONS = {
  seed: 1,
  count: 600,
  regionId: '044',
  businesses: 2,
  states: 3,
  days: 3,
  lastDay: '2028-03-01',
};

const generateOrders = (overrides: Partial<SimulationOptions> = {}) => [
  ...generateSimulatedOrders({ ...DEFAULT_OPTIONS, ...overrides }),
];
const getDistinctValues = (orders: Order[], selectValue: (order: Order) => unknown) =>
  [...new Set(orders.map(selectValue))].sort();
const getOrderDate = ({ orderTime }: Order) => orderTime.slice(0, 10);

test('the same options generate the same orders', () => {
  expect(generateOrders({ count: 50 })).toEqual(generateOrders({ count: 50 }));
});

test('a different seed generates different products and orderIds', () => {
  const first = generateOrders({ count: 50 });
  const second = generateOrders({ count: 50, seed: 2 });
  expect(second.map(({ products }) => products)).not.toEqual(first.map(({ products }) => products));
  expect(getDistinctValues([...first, ...second], ({ orderId }) => orderId)).toHaveLength(100);
});

test.each([
  ['a small chain', {}],
  ['one business on one day', { seed: 0, count: 100, businesses: 1, states: 1, days: 1 }],
  ['a large chain over years', { seed: 2 ** 31, count: 300, businesses: 1000, states: 1000, days: 1000 }],
])('every order of %s is valid and has a unique eventId', (_, overrides) => {
  const eventIds = getDistinctValues(
    generateOrders(overrides),
    (order) => acceptOrder(JSON.stringify(order), { receivedAt: RECEIVED_AT }).eventId,
  );
  expect(eventIds).toHaveLength({ ...DEFAULT_OPTIONS, ...overrides }.count);
});

test('orders cover the requested businesses and states, in one region', () => {
  const orders = generateOrders({ firstBusiness: 99 });
  expect(getDistinctValues(orders, ({ businessId }) => businessId)).toEqual(['000000099', '000000100']);
  expect(getDistinctValues(orders, ({ stateId }) => stateId)).toEqual(['110022', '110023', '110024']);
  expect(getDistinctValues(orders, ({ regionId }) => regionId)).toEqual(['044']);
});

test('dates ascend, have equal order counts, and end on lastDay', () => {
  expect(generateOrders({ count: 6 }).map(getOrderDate)).toEqual(
    ['2028-02-28', '2028-02-29', '2028-03-01'].flatMap((day) => [day, day]),
  );
});

test('each outlet belongs to one state', () => {
  const orders = generateOrders();
  const outlets = getDistinctValues(orders, ({ outletId }) => outletId);
  expect(getDistinctValues(orders, ({ outletId, stateId }) => outletId + stateId)).toHaveLength(outlets.length);
});

test.each<[string, (order: Order) => boolean]>([
  ['refunds', ({ kind }) => kind === 'refund'],
  ['discounts', ({ discount }) => discount !== undefined],
  ['products sold by weight', ({ products }) => products.some(({ quantity }) => !Number.isInteger(quantity))],
])('a small fraction of orders have %s', (_, matches) => {
  const fraction = generateOrders().filter(matches).length / DEFAULT_OPTIONS.count;
  expect(fraction).toBeGreaterThan(0);
  expect(fraction).toBeLessThan(0.2);
});
