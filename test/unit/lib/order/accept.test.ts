import * as fc from 'fast-check';
import { acceptOrder, type RequestContext, decodeUtf8 } from '../../../../lib/order/accept';
import { InvalidOrderError, OrderTooLargeError } from '../../../../lib/order/validation-error';
import { captureValidationErrors, captureInvalidFields, captureError } from '../../fixtures/errors';
import {
  ORDER,
  createOrderJson,
  createOrderJsonWithRawMembers,
  createTestOrder,
  createProductOverride,
  RECEIVED_AT,
} from '../../fixtures/orders';
import { jsonArbitrary, assertProperty, jsonSyntaxTextArbitrary } from '../../fixtures/properties';

const LATER_REQUEST = { receivedAt: '2027-04-01T00:00:00.000Z' };

const acceptJson = (text: string, context: Partial<RequestContext> = {}) =>
  acceptOrder(text, { receivedAt: RECEIVED_AT, ...context });
const acceptAndParse = (text: string, context?: Partial<RequestContext>) =>
  JSON.parse(acceptJson(text, context).line.toString());

describe('decoding', () => {
  test('a byte order mark is dropped', () => {
    expect(decodeUtf8(Buffer.from('\ufeff{"name":"தோசை"}'))).toBe('{"name":"தோசை"}');
  });

  test.each([
    ['Latin-1', Buffer.from('Crêpe', 'latin1')],
    ['UTF-16', Buffer.from('\ufeff{}', 'utf16le')],
    ['a truncated character', Buffer.from('🥞').subarray(0, 3)],
    ['an encoded surrogate', Buffer.from('eda0be', 'hex')],
    ['an overlong slash', Buffer.from('c0af', 'hex')],
  ])('%s is rejected', (_, bytes) => {
    expect(captureValidationErrors(() => decodeUtf8(bytes))).toEqual([{ field: '', message: 'is not valid UTF-8' }]);
  });
});

