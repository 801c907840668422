import type { FetchPosition } from '../kafka/protocol/fetch';
import { sumBy } from '../support/collections';
import { KIB, MIB } from '../support/units';
import type { PartitionCursor } from './partition-cursor';

const MAX_TOTAL_BUFFERED_BYTES = 24 * MIB;
const SMALL_FETCH_BYTES = 2 * MIB;
/** A partition is slow once it has had buffered records for this long. */
const SLOW_PARTITION_MS = 1000;
/** The most that a slow partition counts towards the total, so that two or three of them do not block the others. */
const MAX_COUNTED_SLOW_BYTES = 4 * MIB;
/** A partition with more unfetched records than this is backlogged. */
const BACKLOG_RECORD_COUNT = 5000;
/** When other topics have filled the buffer, a topic with less than this buffered is still fetched, in this size. */
const RESERVED_FETCH_BYTES = 256 * KIB;
/** Includes the capacity that is reserved for those fetches. */
const MAX_RESERVED_TOTAL_BYTES = 2 * MAX_TOTAL_BUFFERED_BYTES;

export interface FetchCandidates {
  readonly cursors: readonly PartitionCursor[];
  readonly maxPartitionBytes: number;
}

const isBacklogged = ({ endOffset, offset }: PartitionCursor): boolean => endOffset - offset > BACKLOG_RECORD_COUNT;

/** Selects the cursors for which there is buffer capacity, and their fetch size of at most `maxPartitionBytes`. */
export function selectFetchCandidates(
  cursors: readonly PartitionCursor[],
  maxPartitionBytes: number,
  now: number,
): FetchCandidates {
  const getCappedBytes = ({ bufferedBytes }: PartitionCursor): number =>
    Math.min(bufferedBytes, MAX_COUNTED_SLOW_BYTES);
  const isSlow = (cursor: PartitionCursor): boolean =>
    cursor.bufferedBytes > 0 && now - cursor.bufferedSince > SLOW_PARTITION_MS;
  const getCountedBytes = (cursor: PartitionCursor): number =>
    isSlow(cursor) ? getCappedBytes(cursor) : cursor.bufferedBytes;
  if (sumBy(cursors, getCountedBytes) < MAX_TOTAL_BUFFERED_BYTES) return { cursors, maxPartitionBytes };
  if (sumBy(cursors, getCappedBytes) >= MAX_RESERVED_TOTAL_BYTES) return { cursors: [], maxPartitionBytes };

  const bytesByTopic = new Map<string, number>();
  for (const { topic, bufferedBytes } of cursors)
    bytesByTopic.set(topic, (bytesByTopic.get(topic) ?? 0) + bufferedBytes);
  // A backlog waits for a large fetch, which needs fewer writes, unless the buffer is draining slowly.
  const includesBacklogs = cursors.some(isSlow);
  return {
    cursors: cursors.filter(
      (cursor) =>
        (includesBacklogs || !isBacklogged(cursor)) && (bytesByTopic.get(cursor.topic) ?? 0) < RESERVED_FETCH_BYTES,
    ),
    maxPartitionBytes: RESERVED_FETCH_BYTES,
  };
}

/**
 * Selects the positions of the next fetch, in the order of `cursors`. It includes at most one backlogged partition: a
 * second would get only the remainder of the response, which would cost a separate small write. `maxBytes` exceeds
 * `maxPartitionBytes` to leave capacity for the partitions that have no backlog.
 */
export function planFetch(
  cursors: readonly PartitionCursor[],
  maxPartitionBytes: number,
): { positions: FetchPosition[]; maxBytes: number } {
  const firstBacklogged = cursors.find(isBacklogged);
  const positions = cursors
    .filter((cursor) => cursor === firstBacklogged || !isBacklogged(cursor))
    .map(({ topicId, partition, offset, leaderEpoch, backoff }) => ({
      topicId,
      partition,
      offset,
      leaderEpoch,
      maxBytes: backoff ? Math.min(SMALL_FETCH_BYTES, maxPartitionBytes) : maxPartitionBytes,
    }));
  return { positions, maxBytes: maxPartitionBytes + SMALL_FETCH_BYTES };
}
