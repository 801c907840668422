import {
  haveSameDestination,
  getDestination,
  EVENT_ID_OFFSET,
  startsWithEventId,
  toStoredLine,
} from '../../../../lib/order/stored-line';
import { createNumberedEventId, createStoredOrder } from '../../fixtures/orders';

const createLine = (overrides: object = {}) => toStoredLine(createStoredOrder(1, overrides));

test('a line starts with the fixed-width fields, regardless of the key order of the input', () => {
  const reversed = Object.fromEntries(Object.entries(createStoredOrder(1, { 7: 'seven' })).reverse());
  expect(toStoredLine(reversed as ReturnType<typeof createStoredOrder>).toString()).toBe(
    '{"eventId":"00000001-0000-8000-8000-00000000cafe","receivedAt":"2027-03-09T18:45:11.000Z",' +
      '"businessId":"000000314","regionId":"044","stateId":"600028","outletId":"00000000027",' +
      '"orderTime":"2027-03-09T19:45:10+01:00","7":"seven","products":[{"name":"Falafel","quantity":3,"price":4.5}]}',
  );
});

test('the eventId is at a fixed offset', () => {
  expect(createLine().toString('latin1', EVENT_ID_OFFSET, EVENT_ID_OFFSET + 36)).toBe(createNumberedEventId(1));
});

test('the destination is read from the fixed-width fields', () => {
  expect(getDestination(createLine({ orderTime: '2027-01-02T00:10:00.5+13:00', note: 'தோசை' }))).toEqual({
    businessId: '000000314',
    regionId: '044',
    path: '/orders/044/000000314/600028/2027/01/02/orders.json',
  });
});

test('lines of the same day file have the same destination', () => {
  const other = toStoredLine(createStoredOrder(2, { outletId: '99999999999', orderTime: '2027-03-09T00:00:00Z' }));
  expect(haveSameDestination(other, createLine())).toBe(true);
});

test.each([
  { businessId: '100000314' },
  { regionId: '045' },
  { stateId: '600029' },
  { orderTime: '3027-03-09T19:45:10+01:00' },
  { orderTime: '2027-03-08T19:45:10+01:00' },
])('a line with %j has a different destination', (overrides) => {
  expect(haveSameDestination(createLine(overrides), createLine())).toBe(false);
});

test('a stored line is recognised in the middle of a file', () => {
  expect(startsWithEventId(Buffer.concat([Buffer.from('{}\n'), createLine()]), 3)).toBe(true);
});

test.each(['', '{"eventId":', '{"eventId": "0', '{"orderId":"0'])('%j does not start a stored line', (text) => {
  expect(startsWithEventId(Buffer.from(text), 0)).toBe(false);
});