describe('the stored line', () => {
  test('an order gains an eventId and the time of intake, and nothing else', () => {
    const { eventId, line, ...ids } = acceptJson(createOrderJson());
    expect(ids).toEqual({ businessId: '000000314', regionId: '044', stateId: '600028' });
    expect(JSON.parse(line.toString())).toEqual({ ...ORDER, eventId, receivedAt: RECEIVED_AT });
  });

  test('a time that is not RFC 3339 is normalized', () => {
    expect(acceptAndParse(createOrderJson({ orderTime: '2027-03-09T19:45-0330' })).orderTime).toBe(
      '2027-03-09T19:45:00-03:30',
    );
  });

  test('arbitrary product names and custom fields are preserved, on a single line', () => {
    assertProperty(
      fc.property(jsonSyntaxTextArbitrary, jsonArbitrary, jsonArbitrary, (name, note, options) => {
        const order = createTestOrder({ note, ...createProductOverride({ name: `x${name}`, options }) });
        const { eventId, line } = acceptJson(JSON.stringify(order, null, 2).replaceAll('\n', '\r\n'));
        expect(line.toString()).not.toMatch(/[\r\n]/);
        expect(JSON.parse(line.toString())).toEqual({ ...order, eventId, receivedAt: RECEIVED_AT });
      }),
    );
  });

  test.each(['__proto__', 'constructor', 'toJSON', '0', ''])('a field named %j is preserved like any other', (name) => {
    const line = acceptJson(createOrderJsonWithRawMembers(`"${name}":{"kind":"refund"}`)).line.toString();
    expect(line).toMatch(/^{"eventId":"/);
    expect(line).toContain(`"${name}":{"kind":"refund"}`);
  });

  test.each([
    ['eventId', 'clientEventId', 'pos-3/0042'],
    ['eventId', 'clientEventId', 42],
    ['receivedAt', 'clientReceivedAt', '2020-01-01T00:00:00.000Z'],
  ])("a client's own %s moves to %s: %j", (field, targetField, value) => {
    const order = acceptAndParse(createOrderJson({ [field]: value }));
    expect(order[targetField]).toBe(value);
    expect(order[field]).not.toBe(value);
  });

  test.each([
    ['eventId', 'clientEventId'],
    ['receivedAt', 'clientReceivedAt'],
  ])('an order is rejected if its %s would overwrite its %s', (field, targetField) => {
    expect(captureInvalidFields(() => acceptJson(createOrderJson({ [field]: 'a', [targetField]: 'b' })))).toEqual([
      `/${field}`,
    ]);
    expect(acceptAndParse(createOrderJson({ [field]: 'a', [targetField]: 'a' }))[targetField]).toBe('a');
  });

  test('an eventId and a receivedAt that are null count as absent', () => {
    expect(acceptAndParse(createOrderJson({ eventId: null, receivedAt: null }))).toEqual({
      ...ORDER,
      eventId: expect.any(String),
      receivedAt: RECEIVED_AT,
    });
  });
});

describe('retries and reposts', () => {
  test('a retry gets the same id regardless of whitespace, key order and notation', () => {
    const retry = `{ "products": [{ "price": 45e-1, "quantity": 3.000, "name": "\\u0046alafel" }], "orderId": "A-17",
      "orderTime": "2027-03-09T19:45:10.0+0100", "outletId": "00000000027", "stateId": "600028", "regionId": "044",
      "businessId": "000000314" }`;
    expect(acceptJson(retry, LATER_REQUEST).eventId).toBe(acceptJson(createOrderJson({ orderId: 'A-17' })).eventId);
  });

  test('an order without a key field is a retry only if it has the same idempotency key', () => {
    const idempotencyKey = { source: 'header', value: '0/retry-me' } as const;
    expect(acceptJson(createOrderJson(), { idempotencyKey, ...LATER_REQUEST }).eventId).toBe(
      acceptJson(createOrderJson(), { idempotencyKey }).eventId,
    );
    expect(acceptJson(createOrderJson()).eventId).not.toBe(acceptJson(createOrderJson()).eventId);
  });

  test.each([
    ['no key', {}],
    ['an orderId', { orderId: 17 }],
    ["a client's eventId", { eventId: 'mine' }],
    ['both', { orderId: 17, eventId: 'mine' }],
    ["a client's receivedAt", { receivedAt: 'at noon' }],
    ['a normalized time', { orderTime: '20270309T1945+01' }],
  ])('the stored line of an order with %s is unchanged when it is posted again', (_, overrides) => {
    const line = acceptJson(createOrderJson(overrides)).line.toString();
    expect(
      acceptJson(line, { ...LATER_REQUEST, idempotencyKey: { source: 'header', value: '0/import' } }).line.toString(),
    ).toBe(line);
  });

  test('a stored line whose sale was edited is a new order, which preserves the previous eventId and receivedAt', () => {
    const first = acceptAndParse(createOrderJson());
    const second = acceptAndParse(JSON.stringify({ ...first, discount: 2 }), LATER_REQUEST);
    expect(second.eventId).not.toBe(first.eventId);
    expect(second).toMatchObject({ ...LATER_REQUEST, clientEventId: first.eventId, clientReceivedAt: RECEIVED_AT });
  });

  test('a stored line with an invalid receivedAt keeps its id, and the value moves to clientReceivedAt', () => {
    const first = acceptAndParse(createOrderJson());
    const receivedAt = '","kind":"refund';
    expect(acceptAndParse(JSON.stringify({ ...first, receivedAt }), LATER_REQUEST)).toEqual({
      ...first,
      ...LATER_REQUEST,
      clientReceivedAt: receivedAt,
    });
  });
});

describe('rejections', () => {
  test.each([
    ['a price that would be rounded', createOrderJson().replace('4.5', '4.50000000000000001'), '/products/0/price'],
    ['a price that would become 0', createOrderJson().replace('4.5', '1e-999'), '/products/0/price'],
    ['a price that would become infinity', createOrderJson().replace('4.5', '2e308'), '/products/0/price'],
    ['an orderId above 2^53', createOrderJsonWithRawMembers('"orderId":12345678901234567891'), '/orderId'],
    ['a long number in a custom field', createOrderJsonWithRawMembers('"card":[4000123412341234567]'), '/card/0'],
    ['a lone surrogate', createOrderJson(createProductOverride({ name: 'Crêpe 🥞'.slice(0, -1) })), '/products/0/name'],
    ['a duplicate key', createOrderJsonWithRawMembers('"stateId":"600028"'), '/stateId'],
    ['truncated JSON', createOrderJson().slice(0, -2), ''],
  ])('an order with %s is rejected, not altered', (_, text, field) => {
    expect(new Set(captureInvalidFields(() => acceptJson(text)))).toEqual(new Set([field]));
  });

  test('JSON errors and schema errors are listed together, up to 100', () => {
    expect(captureInvalidFields(() => acceptJson(createOrderJsonWithRawMembers('"a":1,"a":2,"kind":"gift"')))).toEqual([
      '/a',
      '/kind',
    ]);
    const text = `{"products":[${Array(80).fill('{"a":1,"a":2}').join()}]}`;
    expect(captureValidationErrors(() => acceptJson(text))).toHaveLength(100);
  });

  test('an order may have 512 KiB, counted in bytes, and no more', () => {
    const remainingBytes = 512 * 1024 - createOrderJson({ note: '' }).length;
    expect(acceptAndParse(createOrderJson({ note: 'x'.repeat(remainingBytes) })).note).toHaveLength(remainingBytes);
    expect(() => acceptJson(createOrderJson({ note: `é${'x'.repeat(remainingBytes - 1)}` }))).toThrow(
      OrderTooLargeError,
    );
  });

  test('an order that would exceed the Kafka record limit once its numbers are expanded is too large', () => {
    const text = createOrderJsonWithRawMembers(`"readings":[${Array(43_000).fill('1e20').join()}]`);
    expect(captureError(OrderTooLargeError, () => acceptJson(text)).message).toContain('written in full');
  });

  test('any JSON that is not an order is rejected as invalid', () => {
    assertProperty(
      fc.property(jsonArbitrary, (value) => {
        expect(() => acceptJson(JSON.stringify(value))).toThrow(InvalidOrderError);
      }),
    );
  });
});
