import { computeEventId, isEventId, type IdempotencyKey } from '../../../../lib/order/event-id';
import { parseOrderTime } from '../../../../lib/order/order-time';
import { createTestOrder, PRODUCT, createProductOverride } from '../../fixtures/orders';

function computeId(overrides: object, idempotencyKey?: IdempotencyKey) {
  const order = createTestOrder(overrides);
  return computeEventId(order, parseOrderTime(order.orderTime)!, idempotencyKey);
}

const createHeaderKey = (value: string): IdempotencyKey => ({ source: 'header', value });
const WITH_ORDER_ID = { orderId: 'A-17' };

// Users have stored ids from this algorithm. If it changes, a retry of an ingested order is written as a duplicate.
describe('test vectors', () => {
  test.each([
    ['an orderId', WITH_ORDER_ID, '10dab643-d287-8e7e-b175-6e86043f0d63'],
    ['an integer orderId', { orderId: 17 }, 'e175456d-6bef-8a3a-a9a7-6e86043f0d63'],
    ['the same digits as text', { orderId: '17' }, 'e175456d-6bef-8a3a-a9a7-6e86043f0d63'],
    ['an orderId in Hindi', { orderId: 'टिकट-१' }, '519efa34-a813-8658-a71f-6e86043f0d63'],
    ["a client's eventId", { eventId: 'till-3/0042' }, '4665d429-8fa2-8090-8227-6e86043f0d63'],
    ['the same, once stored', { clientEventId: 'till-3/0042' }, '4665d429-8fa2-8090-8227-6e86043f0d63'],
    [
      'a refund with discounts',
      { ...WITH_ORDER_ID, kind: 'refund', discount: 1.25, ...createProductOverride({ discount: 0.5 }) },
      'f3932c2d-971f-87f0-ac74-3e67ac02876e',
    ],
    [
      'a fraction of a second, west of UTC',
      { ...WITH_ORDER_ID, orderTime: '2027-03-09T19:45:10.120-0330' },
      'b9efa5ac-e539-82af-8768-5e14d00ed739',
    ],
    [
      'a whole minute in UTC',
      { ...WITH_ORDER_ID, orderTime: '2027-03-09T19:45Z' },
      'c117d7e3-e003-80ad-bf8a-6c606ba359a6',
    ],
    [
      'an emoji, a pipe character and extreme amounts',
      {
        ...WITH_ORDER_ID,
        products: [
          { name: 'Crêpe 🥞', quantity: 0.001, price: 99_999_999_999.9999 },
          { name: 'a|b', quantity: 1, price: 0 },
        ],
      },
      '6475dd3c-2af1-8620-bd18-5293fc0e53c3',
    ],
  ])('%s', (_, overrides, eventId) => {
    expect(computeId(overrides)).toBe(eventId);
  });

  test.each([
    ['header', '0/retry-me', 'fe41c5cb-5a5b-8d11-bd4f-6e86043f0d63'],
    ['header', '1/retry-me', '18f37195-9632-8494-a37e-6e86043f0d63'],
    ['log', '000000314/2/57/1804617910000', '23b6fc0e-09c5-808f-99e5-6e86043f0d63'],
  ] as const)('the %s key %s', (source, value, eventId) => {
    expect(computeId({}, { source, value })).toBe(eventId);
  });
});

