import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { waitUntil } from '../../test/support/wait-until';
import type { Platform } from '../../test/support/platform';
import type { TestPipeline } from '../../test/support/test-pipeline';
import { sleep } from '../../lib/support/async';
import { INGESTOR_GROUP } from '../../lib/topics/business-orders';
import { sumBy } from '../../lib/support/collections';
import { measureSeconds } from './process';

/** Moves orders from Kafka to HDFS. It uses no CPU while the other side is measured. */
export interface Sink {
  /** The HDFS directory of its JSON Lines files. */
  readonly root: string;
  /** Resumes the sink, and returns the seconds it runs until it has written `total` orders overall. */
  catchUp(total: number): Promise<number>;
  suspend(): void | Promise<void>;
}

const CATCH_UP_TIMEOUT_MS = 900_000;
const MIN_POLL_INTERVAL_MS = 50;
/** The poll interval as a fraction of the elapsed time. A poll of thousands of partitions is expensive. */
const POLL_BACKOFF_RATIO = 0.02;

/** Waits until `readCount` returns at least `expectedCount`. */
async function waitForCount(description: string, readCount: () => Promise<number>, expectedCount: number) {
  const startedAt = Date.now();
  for (let count; (count = await waitUntil(readCount)) < expectedCount;) {
    const elapsedMs = Date.now() - startedAt;
    assert.ok(elapsedMs < CATCH_UP_TIMEOUT_MS, `Expected ${expectedCount} ${description}, found ${count}`);
    await sleep(Math.max(MIN_POLL_INTERVAL_MS, elapsedMs * POLL_BACKOFF_RATIO));
  }
}

/** Waits for committed rows. A query would also count the orders that the lake has not committed. */
export const waitForTableRowCount = (testPipeline: TestPipeline, rowCount: number) =>
  waitForCount(
    'rows in the table',
    async () => (await (await fetch(`${testPipeline.getProcess('lake').spec.url}/api/v1/lake`)).json()).rows,
    rowCount,
  );

/**
 * Waits until the ingestor has committed the offsets of `recordCount` records, in `topics` or in all topics. Their lines
 * are then synced, within the NameNode's length of their files, and in the journal.
 */
export const waitForCommittedOffsets = (platform: Platform, recordCount: number, topics?: string[]) =>
  platform.kafka.withAdmin((admin) =>
    waitForCount(
      'committed records',
      async () => {
        const offsets = await admin.fetchOffsets({ groupId: INGESTOR_GROUP, topics });
        return sumBy(offsets, ({ partitions }) => sumBy(partitions, ({ offset }) => Math.max(Number(offset), 0)));
      },
      recordCount,
    ),
  );

/**
 * Starts a new process for each run, timed from when it joins its consumer group. A resumed process would first
 * have to recover from timed-out requests and an expired membership, which would dominate a run of a few seconds.
 */
export function createColdIngestorSink(testPipeline: TestPipeline, platform: Platform, withLake = false): Sink {
  const ingestor = testPipeline.getProcess('ingestor');
  const lake = withLake ? testPipeline.getProcess('lake') : undefined;
  return {
    root: '/orders',
    async catchUp(total) {
      lake?.sendSignal('SIGCONT');
      ingestor.start();
      await (lake ? waitForTableRowCount(testPipeline, total) : waitForCommittedOffsets(platform, total));
      const endedAt = Date.now();
      const log = readFileSync(ingestor.logFile, 'utf8');
      const joinLine = log.split('\n').findLast((line) => line.includes('joined the consumer group'));
      return (endedAt - Date.parse(JSON.parse(joinLine).time)) / 1000;
    },
    async suspend() {
      lake?.sendSignal('SIGSTOP');
      await ingestor.stop();
    },
  };
}

/**
 * Runs the ingestor and any other `apps`, for a load that follows a warm-up. They are stopped instead of suspended,
 * because a suspended ingestor would lose its leases and its group membership.
 */
export function createServiceSink(testPipeline: TestPipeline, platform: Platform, apps: readonly string[]): Sink {
  const services = apps.map(testPipeline.getProcess);
  return {
    root: '/orders',
    catchUp: (total) =>
      measureSeconds(async () => {
        for (const service of services) service.start();
        for (const service of services) await waitUntil(async () => assert.ok(await service.isHealthy()));
        await waitForCommittedOffsets(platform, total);
        if (apps.includes('lake')) await waitForTableRowCount(testPipeline, total);
      }),
    async suspend() {
      await Promise.all(services.map((service) => service.stop()));
    },
  };
}
