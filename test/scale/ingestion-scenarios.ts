import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { generateSimulatedOrders } from '../../cli/simulation/orders';
import type { SupervisedProcess } from '../../local/supervised-process';
import { sleep } from '../../lib/support/async';
import { waitUntil } from '../support/wait-until';
import { createOrder } from '../support/orders';
import type { Platform } from '../support/platform';
import type { TestPipeline } from '../support/test-pipeline';
import { fillKafka } from './bulk';
import { getPeakRssMb } from '../support/process-memory';

/** Returns the peak RSS of a process, and asserts that it is within its container's memory limit. */
export function checkPeakMemoryMb({ pid, spec }: SupervisedProcess) {
  const megabytes = Math.round(getPeakRssMb(pid));
  assert.ok(megabytes <= spec.memoryMb, `${spec.id} used ${megabytes} of its ${spec.memoryMb} MB`);
  return megabytes;
}

function measureLiveHeapMb({ pid }: SupervisedProcess) {
  const histogram = execFileSync('jcmd', [String(pid), 'GC.class_histogram'], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  return Math.round(Number(/^Total\s+\d+\s+(\d+)/m.exec(histogram)[1]) / 2 ** 20);
}

const waitUntilIngested = (testPipeline: TestPipeline, platform: Platform, count: number) =>
  waitUntil(
    async () =>
      assert.equal(await platform.readMetric(testPipeline.addresses.ingestors[0], 'olh_orders_landed_total'), count),
    1_800_000,
    250,
  );

/** Starts the ingestor, and returns the seconds until it has written `count` orders from Kafka to HDFS. */
async function drainBacklog(testPipeline: TestPipeline, platform: Platform, label: string, count: number) {
  const ingestor = testPipeline.getProcess('ingestor');
  const startedAt = Date.now();
  ingestor.start();
  await waitUntilIngested(testPipeline, platform, count);
  const seconds = (Date.now() - startedAt) / 1000;
  console.log(`  ${label}: ${seconds.toFixed(1)} s, ingestor's peak ${checkPeakMemoryMb(ingestor)} MB`);
  return seconds;
}

async function verifyOrders(platform: Platform, expectedCount: number) {
  const startedAt = Date.now();
  const { stdout } = await platform.runOlh('verify', '--json');
  const { findings, failures, ...counts } = JSON.parse(stdout);
  assert.deepEqual(
    [counts.landed, findings, failures.map(({ subject }) => subject)],
    [expectedCount, [], ['The table']],
  );
  console.log(`  olh verify on ${expectedCount} orders: ${((Date.now() - startedAt) / 1000).toFixed(1)} s`);
}

/** The factor of 15 allows for timing noise on a shared machine. */
const assertLinear = ([small, large]: number[]) =>
  assert.ok(large < 15 * small, `10 times the input must take under 15 times as long; got ${small} s and ${large} s`);

export const INGESTION_SCENARIOS: Record<string, (testPipeline: TestPipeline, platform: Platform) => Promise<void>> = {
  async 'A backlog over 100 day files'(testPipeline, platform) {
    const seconds = [];
    for (const [count, firstBusiness] of [
      [2_000_000, 1],
      [20_000_000, 101],
    ]) {
      await testPipeline.getProcess('ingestor').stop();
      await fillKafka(testPipeline.addresses.brokers, count, { businesses: 20, firstBusiness, states: 5 });
      seconds.push(await drainBacklog(testPipeline, platform, `${count} orders`, count));
      if (firstBusiness === 1) await verifyOrders(platform, count);
    }
    assertLinear(seconds);
  },

  async 'A restart on one large day file'(testPipeline, platform) {
    const seconds = [];
    for (const [count, firstBusiness] of [
      [1_000_000, 1],
      [10_000_000, 2],
    ]) {
      const ingestor = testPipeline.getProcess('ingestor');
      await ingestor.stop();
      await fillKafka(testPipeline.addresses.brokers, count, { businesses: 1, firstBusiness, states: 1 });
      await drainBacklog(testPipeline, platform, `writing ${count} lines`, count);
      await ingestor.stop();
      await platform.postWithRetry([createOrder(`00000000${firstBusiness}`)]);
      seconds.push(await drainBacklog(testPipeline, platform, `one more order after a restart on ${count} lines`, 1));
    }
    assertLinear(seconds);
  },

  async 'As many businesses as the cap allows, with 5 day files each'(testPipeline, platform) {
    const businesses = await platform.readMetric(testPipeline.addresses.producer, 'olh_businesses_limit');
    const formatBrokerHeaps = () => testPipeline.getProcesses('kafka').map(measureLiveHeapMb).join(', ');
    console.log(`  brokers' live heap with none: ${formatBrokerHeaps()} MB`);
    const formatBusinessId = (number: number) => String(number).padStart(9, '0');
    await testPipeline.getProcess('ingestor').stop();
    for (let first = 1; first <= businesses; first += 100) {
      await platform.postWithRetry(
        Array.from({ length: 100 }, (_, index) => createOrder(formatBusinessId(first + index), { orderId: 1 })),
      );
    }
    assert.equal((await platform.postOrder(createOrder(formatBusinessId(businesses + 1)))).status, 422);

    const orders = generateSimulatedOrders({
      seed: 1,
      count: 1e9,
      regionId: '091',
      businesses,
      states: 5,
      days: 1,
      lastDay: '2026-06-11',
    });
    const postOrders = (count: number) =>
      platform.postWithRetry(Array.from({ length: count }, () => orders.next().value));
    for (let round = 0; round < 5; round++) await postOrders(10_000);
    await drainBacklog(testPipeline, platform, `${businesses * 5} day files at once`, businesses + 50_000);

    let sentCount = businesses + 50_000;
    let maxLagSeconds = 0;
    const startedAt = Date.now();
    for (let second = 1; second <= 60; second++) {
      sentCount += (await postOrders(500)).length;
      maxLagSeconds = Math.max(
        maxLagSeconds,
        await platform.readMetric(testPipeline.addresses.ingestors[0], 'olh_consumer_oldest_record_seconds'),
      );
      await sleep(startedAt + second * 1000 - Date.now());
    }
    console.log(
      `  30,000 orders paced at 500 per second: accepted in ${((Date.now() - startedAt) / 1000).toFixed(0)} s, oldest pending ${maxLagSeconds} s`,
    );
    console.log(`  brokers' live heap with ${businesses} businesses, under load: ${formatBrokerHeaps()} MB`);
    await waitUntilIngested(testPipeline, platform, sentCount);
    await verifyOrders(platform, sentCount);
  },
};
