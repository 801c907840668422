import { acceptOrder } from '../../../../lib/order/accept';
import { isBusinessTopic, OrderReader, toOrderRecord } from '../../../../lib/topics/business-orders';
import { ORDER, createOrderJson, RECEIVED_AT } from '../../fixtures/orders';
import { toFetchedRecord } from '../../fixtures/records';

const POSITION = { offset: 57, timestamp: 1_804_617_910_000 };
const SOURCE = { regionId: '044', topic: '000000314', partition: 2 };

const createAcceptedOrder = (changes?: object) => acceptOrder(createOrderJson(changes), { receivedAt: RECEIVED_AT });
const createProducerRecord = (changes?: object) => ({
  ...toOrderRecord(createAcceptedOrder(changes)).record,
  ...POSITION,
});
const createExternalRecord = (changes?: object) => ({
  key: null,
  value: Buffer.from(createOrderJson(changes)),
  headers: [],
  ...POSITION,
});
const readOrder = (record, source = SOURCE) => new OrderReader(source).read(toFetchedRecord(record));
const listInvalidFields = (record) =>
  readOrder(record)
    .reason.match(/(?<=^|; )(\/\S+|the order)/g)
    .map((field) => field.replace('the order', ''));
const readStoredOrder = (record, source = SOURCE) => JSON.parse(readOrder(record, source).line.toString());

test.each([
  ['000000314', true],
  ['00000314', false],
  ['0000000314', false],
  ['000000314.old', false],
  ['orders.DLT', false],
  ['__consumer_offsets', false],
])("%s is a business's topic: %s", (topic, expected) => {
  expect(isBusinessTopic(topic)).toBe(expected);
});

test("an order goes to its business's topic, keyed by state, as its stored line", () => {
  const order = createAcceptedOrder();
  expect(toOrderRecord(order)).toMatchObject({
    topic: { name: '000000314' },
    record: { key: Buffer.from('600028'), value: order.line },
  });
});

test("a checksummed record's value is returned without copying", () => {
  const record = toFetchedRecord(createProducerRecord());
  const { line } = new OrderReader(SOURCE).read(record);
  expect(line).toEqual(record.value);
  expect(line.byteOffset).toBe(record.value.byteOffset);
});

test('one reader routes each state and day to its own day file', () => {
  const reader = new OrderReader(SOURCE);
  const records = [
    createProducerRecord(),
    createProducerRecord({ stateId: '600029' }),
    createExternalRecord({ orderTime: '20270310T0001+01' }),
    createProducerRecord(),
  ];
  expect(records.map((record) => reader.read(toFetchedRecord(record)).path)).toEqual([
    '/orders/044/000000314/600028/2027/03/09/orders.json',
    '/orders/044/000000314/600029/2027/03/09/orders.json',
    '/orders/044/000000314/600028/2027/03/10/orders.json',
    '/orders/044/000000314/600028/2027/03/09/orders.json',
  ]);
});

test('an edited copy of a record is validated again, although it has the checksum header', () => {
  const record = createProducerRecord();
  const value = Buffer.from(String(record.value).replace('4.5', '-45'));
  expect(listInvalidFields({ ...record, value })).toEqual(['/products/0/price']);
});

test.each([[null], [Buffer.from('x')]])('a copy whose checksum header has become %j keeps its line', (value) => {
  const record = createProducerRecord();
  const headers = record.headers.map(({ key }) => ({ key, value }));
  expect(readOrder({ ...record, headers, offset: 99, timestamp: 5 }).line).toEqual(record.value);
});

test('the checksum header is found among other headers', () => {
  const record = createProducerRecord();
  const otherHeaders = [
    { key: 'olh-line-crc33', value: Buffer.alloc(4) },
    { key: '', value: null },
  ];
  const copy = toFetchedRecord({ ...record, headers: [...otherHeaders, ...record.headers] });
  expect(new OrderReader(SOURCE).read(copy).line.byteOffset).toBe(copy.value.byteOffset);
});

describe("another program's record", () => {
  test('is identified by its position and timestamp in the log, which is a stored format', () => {
    expect(readStoredOrder(createExternalRecord())).toEqual({
      ...ORDER,
      eventId: '23b6fc0e-09c5-808f-99e5-6e86043f0d63',
      receivedAt: '2027-03-09T18:45:10.000Z',
    });
  });

  test('gets a different eventId at a different offset, partition or timestamp', () => {
    const orders = [
      readStoredOrder(createExternalRecord()),
      readStoredOrder({ ...createExternalRecord(), offset: 58 }),
      readStoredOrder({ ...createExternalRecord(), timestamp: 1 }),
      readStoredOrder(createExternalRecord(), { ...SOURCE, partition: 0 }),
    ];
    expect(new Set(orders.map(({ eventId }) => eventId)).size).toBe(4);
  });

  test('gets the same eventId as through the producer, if it has an idempotency key', () => {
    expect(readStoredOrder(createExternalRecord({ orderId: 17 })).eventId).toBe(
      createAcceptedOrder({ orderId: 17 }).eventId,
    );
  });

  test.each([
    [-1, '1970-01-01T00:00:00.000Z'],
    [2 ** 62, '9999-12-31T00:00:00.000Z'],
  ])('with the timestamp %d still gets a receivedAt with a four-digit year', (timestamp, receivedAt) => {
    expect(readStoredOrder({ ...createExternalRecord(), timestamp }).receivedAt).toBe(receivedAt);
  });
});

test.each([
  ['a tombstone', { ...createExternalRecord(), value: null }, ['']],
  ['an empty value', { ...createExternalRecord(), value: Buffer.alloc(0) }, ['']],
  ['a value that is not UTF-8', { ...createExternalRecord(), value: Buffer.from([0xff]) }, ['']],
  ['an invalid order', createExternalRecord({ products: [] }), ['/products']],
  ["another business's order", createExternalRecord({ businessId: '000000315' }), ['/businessId']],
  ["another region's order", createExternalRecord({ regionId: '045' }), ['/regionId']],
  [
    'a checksummed order of another business and region',
    createProducerRecord({ businessId: '000000315', regionId: '045' }),
    ['/businessId', '/regionId'],
  ],
])('%s is invalid', (_, record, expectedFields) => {
  expect(listInvalidFields(record)).toEqual(expectedFields);
});