describe('the key', () => {
  test("is the orderId, else the client's eventId, else the header", () => {
    expect(computeId({ ...WITH_ORDER_ID, eventId: 'mine' }, createHeaderKey('h'))).toBe(computeId(WITH_ORDER_ID));
    expect(computeId({ orderId: null, eventId: 'mine' }, createHeaderKey('h'))).toBe(computeId({ eventId: 'mine' }));
    expect(computeId({ orderId: null, eventId: null }, createHeaderKey('h'))).toBe(computeId({}, createHeaderKey('h')));
  });

  test.each(['orderId', 'eventId', 'clientEventId'])('may be a %s of 0', (field) => {
    expect(computeId({ [field]: 0 })).toBe(computeId({ [field]: '0' }));
  });

  test('gives a different id for each source', () => {
    const ids = [
      computeId({ orderId: 'k' }),
      computeId({ eventId: 'k' }),
      computeId({}, createHeaderKey('k')),
      computeId({}, { source: 'log', value: 'k' }),
    ];
    expect(new Set(ids).size).toBe(4);
  });

  test('may be absent, and then equal orders are separate sales', () => {
    const ids = Array.from({ length: 200 }, () => computeId({}));
    expect(new Set(ids.filter(isEventId)).size).toBe(200);
  });
});

test.each([
  ['another representation of the time', { orderTime: '2027-03-09 19:45:10.000+01' }],
  ['explicit default values', { kind: 'sale', discount: 0, ...createProductOverride({ discount: 0 }) }],
  ['nulls', { kind: null, discount: null, ...createProductOverride({ discount: null }) }],
  ['other fields', { currency: 'EUR', attempt: 2, ...createProductOverride({ sku: 'F-1' }) }],
])('a retry with %s gets the same id', (_, overrides) => {
  expect(computeId({ ...WITH_ORDER_ID, ...overrides })).toBe(computeId(WITH_ORDER_ID));
});

describe.each([
  ['business', { businessId: '000000315' }],
  ['region', { regionId: '045' }],
  ['state', { stateId: '600029' }],
  ['outlet', { outletId: '00000000028' }],
  ['time', { orderTime: '2027-03-09T19:45:10.000001+01:00' }],
  ['offset', { orderTime: '2027-03-09T19:45:10-01:00' }],
  ['kind', { kind: 'refund' }],
  ['discount', { discount: 1 }],
  ['product name', createProductOverride({ name: 'falafel' })],
  ['quantity', createProductOverride({ quantity: 3.001 })],
  ['price', createProductOverride({ price: 4.5001 })],
  ['product discount', createProductOverride({ discount: 1 })],
  ['number of products', { products: [PRODUCT, PRODUCT] }],
])('a sale with another %s', (_, overrides) => {
  test('gets a different id for the same orderId', () => {
    expect(computeId({ ...WITH_ORDER_ID, ...overrides })).not.toBe(computeId(WITH_ORDER_ID));
  });

  test("can't reuse the eventId of the original sale", () => {
    const eventId = computeId({});
    expect(computeId({ eventId, ...overrides })).not.toBe(eventId);
  });
});

test('a name that contains delimiters does not collide with two products', () => {
  const twoProducts = [
    { name: 'a', quantity: 1, price: 1 },
    { name: 'b', quantity: 1, price: 1 },
  ];
  for (const name of ['a|1|1|0|b', 'a|1|1|0|1|b']) {
    expect(computeId({ ...WITH_ORDER_ID, products: [{ name, quantity: 1, price: 1 }] })).not.toBe(
      computeId({ ...WITH_ORDER_ID, products: twoProducts }),
    );
  }
});

test('a sale that is posted with its assigned eventId keeps it, case-insensitively', () => {
  const eventId = computeId({});
  expect(computeId({ eventId }, createHeaderKey('h'))).toBe(eventId);
  expect(computeId({ eventId: eventId.toUpperCase() })).toBe(eventId);
});

test.each([
  ['another version', '10dab643-d287-4e7e-b175-6e86043f0d63'],
  ['another variant', '10dab643-d287-8e7e-c175-6e86043f0d63'],
  ['no hyphens', '10dab643d2878e7eb1756e86043f0d63'],
  ['text before it', 'x10dab643-d287-8e7e-b175-6e86043f0d63'],
])('a UUID with %s is not an eventId, and is used only as a key', (_, eventId) => {
  expect(isEventId(eventId)).toBe(false);
  expect(computeId({ eventId })).toBe(computeId({ clientEventId: eventId }));
});
