import type { KafkaCluster } from '../cluster';
import type { KafkaRequest } from '../network/connection';
import { throwIfFailed } from '../errors';
import {
  groupByTopic,
  flattenPartitions,
  formatTopicPartition,
  type PartitionRef,
  type TopicResponses,
} from '../partitions';
import { READ_COMMITTED } from '../protocol/fetch';
import { createKafkajsRequest } from '../protocol/kafkajs-request';

const TIMEOUT_MS = 10_000;
const MAX_PARTITIONS_IN_ERROR = 3;

export const EARLIEST = -2;
export const LATEST = -1;

/**
 * Returns each partition's first offset at or after `timestamp`, keyed by `topic/partition`, or -1 if it has no such record.
 * @param timestamp Epoch milliseconds, `EARLIEST` or `LATEST`.
 */
export async function listOffsets(
  cluster: KafkaCluster,
  partitions: readonly PartitionRef[],
  timestamp: number,
): Promise<Map<string, number>> {
  const leaderResponses = await sendToLeaders(cluster, partitions, (leaderPartitions) =>
    createKafkajsRequest<{ responses: TopicResponses<{ offset: string }> }>('ListOffsets', 2, {
      replicaId: -1,
      isolationLevel: READ_COMMITTED,
      topics: groupByTopic(leaderPartitions, ({ partition }) => ({ partition, timestamp })),
    }),
  );
  const entries = leaderResponses.flatMap(({ responses }) => flattenPartitions(responses));
  entries.forEach(throwIfFailed);
  return new Map(entries.map((entry) => [formatTopicPartition(entry), Number(entry.offset)]));
}

/** `listOffsets` for a single partition. */
export const fetchOffset = async (cluster: KafkaCluster, partition: PartitionRef, timestamp: number): Promise<number> =>
  (await listOffsets(cluster, [partition], timestamp)).get(formatTopicPartition(partition)) ?? 0;

/** Deletes the records of each partition that precede its `offset`. */
export async function deleteRecords(
  cluster: KafkaCluster,
  startOffsets: readonly (PartitionRef & { readonly offset: number })[],
): Promise<void> {
  const responses = await sendToLeaders(cluster, startOffsets, (leaderPartitions) =>
    createKafkajsRequest<{ topics: TopicResponses }>('DeleteRecords', 1, {
      topics: groupByTopic(leaderPartitions, ({ partition, offset }) => ({ partition, offset })),
      timeout: TIMEOUT_MS,
    }),
  );
  responses.flatMap(({ topics }) => flattenPartitions(topics)).forEach(throwIfFailed);
}

/** Sends one request to each leader, for the partitions that it leads. */
function sendToLeaders<T extends PartitionRef, Response>(
  cluster: KafkaCluster,
  partitions: readonly T[],
  createRequest: (leaderPartitions: T[]) => KafkaRequest<Response>,
): Promise<Response[]> {
  return Promise.all(
    [...Map.groupBy(partitions, (partition) => cluster.getLeader(partition))].map(
      async ([leader, leaderPartitions]) => {
        if (leader === undefined) {
          const topicPartitions = leaderPartitions.slice(0, MAX_PARTITIONS_IN_ERROR).map(formatTopicPartition);
          throw new Error(`${topicPartitions.join(', ')}: no leader in Kafka`);
        }
        return cluster.getConnection(leader, 'admin').send(createRequest(leaderPartitions), TIMEOUT_MS);
      },
    ),
  );
}
