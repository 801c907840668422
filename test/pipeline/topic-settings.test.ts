import { TopicManager } from '../../lib/kafka/admin/topic-manager';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { createOrder, generateBusinessId, toNdjson } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const { kafka } = platform;
const MIB = 2 ** 20;

const UNSAFE_CONFIG = {
  'cleanup.policy': 'compact',
  'retention.ms': '600000',
  'retention.bytes': '1000000',
  'flush.messages': '1000',
  'compression.type': 'gzip',
};
const SAFE_CONFIG = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'flush.messages': '1',
  'compression.type': 'uncompressed',
};

test('the platform creates its topics at start', async () => {
  const names = ['orders.DLT', 'orders.DLT.resolutions'];
  const { topics } = await kafka.withAdmin((admin) => admin.fetchTopicMetadata({ topics: names }));
  expect(topics.map(({ partitions }) => partitions.length)).toEqual([1, 1]);
});

test("settings that can lose orders are corrected before a topic's first order, and whenever they change", async () => {
  const order = createOrder(generateBusinessId());
  const { businessId } = order;
  await kafka.createTopic(businessId, { ...UNSAFE_CONFIG, 'segment.bytes': String(64 * MIB) });
  await platform.postWithRetry([order]);
  const expected = { ...SAFE_CONFIG, 'segment.bytes': String(64 * MIB) };
  await waitUntil(async () => expect(await kafka.getTopicConfig(businessId)).toMatchObject(expected));
  await platform.waitForDayFile(order, 1);

  await kafka.setTopicConfig(businessId, UNSAFE_CONFIG);
  await waitUntil(async () => expect(await kafka.getTopicConfig(businessId)).toMatchObject(SAFE_CONFIG));
});

test('a topic whose correction is rejected prevents neither the check nor the preparation of other topics', async () => {
  const invalidSpec = { name: `invalid-${generateBusinessId()}`, config: { 'retention.ms': 'not a number' } };
  const validSpec = { name: `valid-${generateBusinessId()}`, isDurable: true };
  for (const { name } of [invalidSpec, validSpec]) await kafka.createTopic(name, UNSAFE_CONFIG);
  const cluster = new KafkaCluster(platform.addresses.brokers, 'test');
  const expectedError = new RegExp(`topic ${invalidSpec.name} .*INVALID_CONFIG`);
  try {
    await waitUntil(async () => {
      await cluster.refreshMetadata();
      await expect(new TopicManager(cluster).checkTopics([invalidSpec, validSpec])).rejects.toThrow(expectedError);
      expect(await kafka.getTopicConfig(validSpec.name)).toMatchObject(SAFE_CONFIG);
    });

    const topicManager = new TopicManager(cluster);
    await Promise.all([
      expect(topicManager.prepareTopics([invalidSpec])).rejects.toThrow(expectedError),
      topicManager.prepareTopics([validSpec]),
    ]);
    expect([invalidSpec, validSpec].map(({ name }) => topicManager.isPrepared(name))).toEqual([false, true]);
  } finally {
    cluster.close();
  }
});

test('a record that is too large for a dead letter gets a truncated one, and blocks no order', async () => {
  const businessId = generateBusinessId();
  const orders = [1, 2].map((orderId) => createOrder(businessId, { orderId }));
  await kafka.createTopic(businessId, { 'max.message.bytes': String(15 * MIB) });
  await platform.postWithRetry(orders.slice(0, 1));
  await kafka.produceMessages(businessId, [{ key: '110022', value: Buffer.alloc(13 * MIB, 'junk') }]);
  await platform.postWithRetry(orders.slice(1));

  expect(await platform.waitForDayFile(orders[0], 2)).toMatchObject(orders);
  await platform.waitUntilCommitted(businessId, 3);
  const { stdout } = await platform.runOlh('dead-letters', 'list', '--json', '--business', businessId);
  expect(JSON.parse(stdout).deadLetters).toMatchObject([
    { offset: 1, reason: expect.stringContaining(`of the value's ${13 * MIB} bytes`) },
  ]);
  expect(await platform.runOlh('verify', '--business', businessId)).toMatchObject({ status: 0 });
});

test('under a lowered max.message.bytes, a batch of small orders is stored, and a larger order gets 413', async () => {
  const businessId = generateBusinessId();
  const smallOrders = Array.from({ length: 200 }, (_, orderId) => createOrder(businessId, { orderId }));
  const largeOrder = createOrder(businessId, { orderId: 'large', note: 'x'.repeat(5000) });
  await platform.postWithRetry(smallOrders.slice(0, 1));
  await kafka.setTopicConfig(businessId, { 'max.message.bytes': '2000' });

  const rejection = { status: 413, body: { detail: expect.stringMatching(/max\.message\.bytes.*Nothing was stored/) } };
  expect(await platform.postOrder(largeOrder)).toMatchObject(rejection);
  expect(
    await platform.postBatch(toNdjson([createOrder(businessId, { orderId: 'rejected' }), largeOrder])),
  ).toMatchObject(rejection);
  expect((await platform.postBatch(toNdjson(smallOrders))).status).toBe(202);
  expect(await platform.flushAndReadDayFile(smallOrders[0])).toMatchObject(smallOrders);
  expect((await fetch(`${platform.addresses.producer}/readyz`)).status).toBe(200);

  await kafka.setTopicConfig(businessId, {});
  expect((await platform.postOrder(largeOrder)).status).toBe(202);
});
