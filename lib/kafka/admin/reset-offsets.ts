import { sleep } from '../../support/async';
import type { KafkaCluster } from '../cluster';
import { BrokerError, ErrorCode } from '../errors';
import { GroupCoordinator } from '../group/coordinator';
import { EARLIEST, listOffsets } from './offsets';
import { formatTopicPartition } from '../partitions';
import { UNKNOWN_EPOCH } from '../protocol/fetch';

/** Kafka accepts a commit from a non-member only while the group is empty. */
const NON_MEMBER = { memberId: '', groupGenerationId: -1 };
/** Exceeds the 10 s session timeout, after which Kafka removes a suspended member from its group. */
const EMPTY_GROUP_TIMEOUT_MS = 20_000;
const RETRY_INTERVAL_MS = 500;

/**
 * Resets a stopped group to the earliest offsets of every topic that it has committed, or only of `onlyTopic`.
 * @returns The number of partitions that were reset.
 */
export async function resetGroupOffsets(cluster: KafkaCluster, groupId: string, onlyTopic?: string): Promise<number> {
  const coordinator = new GroupCoordinator(cluster, groupId);
  await cluster.refreshMetadata();
  const committedOffsets = await coordinator.fetchCommittedOffsets();
  const committedTopics = new Set(committedOffsets.values().map(({ topic }) => topic));
  const partitions = cluster.listMatchingPartitions(
    (topic) => committedTopics.has(topic) && (onlyTopic === undefined || topic === onlyTopic),
  );
  if (partitions.length === 0) {
    const scope = onlyTopic === undefined ? 'in this cluster' : `for topic ${onlyTopic}`;
    throw new Error(`No group named ${groupId} has committed offsets ${scope}.`);
  }
  const startOffsets = await listOffsets(cluster, partitions, EARLIEST);
  const offsets = partitions.map((partition) => ({
    ...partition,
    offset: startOffsets.get(formatTopicPartition(partition)) ?? 0,
    leaderEpoch: UNKNOWN_EPOCH,
  }));

  const deadline = Date.now() + EMPTY_GROUP_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const errorCodes = await coordinator.commitOffsets(NON_MEMBER, offsets);
    const errorCode = errorCodes.values().find((code) => code !== 0);
    if (errorCode === undefined) return offsets.length;
    if (errorCode !== ErrorCode.UNKNOWN_MEMBER_ID) throw new BrokerError(errorCode);
    await sleep(RETRY_INTERVAL_MS);
  }
  throw new Error(
    `Group ${groupId} still has an active member. Stop it first, with docker stop or kill -STOP. Nothing was changed.`,
  );
}
