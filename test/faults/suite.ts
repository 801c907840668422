import assert from 'node:assert/strict';
import type { ViolationCounts } from '../support/checker';
import { createOrder } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import { APP_FAULTS } from './app-faults';
import { DAY_FILE_FAULTS } from './day-file-faults';
import { type Fault, FaultRun } from './fault-run';
import { GATEWAY_FAULTS } from './gateway-faults';
import { HDFS_FAULTS } from './hdfs-faults';
import { KAFKA_FAULTS } from './kafka-faults';
import { LAKE_FAULTS } from './lake-faults';
import { SERVICE_FAULTS } from './service-faults';
import type { TestCluster, TestClusterName } from './test-cluster';

export const FAULTS_BY_CLUSTER: [TestClusterName, Fault[]][] = [
  ['ingestion', [...LAKE_FAULTS, ...HDFS_FAULTS, ...DAY_FILE_FAULTS, ...APP_FAULTS, ...KAFKA_FAULTS]],
  ['extras', [...GATEWAY_FAULTS, ...SERVICE_FAULTS]],
];

export interface FaultResult {
  orderCount: number;
  violations: ViolationCounts;
  recoverySeconds: number;
}

export async function runFault(cluster: TestCluster, fault: Fault, seed: number): Promise<FaultResult> {
  await cluster.restoreHealth();
  await cluster.platform.postWithRetry([createOrder('000000001', { orderId: 1 })]);
  const run = new FaultRun(cluster, seed);
  try {
    const businessIds = [run.loadGenerator.startClients(), run.loadGenerator.startClients()];
    await run.waitUntilIngested(await run.loadGenerator.postToEveryState(businessIds));
    await run.waitForTraffic();
    await run.waitUntilFilesOpen();
    await fault.inject(run);
  } catch (error) {
    await cluster.restoreHealth();
    await run.loadGenerator.stop();
    throw error;
  }

  const { businessIds, orderCount, violations } = await run.finish();
  await fault.verifyFinalState?.(run);
  const ingestor = cluster.getProcesses('ingestor').find(({ pid }) => pid !== undefined);
  assert.equal(await cluster.platform.readMetric(ingestor.spec.url, 'olh_dead_letters_open'), 0);
  // Accumulated topics would slow down every later fault.
  await waitUntil(() =>
    cluster.platform.kafka.withAdmin(async (admin) => {
      const topics = (await admin.listTopics()).filter((topic) => businessIds.includes(topic));
      if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 10_000 });
    }),
  );
  return { orderCount, violations, recoverySeconds: run.recoverySeconds };
}
