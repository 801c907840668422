import { findAliasKey } from '../../../../lib/intake/alias-key';
import { acceptOrder, type RequestContext } from '../../../../lib/order/accept';
import { validateOrderSchema } from '../../../../lib/order/validate';
import { acceptRecord } from '../../../../lib/topics/business-orders';
import { createOrderJson, createTestOrder, RECEIVED_AT } from '../../fixtures/orders';

const HEADER_KEY = { source: 'header', value: '0/request-1' } as const;
const POSITION = { topic: '000000314', partition: 0, offset: 7, timestamp: 1 };

const acceptOverHttp = (fields: object, overrides: Partial<RequestContext> = {}) =>
  acceptOrder(createOrderJson(fields), { receivedAt: RECEIVED_AT, findFallbackKey: findAliasKey, ...overrides });
const getEventId = (fields: object, overrides?: Partial<RequestContext>) => acceptOverHttp(fields, overrides).eventId;

test.each(['orderID', 'order_id', 'ORDER_ID', 'order-id', 'Order Id', 'orderid', 'OrderId', '_order__id '])(
  '%j gives the eventId that orderId would, and stays a custom field',
  (name) => {
    const { eventId, line } = acceptOverHttp({ [name]: 7 });
    expect(eventId).toBe(getEventId({ orderId: '7' }));
    expect(eventId).not.toBe(getEventId({ [name]: 8 }));
    expect(JSON.parse(String(line))).toEqual({ ...createTestOrder({ [name]: 7 }), eventId, receivedAt: RECEIVED_AT });
  },
);

test.each(['parent_order_id', 'order_ids', 'order.id', 'order', 'id', 'order_id\n'])('%j is not an alias', (name) => {
  expect(findAliasKey({ [name]: 7 })).toBeUndefined();
});

test.each([[0], [-1], [1e21], ['0'], [' a '], [''], [' \t'], [1.5], [true], [{}], [[7]]])(
  'the value %j is a key exactly if it is a valid orderId',
  (value) => {
    const isValid = validateOrderSchema(createTestOrder({ orderId: value })).length === 0;
    expect(findAliasKey({ order_id: value }) !== undefined).toBe(isValid);
  },
);

test('of several aliases, the first valid one by name is the key, in any JSON order', () => {
  const entries = Object.entries({ order_id: 1, orderID: 2, ORDER_ID: null, 'Order Id': '', orderId: null });
  const eventIds = [entries, entries.toReversed()].map((fields) => getEventId(Object.fromEntries(fields)));
  expect(eventIds).toEqual(Array(2).fill(getEventId({ orderId: 2 })));
});

test.each([
  [{ orderId: 1 }, undefined],
  [{ eventId: 'a' }, undefined],
  [{ clientEventId: 'import-1' }, undefined],
  [{}, HEADER_KEY],
])(
  'an order with %j and the header key %j keeps its eventId, and is not searched for aliases',
  (fields, idempotencyKey) => {
    const findFallbackKey = jest.fn(findAliasKey);
    expect(getEventId({ ...fields, order_id: 9 }, { idempotencyKey, findFallbackKey })).toBe(
      getEventId(fields, { idempotencyKey }),
    );
    expect(findFallbackKey).not.toHaveBeenCalled();
  },
);

test('a record written directly to Kafka is keyed by its position, also when its line is posted again', () => {
  const { eventId, line } = acceptRecord(Buffer.from(createOrderJson({ order_id: 9 })), POSITION);
  expect(eventId).toBe(acceptRecord(Buffer.from(createOrderJson()), POSITION).eventId);
  expect(acceptOverHttp(JSON.parse(String(line))).line).toEqual(line);
});
