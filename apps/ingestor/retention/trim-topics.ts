import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { listCommittedOffsets, getCommittedOffset } from '../../../lib/kafka/group/coordinator';
import { deleteRecords, EARLIEST, LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import { formatTopicPartition } from '../../../lib/kafka/partitions';

export interface TrimRule {
  readonly topicFilter: (topic: string) => boolean;
  /** Every deployed consumer group. A group with no committed offset in a partition prevents trimming it. */
  readonly groupIds: readonly string[];
  readonly cutoffTime: number;
}

/** Deletes the records that are older than `cutoffTime` and below the committed offset of every group in `groupIds`. */
export async function trimTopics(
  cluster: KafkaCluster,
  { topicFilter, groupIds, cutoffTime }: TrimRule,
): Promise<void> {
  await cluster.refreshMetadata();
  const partitions = cluster.listMatchingPartitions(topicFilter);
  if (partitions.length === 0) return;
  const offsetsByGroup = await Promise.all(groupIds.map((id) => listCommittedOffsets(cluster, id)));
  const endOffsets = await listOffsets(cluster, partitions, LATEST);
  const cutoffOffsets = await listOffsets(cluster, partitions, cutoffTime);
  const startOffsets = await listOffsets(cluster, partitions, EARLIEST);

  await cluster.refreshMetadata();
  const newStartOffsets = partitions.flatMap((ref) => {
    const key = formatTopicPartition(ref);
    // The offset is negative if every record is older than `cutoffTime`.
    const cutoffOffset = cutoffOffsets.get(key) ?? 0;
    const offset = Math.min(
      cutoffOffset < 0 ? (endOffsets.get(key) ?? 0) : cutoffOffset,
      ...offsetsByGroup.map((committedOffsets) => getCommittedOffset(ref.topicId, committedOffsets.get(key))),
    );
    // Records are deleted by topic name, so a topic that has just been recreated must be skipped.
    const isSameTopic = cluster.topics.get(ref.topic)?.id === ref.topicId;
    return isSameTopic && offset > (startOffsets.get(key) ?? 0) ? [{ ...ref, offset }] : [];
  });
  await deleteRecords(cluster, newStartOffsets);
}
