import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { KAFKA_DATA_PATH } from '../../topology/kafka';
import type { ProcessSpec } from '../../topology/process-spec';
import { runDfsAdmin } from '../support/hadoop-tools';
import { withExampleConsumer } from '../support/example-consumer';
import { createOrder } from '../support/orders';
import { Platform } from '../support/platform';
import { createEnvOverride, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const RETENTION_MS = 3000;
const SETTINGS = {
  OLH_KEEP_HOURS: String(RETENTION_MS / 3_600_000),
  OLH_CONSUMER_GROUPS: 'slow',
  OLH_MAX_BUSINESSES: '3',
};
const CONSUMED_BUSINESS = '000000001';
const UNCONSUMED_BUSINESS = '000000002';
const THIRD_BUSINESS = '000000003';
const EXCESS_BUSINESS = '000000004';

/** By default Kafka takes up to six minutes to delete a trimmed segment. */
function addFastSegmentDeletion(spec: ProcessSpec) {
  if (spec.name !== 'kafka') return spec;
  const settings = 'log.retention.check.interval.ms=10000\nlog.segment.delete.delay.ms=1000\n';
  return { ...spec, files: { ...spec.files, 'server.properties': `${spec.files['server.properties']}\n${settings}` } };
}

let testPipeline: TestPipeline;
let platform: Platform;

beforeAll(async () => {
  testPipeline = await startTestPipeline({
    overrideSpec: (spec) => addFastSegmentDeletion(createEnvOverride(SETTINGS)(spec)),
  });
  platform = new Platform(testPipeline.addresses);
});
afterAll(() => testPipeline?.stop());

const getFirstOffset = async (topic: string) =>
  Number(
    (await platform.kafka.withAdmin((admin) => admin.fetchTopicOffsets(topic))).find(({ partition }) => partition === 0)
      .low,
  );

/** Commits an offset for the consumer group `slow`, which has no running member. */
const commitSlowGroupOffset = (topic: string, offset: number) =>
  platform.kafka.withAdmin((admin) =>
    admin.setOffsets({ groupId: 'slow', topic, partitions: [{ partition: 0, offset: String(offset) }] }),
  );

const createFiveOrders = (businessId: string) => [1, 2, 3, 4, 5].map((orderId) => createOrder(businessId, { orderId }));

test('a record is trimmed only after the retention period, and once every deployed consumer has committed it', async () => {
  await platform.postWithRetry([...createFiveOrders(UNCONSUMED_BUSINESS), ...createFiveOrders(CONSUMED_BUSINESS)]);
  await platform.kafka.produceMessages(CONSUMED_BUSINESS, [{ key: '110022', value: 'never an order' }]);
  await platform.waitForDayFile(createOrder(UNCONSUMED_BUSINESS), 5);

  await commitSlowGroupOffset(CONSUMED_BUSINESS, 2);
  await waitUntil(async () => expect(await getFirstOffset(CONSUMED_BUSINESS)).toBe(2));
  await commitSlowGroupOffset(CONSUMED_BUSINESS, 6);
  await waitUntil(async () => expect(await getFirstOffset(CONSUMED_BUSINESS)).toBe(6));
  expect(await getFirstOffset(UNCONSUMED_BUSINESS)).toBe(0);
  expect(await platform.kafka.readDeadLetters(CONSUMED_BUSINESS)).toHaveLength(1);

  const sentAt = Date.now();
  await platform.postWithRetry(createFiveOrders(CONSUMED_BUSINESS).slice(0, 1));
  await commitSlowGroupOffset(CONSUMED_BUSINESS, 7);
  await waitUntil(async () => expect(await getFirstOffset(CONSUMED_BUSINESS)).toBe(7));
  expect(Date.now() - sentAt).toBeGreaterThanOrEqual(RETENTION_MS);
  expect(await platform.flushAndReadDayFile(createOrder(CONSUMED_BUSINESS))).toHaveLength(5);
  expect(await platform.runOlh('verify')).toMatchObject({ status: 0 });
});

test('a service that is deployed after a trim reads the remaining records, and reports no loss', () =>
  withExampleConsumer(platform, async ({ url }) => {
    await waitUntil(async () => {
      const [{ partitions }] = await platform.kafka.withAdmin((admin) =>
        admin.fetchOffsets({ groupId: 'refunds', topics: [CONSUMED_BUSINESS] }),
      );
      expect(partitions).toContainEqual(expect.objectContaining({ partition: 0, offset: '8' }));
    });
    expect(await platform.readMetric(url, 'olh_consumer_skipped_records_total')).toBe(0);
  }));

test('a request that exceeds the business limit is rejected entirely, and other businesses are unaffected', async () => {
  const rejection = {
    status: 422,
    body: { detail: expect.stringMatching(/at most 3 businesses.*Nothing was stored/) },
  };
  await platform.postWithRetry([createOrder(CONSUMED_BUSINESS), createOrder(UNCONSUMED_BUSINESS)]);
  expect(await platform.postBatch([createOrder(THIRD_BUSINESS), createOrder(EXCESS_BUSINESS)])).toMatchObject(
    rejection,
  );
  await platform.postWithRetry([createOrder(THIRD_BUSINESS)]);
  expect(await platform.postOrder(createOrder(EXCESS_BUSINESS))).toMatchObject(rejection);

  expect(await platform.kafka.withAdmin((admin) => admin.listTopics())).not.toContain(EXCESS_BUSINESS);
  expect(await platform.flushAndReadDayFile(createOrder(THIRD_BUSINESS))).toHaveLength(1);
});

test('records that are deleted before they are consumed are reported, and later records are stored', async () => {
  await testPipeline.getProcess('ingestor').stop();
  await platform.postWithRetry(createFiveOrders(THIRD_BUSINESS));
  await platform.kafka.withAdmin(async (admin) => {
    const { high } = (await admin.fetchTopicOffsets(THIRD_BUSINESS)).find(({ partition }) => partition === 0);
    await admin.deleteTopicRecords({ topic: THIRD_BUSINESS, partitions: [{ partition: 0, offset: high }] });
  });
  testPipeline.getProcess('ingestor').start();

  await platform.flushAndReadDayFile(createOrder(THIRD_BUSINESS));
  expect(await platform.runOlh('status')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('5 records of region 091 were deleted'),
  });
});

