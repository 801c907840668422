import { posix } from 'node:path';
import { SAMPLE_ORDER } from '../../lib/order/schema';
import { produceWithJava } from '../support/java-producer';
import { createOrder, generateBusinessId, getExpectedDayFilePath } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const { hdfs, kafka, addresses } = platform;

test('the sample order is one line of its day file', async () => {
  const { body } = await platform.postOrder(SAMPLE_ORDER);

  expect(getExpectedDayFilePath(SAMPLE_ORDER)).toBe('/orders/091/000000001/110022/2026/06/11/orders.json');
  expect(await platform.waitForDayFile(SAMPLE_ORDER, 1)).toEqual([
    { ...SAMPLE_ORDER, eventId: body.eventId, receivedAt: expect.any(String) },
  ]);
});

test("the day file follows the order's local date, regardless of UTC and the host's time zone", async () => {
  const businessId = generateBusinessId();
  const times = ['2026-01-01T00:10:00+14:00', '2025-12-31T23:50:00-12:00', '2024-02-29T23:59:59.999Z'];
  await platform.postWithRetry(times.map((orderTime) => createOrder(businessId, { orderTime })));

  const stateDirectory = `/orders/091/${businessId}/110022`;
  const expected = ['2024/02/29', '2025/12/31', '2026/01/01'].map((day) => `${stateDirectory}/${day}/orders.json`);
  await waitUntil(async () => expect(await hdfs.listFiles(stateDirectory)).toEqual(expected));
});

test('text and custom fields are stored unchanged', async () => {
  const order = createOrder(generateBusinessId(), {
    products: [{ name: 'مشاوي "خاصة"\r\n🍢\u2028\0', quantity: 0.125, price: 0.07, tax: { rate: 0.18 } }],
    loyalty: [null, true, 1e21],
    currency: null,
  });
  expect((await platform.postOrder(order)).status).toBe(202);
  expect((await platform.waitForDayFile(order, 1))[0]).toMatchObject(order);
});

test('retries and reposted lines are deduplicated, but identical orders without a key are not', async () => {
  const keylessOrder = createOrder(generateBusinessId());
  for (const order of [
    { ...keylessOrder, orderId: 7 },
    { ...keylessOrder, orderId: '7' },
    keylessOrder,
    keylessOrder,
  ]) {
    await platform.postOrder(order);
  }
  const lines = await platform.waitForDayFile(keylessOrder, 3);

  expect((await platform.postBatch(lines)).body.eventIds).toEqual(lines.map(({ eventId }) => eventId));
  expect(await platform.flushAndReadDayFile(keylessOrder)).toEqual(lines);
});

describe("records from Kafka's Java producer", () => {
  test('are stored with only the six required fields, in every codec, unless their transaction was aborted', async () => {
    const order = createOrder(generateBusinessId());
    const modes = ['none', 'gzip', 'snappy', 'abort', 'lz4', 'commit', 'zstd'] as const;
    const createNamedOrder = (name) => ({ ...order, products: [{ name, quantity: 1, price: 1 }] });
    await produceWithJava(
      addresses.brokers,
      order.businessId,
      modes.map((mode) => ({ mode, value: JSON.stringify(createNamedOrder(mode), null, 1) })),
    );

    const expected = modes.filter((mode) => mode !== 'abort').map(createNamedOrder);
    expect(await platform.flushAndReadDayFile(order)).toEqual(
      expected.map((sentOrder) => ({ ...sentOrder, eventId: expect.any(String), receivedAt: expect.any(String) })),
    );
  });

  test('become dead letters byte for byte if they are invalid, and the next order is stored', async () => {
    const order = createOrder(generateBusinessId());
    const encodeOrder = (overrides) => Buffer.from(JSON.stringify({ ...order, ...overrides }));
    const invalidRecords = [
      [Buffer.from('not JSON'), 'not valid JSON'],
      [Buffer.from([0xff, 0xfe, 0]), 'UTF-8'],
      [Buffer.alloc(0), 'empty'],
      [null, 'tombstone'],
      [encodeOrder({ products: [] }), '/products'],
      [encodeOrder({ businessId: '000000009' }), '/businessId'],
      [encodeOrder({ regionId: '044' }), '/regionId'],
      [encodeOrder({ note: 'x'.repeat(1_040_000) }), 'larger than'],
    ] as const;
    const values = [...invalidRecords.map(([value]) => value), encodeOrder({})];
    const partitions = await produceWithJava(
      addresses.brokers,
      order.businessId,
      values.map((value) => ({ value })),
    );

    await platform.waitForDayFile(order, 1);
    await waitUntil(async () =>
      expect(await kafka.readDeadLetters(order.businessId)).toHaveLength(invalidRecords.length),
    );
    (await kafka.readDeadLetters(order.businessId)).forEach(({ key, value, headers }, offset) => {
      expect([String(key), value?.toString('hex')]).toEqual(['110022', invalidRecords[offset][0]?.toString('hex')]);
      expect(Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, String(text)]))).toMatchObject({
        'kafka_dlt-original-partition': String(partitions[offset]),
        'kafka_dlt-original-offset': String(offset),
        'kafka_dlt-original-consumer-group': 'orderLakeHouseIngestorGroup',
        'kafka_dlt-exception-message': expect.stringContaining(invalidRecords[offset][1]),
      });
    });
  });
});

describe('a day file from a previous writer', () => {
  /** Stores three orders, overwrites their day file with the result of `corruptFile`, and posts them again. */
  async function repostAfterCorruption(corruptFile: (lines: string[]) => string) {
    const businessId = generateBusinessId();
    const orders = [1, 2, 3].map((orderId) => createOrder(businessId, { orderId }));
    await platform.postWithRetry(orders);
    const lines = await platform.waitForDayFile(orders[0], 3);
    await platform.waitUntilCommitted(businessId, 3);
    const text = corruptFile(lines.map((line) => JSON.stringify(line)));
    await hdfs.sendRequest('PUT', getExpectedDayFilePath(orders[0]), 'CREATE', { overwrite: true }, text);
    await platform.postWithRetry(orders);
    return { before: lines, after: await platform.flushAndReadDayFile(orders[0]) };
  }
  const getEventIds = (lines) => lines.map(({ eventId }) => eventId);

  test('that ends in a partial line is truncated, and only the missing orders are appended', async () => {
    const { before, after } = await repostAfterCorruption(([first, second]) => `${first}\n${second.slice(0, 100)}`);
    expect(getEventIds(after)).toEqual(getEventIds(before));
  });

  test('that lacks only its final newline keeps its last order', async () => {
    const { before, after } = await repostAfterCorruption((lines) => lines.join('\n'));
    expect(after).toEqual(before);
  });
});

test('an order that is reposted after its day file was deleted is stored again', async () => {
  const order = createOrder(generateBusinessId(), { orderId: 1 });
  await platform.postWithRetry([order]);
  // A line is readable before its append completes, and an interrupted append is retried.
  await platform.waitUntilCommitted(order.businessId, 1);
  await hdfs.sendRequest('DELETE', posix.dirname(getExpectedDayFilePath(order)), 'DELETE', { recursive: true });

  await platform.postWithRetry([order]);
  expect(await platform.waitForDayFile(order, 1)).toMatchObject([order]);
});
