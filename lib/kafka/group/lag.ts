import { formatTopicPartition, type PartitionRef } from '../partitions';
import { type CommittedOffset, getCommittedOffset } from './coordinator';

/** A consumer group's committed offsets and the logs' bounds, each keyed by `topic/partition`. */
export interface GroupOffsets {
  readonly committedOffsets: ReadonlyMap<string, CommittedOffset>;
  readonly startOffsets: ReadonlyMap<string, number>;
  readonly endOffsets: ReadonlyMap<string, number>;
}

export interface PartitionLag {
  /** The first offset that is still in the log and that the group has not committed. */
  readonly nextOffset: number;
  readonly recordCount: number;
}

export function computePartitionLag(
  partition: PartitionRef & { readonly topicId: string },
  { committedOffsets, startOffsets, endOffsets }: GroupOffsets,
): PartitionLag {
  const key = formatTopicPartition(partition);
  const committedOffset = getCommittedOffset(partition.topicId, committedOffsets.get(key));
  const nextOffset = Math.max(committedOffset, startOffsets.get(key) ?? 0);
  return { nextOffset, recordCount: Math.max((endOffsets.get(key) ?? 0) - nextOffset, 0) };
}