describe('a compacted topic that the producer could not correct', () => {
  const businessId = '000000005';
  const ACKNOWLEDGED_COUNT = 22;

  test('has its removed records reported by olh status and olh verify', async () => {
    await Promise.all([testPipeline.getProcess('ingestor').stop(), testPipeline.getProcess('producer').stop()]);
    const config = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' };
    await platform.kafka.createTopic(businessId, config);
    for (let orderId = 0; orderId < ACKNOWLEDGED_COUNT; orderId++) {
      await platform.kafka.produceMessages(businessId, [
        { key: '110022', value: JSON.stringify(createOrder(businessId, { orderId })) },
      ]);
    }
    // The cleaner leaves the newest record of the closed segments, and the active segment.
    const remainingCount = 2;
    await waitUntil(
      async () => expect(await platform.kafka.readMessages([businessId])).toHaveLength(remainingCount),
      90_000,
      1000,
    );
    testPipeline.getProcess('ingestor').start();

    const removedCount = ACKNOWLEDGED_COUNT - remainingCount;
    await platform.waitForDayFile(createOrder(businessId), remainingCount);
    await waitUntil(async () =>
      expect((await platform.runOlh('status')).stdout).toContain(`${removedCount} records of region 091 were deleted`),
    );
    expect(await platform.runOlh('verify', '--business', businessId)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`${removedCount} records of ${businessId}/0 were removed by log compaction`),
    });
  });

  test('makes retention fail, which is reported and leaves the ingestor ready', async () => {
    await commitSlowGroupOffset(businessId, ACKNOWLEDGED_COUNT);
    await waitUntil(async () =>
      expect((await platform.runOlh('status')).stdout).toMatch(/fails at trimming topics: .*POLICY/),
    );
    expect((await fetch(`${testPipeline.addresses.ingestors[0]}/readyz`)).status).toBe(200);
    testPipeline.getProcess('producer').start();
    await waitUntil(async () => expect(await getFirstOffset(businessId)).toBe(ACKNOWLEDGED_COUNT));
  });
});

test('trimming continues in safe mode, which a full disk causes', async () => {
  const { body } = await platform.postOrder(createOrder(CONSUMED_BUSINESS));
  await platform.waitUntilCommitted(CONSUMED_BUSINESS, body.offset + 1);
  await runDfsAdmin(testPipeline, '-safemode', 'enter');
  await commitSlowGroupOffset(CONSUMED_BUSINESS, body.offset + 1);
  await waitUntil(async () => expect(await getFirstOffset(CONSUMED_BUSINESS)).toBe(body.offset + 1));
  await runDfsAdmin(testPipeline, '-safemode', 'leave');
});

test('a short retention period frees disk space', async () => {
  const directory = join(
    testPipeline.getProcess('kafka').spec.host.resolveDataDirectory(KAFKA_DATA_PATH),
    'log',
    `${CONSUMED_BUSINESS}-0`,
  );
  const firstSegment = `${'0'.repeat(20)}.log`;
  await waitUntil(
    async () => {
      // Kafka closes a segment only when it appends a record.
      const { body } = await platform.postOrder(createOrder(CONSUMED_BUSINESS));
      await commitSlowGroupOffset(CONSUMED_BUSINESS, body.offset + 1);
      expect(readdirSync(directory)).not.toContainEqual(expect.stringContaining(firstSegment));
    },
    150_000,
    2000,
  );
});
