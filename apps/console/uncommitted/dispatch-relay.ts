import { EARLIEST, LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { GroupCoordinator } from '../../../lib/kafka/group/coordinator';
import { computePartitionLag } from '../../../lib/kafka/group/lag';
import { sleep, withTimeout } from '../../../lib/support/async';
import { sumBy } from '../../../lib/support/collections';
import { getErrorMessage } from '../../../lib/support/errors';
import { formatCount } from '../../../lib/support/format';
import { getQueueRegionId, getRelayGroupId, isDispatchQueue } from '../../../lib/topics/dispatch-queues';
import { isRegionInScope, type QueryScope } from '../query/query-scope';

/** A relay commits its offsets every 200 ms, so only a backlog or an outage takes this long. */
const RELAY_TIMEOUT_MS = 1000;
const KAFKA_TIMEOUT_MS = 2000;
const POLL_INTERVAL_MS = 40;

/**
 * Waits until the orders that the gateway has acknowledged are in their business topics. A query does not read them
 * from the dispatch queues, because a region can still reject them.
 * @returns One sentence for each queue that still has some of those orders.
 */
export async function waitForRelays(dispatch: KafkaCluster, scope: QueryScope): Promise<string[]> {
  if (dispatch.bootstrapBrokers.length === 0) return [];
  const deadline = Date.now() + RELAY_TIMEOUT_MS;
  async function waitForQueues(): Promise<string[]> {
    await dispatch.refreshMetadata();
    const queues = [...dispatch.topics.keys()].filter(
      (topic) => isDispatchQueue(topic) && isRegionInScope(scope, getQueueRegionId(topic)),
    );
    return (await Promise.all(queues.map((queue) => waitForRelay(dispatch, queue, deadline)))).flat();
  }
  const createTimeoutError = (): Error => new Error(`no response from its Kafka cluster in ${KAFKA_TIMEOUT_MS} ms`);
  return withTimeout(waitForQueues(), KAFKA_TIMEOUT_MS, createTimeoutError).catch((error: unknown) => [
    `Recent orders that the gateway acknowledged may be missing: ${getErrorMessage(error)}.`,
  ]);
}

async function waitForRelay(dispatch: KafkaCluster, queue: string, deadline: number): Promise<string[]> {
  const regionId = getQueueRegionId(queue);
  const coordinator = new GroupCoordinator(dispatch, getRelayGroupId(regionId));
  const partitions = dispatch.listPartitions(queue);
  const [startOffsets, endOffsets] = await Promise.all([
    listOffsets(dispatch, partitions, EARLIEST),
    listOffsets(dispatch, partitions, LATEST),
  ]);
  for (;;) {
    const offsets = { committedOffsets: await coordinator.fetchCommittedOffsets(), startOffsets, endOffsets };
    const recordCount = sumBy(partitions, (partition) => computePartitionLag(partition, offsets).recordCount);
    if (recordCount === 0) return [];
    if (Date.now() > deadline) {
      return [
        `Recent orders of region ${regionId} may be missing: ${formatCount(recordCount)} are pending at the gateway.`,
      ];
    }
    await sleep(POLL_INTERVAL_MS);
  }
}
