import {
  type GroupView,
  type KafkaView,
  MESSAGES_PER_PAGE,
  type MessageView,
  MAX_PREVIEW_BYTES,
} from '../../../lib/api/kafka';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { listCommittedOffsets } from '../../../lib/kafka/group/coordinator';
import { computePartitionLag } from '../../../lib/kafka/group/lag';
import { listGroups } from '../../../lib/kafka/admin/list-groups';
import { EARLIEST, LATEST, listOffsets, fetchOffset } from '../../../lib/kafka/admin/offsets';
import { readRange } from '../../../lib/kafka/log-reader';
import { formatTopicPartition, type PartitionRef } from '../../../lib/kafka/partitions';
import { Problem } from '../../../lib/http/problem';
import { sumBy } from '../../../lib/support/collections';
import { ACTIVITY_GROUP } from '../../../lib/topics/activity-log';
import { INGESTOR_GROUP, isBusinessTopic } from '../../../lib/topics/business-orders';
import { INVENTORY_GROUP, ORDER_STATUS_GROUP } from '../../../lib/topics/stock-results';

/** These groups consume every business topic, so they have lag on one even before their first commit to it. */
const BUSINESS_TOPIC_GROUPS = [INGESTOR_GROUP, INVENTORY_GROUP, ORDER_STATUS_GROUP, ACTIVITY_GROUP];

/** Returns the cluster's brokers, its topics with their offsets, and the lag of each consumer group. */
export async function inspectCluster(cluster: KafkaCluster): Promise<KafkaView> {
  await cluster.refreshMetadata();
  const topics = [...cluster.topics.keys()]
    .filter((name) => !name.startsWith('__'))
    .sort()
    .map((name) => ({ name, refs: cluster.listPartitions(name) }));
  const partitionsWithLeader = topics.flatMap(({ refs }) => refs).filter((ref) => cluster.getLeader(ref) !== undefined);
  const [startOffsets, endOffsets, groupIds] = await Promise.all([
    listOffsets(cluster, partitionsWithLeader, EARLIEST),
    listOffsets(cluster, partitionsWithLeader, LATEST),
    listGroups(cluster),
  ]);

  async function inspectGroup(groupId: string): Promise<GroupView> {
    const committedOffsets = await listCommittedOffsets(cluster, groupId);
    const consumedTopics = topics.filter(
      ({ name, refs }) =>
        (isBusinessTopic(name) && BUSINESS_TOPIC_GROUPS.includes(groupId)) ||
        refs.some((ref) => committedOffsets.has(formatTopicPartition(ref))),
    );
    const lags = consumedTopics.map(({ name, refs }): [string, number] => [
      name,
      sumBy(refs, (ref) => computePartitionLag(ref, { committedOffsets, startOffsets, endOffsets }).recordCount),
    ]);
    return { groupId, lag: Object.fromEntries(lags.filter(([, lag]) => lag > 0)) };
  }

  return {
    brokers: [...new Set([...cluster.bootstrapBrokers, ...cluster.brokers])].map((address) => ({
      address,
      isLive: cluster.brokers.includes(address),
    })),
    topics: topics.map(({ name, refs }) => ({
      name,
      partitions: refs.map((ref) => ({
        partition: ref.partition,
        leader: cluster.getLeader(ref) ?? null,
        start: startOffsets.get(formatTopicPartition(ref)) ?? null,
        end: endOffsets.get(formatTopicPartition(ref)) ?? null,
      })),
    })),
    groups: await Promise.all(groupIds.map(inspectGroup)),
  };
}

/** Returns up to `MESSAGES_PER_PAGE` messages with offsets below `before`, newest first. */
export async function readMessagePage(
  cluster: KafkaCluster,
  ref: PartitionRef,
  before: number,
): Promise<MessageView[]> {
  if (ref.partition >= cluster.listPartitions(ref.topic).length) {
    throw new Problem(404, `There is no partition ${formatTopicPartition(ref)}.`);
  }
  const endOffset = Math.min(before, await fetchOffset(cluster, ref, LATEST));
  const startOffset = Math.max(endOffset - MESSAGES_PER_PAGE, await fetchOffset(cluster, ref, EARLIEST));
  const messages: MessageView[] = [];
  const toPreview = (bytes: Buffer | null): string | null => bytes && bytes.toString('utf8', 0, MAX_PREVIEW_BYTES);
  for await (const records of readRange(cluster, ref, startOffset, endOffset)) {
    for (const { offset, timestamp, key, value } of records) {
      messages.unshift({
        offset,
        writtenAt: new Date(timestamp).toJSON(),
        key: toPreview(key),
        value: toPreview(value),
        bytes: value?.length ?? 0,
      });
    }
  }
  return messages;
}
