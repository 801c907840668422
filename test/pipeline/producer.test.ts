import { gzipSync } from 'node:zlib';
import { produceWithJava } from '../support/java-producer';
import { createOrder, generateBusinessId, toNdjson } from '../support/orders';
import { getSharedPlatform } from '../support/platform';

const platform = getSharedPlatform();
const createOrders = (businessId, orderCount) =>
  Array.from({ length: orderCount }, (_, orderId) => createOrder(businessId, { orderId }));

test("the response gives the order's partition and offset, and the record is plain JSON keyed by stateId", async () => {
  const order = createOrder(generateBusinessId());
  const { status, body } = await platform.postOrder(order);

  const [record] = await platform.kafka.readMessages([order.businessId]);
  expect(status).toBe(202);
  expect(body).toEqual({
    eventId: expect.any(String),
    topic: order.businessId,
    key: '110022',
    partition: record.partition,
    offset: 0,
  });
  expect(String(record.key)).toBe('110022');
  expect(JSON.parse(String(record.value))).toEqual({ ...order, eventId: body.eventId, receivedAt: expect.any(String) });
});

test('a retried order whose only key is orderID or order_id is stored once', async () => {
  const order = createOrder(generateBusinessId());
  const first = { ...order, orderID: 'A-1' };
  const second = { ...order, order_id: 2 };
  const eventIds = [...(await platform.postWithRetry([first])), ...(await platform.postWithRetry([second]))];

  expect(await platform.postWithRetry([second, first])).toEqual(eventIds.toReversed());
  expect(await platform.flushAndReadDayFile(order)).toEqual(
    [first, second].map((sentOrder, index) => ({
      ...sentOrder,
      eventId: eventIds[index],
      receivedAt: expect.any(String),
    })),
  );
});

test("concurrent orders share record batches, and each response has its order's offset", async () => {
  const businessId = generateBusinessId();
  const responses = await Promise.all(createOrders(businessId, 300).map((order) => platform.postOrder(order)));

  const records = await platform.kafka.readMessages([businessId]);
  const eventIdsByOffset = records.map(({ value }) => JSON.parse(String(value)).eventId);
  expect(responses.map(({ body }) => eventIdsByOffset[body.offset])).toEqual(responses.map(({ body }) => body.eventId));
  expect(records).toHaveLength(300);
  expect(new Set(records.map((record) => record.batchContext.firstOffset)).size).toBeLessThan(300);
});

test("a stateId maps to the same partition as in Kafka's Java producer", async () => {
  const businessId = generateBusinessId();
  const orders = ['110022', '110023', '400001', '560001', '000000', '999999'].map((stateId) =>
    createOrder(businessId, { stateId }),
  );
  const partitions = await Promise.all(orders.map(async (order) => (await platform.postOrder(order)).body.partition));

  const records = orders.map((order) => ({ key: order.stateId, value: JSON.stringify(order) }));
  expect(await produceWithJava(platform.addresses.brokers, businessId, records)).toEqual(partitions);
  expect(new Set(partitions).size).toBeGreaterThan(1);
});

test.each([
  ['a JSON array', (orders) => JSON.stringify(orders, null, 2), {}],
  ['NDJSON with CRLF and blank lines', (orders) => `\ufeff${toNdjson(orders).replaceAll('\n', '\r\n\r\n')}\r\n`, {}],
  ['gzip', (orders) => gzipSync(toNdjson(orders)), { 'content-encoding': 'gzip' }],
])('a batch encoded as %s is stored in order', async (_, encode, headers) => {
  const orders = createOrders(generateBusinessId(), 50);
  const { status, body } = await platform.postBatch(encode(orders), headers);

  expect(status).toBe(202);
  expect((await platform.waitForDayFile(orders[0], 50)).map(({ eventId }) => eventId)).toEqual(body.eventIds);
});

test('the largest batch and the largest order are stored completely', async () => {
  const businessId = generateBusinessId();
  const batch = createOrders(businessId, 10_000).map((order) => ({ ...order, note: 'x'.repeat(1400) }));
  const largeOrder = createOrder(businessId, { note: '' });
  largeOrder.note = 'y'.repeat(512 * 1024 - JSON.stringify(largeOrder).length);

  const { body } = await platform.postBatch(batch);
  expect((await platform.postOrder(largeOrder)).status).toBe(202);

  const lines = await platform.waitForDayFile(largeOrder, 10_001);
  expect(lines.slice(0, -1).map(({ eventId }) => eventId)).toEqual(body.eventIds);
  expect(lines.at(-1)).toMatchObject(largeOrder);
});

test('a batch retried with the same Idempotency-Key is stored once, including both of its identical orders', async () => {
  const order = createOrder(generateBusinessId());
  const first = await platform.postBatch([order, order], { 'idempotency-key': 'close-of-day' });
  const second = await platform.postBatch([order, order], { 'idempotency-key': 'close-of-day' });

  expect(second.body).toEqual(first.body);
  expect(await platform.flushAndReadDayFile(order)).toHaveLength(2);
});

test('a batch is rejected if one order is invalid or belongs to another region', async () => {
  const order = createOrder(generateBusinessId());
  const invalidResponse = await platform.postBatch([order, { ...order, stateId: 1, products: [] }]);
  const wrongRegionResponse = await platform.postBatch([order, { ...order, regionId: '044' }]);

  expect(invalidResponse.status).toBe(400);
  expect(invalidResponse.headers.get('content-type')).toBe('application/problem+json');
  expect(invalidResponse.body.errors.map(({ field }) => field)).toEqual(['/1/stateId', '/1/products']);
  expect(wrongRegionResponse).toMatchObject({
    status: 422,
    body: { detail: expect.stringContaining('serves region 091') },
  });
  expect(await platform.flushAndReadDayFile(order)).toEqual([]);
});

const rejectedOrder = createOrder(generateBusinessId());
test.each([
  ['an order over 512 KiB', 413, () => platform.postOrder({ ...rejectedOrder, note: 'x'.repeat(512 * 1024) })],
  [
    'an order over 512 KiB in a batch',
    413,
    () => platform.postBatch([{ ...rejectedOrder, note: 'x'.repeat(512 * 1024) }]),
  ],
  ['10,001 orders', 413, () => platform.postBatch(Array(10_001).fill(rejectedOrder))],
  ['a batch over 16 MiB', 413, () => platform.postBatch(' '.repeat(17 * 2 ** 20))],
  [
    'a nesting depth over 16',
    400,
    () => platform.postOrder({ ...rejectedOrder, deep: JSON.parse('['.repeat(16) + ']'.repeat(16)) }),
  ],
  ['Latin-1', 400, () => platform.postOrder(Buffer.from(JSON.stringify({ ...rejectedOrder, note: 'café' }), 'latin1'))],
  ['an empty body', 400, () => platform.postOrder('')],
  [
    'truncated gzip',
    400,
    () => platform.postBatch(gzipSync(toNdjson([rejectedOrder])).subarray(0, -4), { 'content-encoding': 'gzip' }),
  ],
  ['an unsupported encoding', 415, () => platform.postOrder(rejectedOrder, { 'content-encoding': 'br' })],
  ['a cross-origin request', 403, () => platform.postOrder(rejectedOrder, { origin: 'https://example.com' })],
])('%s is rejected with status %i', async (_, status, sendRequest) => {
  expect(await sendRequest()).toMatchObject({ status, body: { status, detail: expect.any(String) } });
  expect(await platform.kafka.withAdmin((admin) => admin.listTopics())).not.toContain(rejectedOrder.businessId);
});
