import type { KafkaRequest } from '../network/connection';
import { createFlexibleRequest, type FlexibleReader } from './flexible';

export const READ_COMMITTED = 1;
const NONE = -1;
const DIVERGING_EPOCH_TAG = 0;

/** A position between two records. The epoch distinguishes it from the same offset after a log truncation. */
export interface LogPosition {
  readonly offset: number;
  /** The leader epoch of the record before `offset`, or `UNKNOWN_EPOCH`. */
  readonly leaderEpoch: number;
}

export const UNKNOWN_EPOCH = -1;

export interface FetchPosition extends LogPosition {
  readonly topicId: string;
  readonly partition: number;
  readonly maxBytes: number;
}

export interface FetchLimits {
  readonly maxWaitMs: number;
  readonly maxBytes: number;
}

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface FetchedPartition {
  readonly topicId: string;
  readonly partition: number;
  readonly errorCode: number;
  /** The offset after the last acknowledged record. */
  readonly endOffset: number;
  /** The start of the first open transaction, or else `endOffset`. Records from this offset on are not yet readable. */
  readonly stableOffset: number;
  readonly abortedTransactions: readonly AbortedTransaction[];
  /** Record batches in the log's format. The last one may be truncated. */
  readonly batches: Buffer;
  /** Set if the log was truncated before the requested position: the last common position. `batches` is then empty. */
  readonly divergence?: LogPosition;
}

export interface FetchResponse {
  readonly errorCode: number;
  readonly partitions: readonly FetchedPartition[];
}

/**
 * Groups only adjacent positions, so a topic may appear several times. A broker fills the response in request order, so
 * grouping by topic would move a backlogged partition forward to an idle partition's position, and starve other topics.
 */
function groupAdjacentByTopic(positions: readonly FetchPosition[]): [string, FetchPosition[]][] {
  const groups: [string, FetchPosition[]][] = [];
  for (const position of positions) {
    const lastGroup = groups.at(-1);
    if (lastGroup?.[0] === position.topicId) lastGroup[1].push(position);
    else groups.push([position.topicId, [position]]);
  }
  return groups;
}

function readPartition(reader: FlexibleReader, topicId: string): FetchedPartition {
  const partition = reader.readInt32();
  const errorCode = reader.readInt16();
  const endOffset = reader.readSafeInt64();
  const stableOffset = reader.readSafeInt64();
  reader.readSafeInt64(); // log start offset
  const abortedTransactions = reader.readStructs(() => ({
    producerId: reader.readSafeInt64(),
    firstOffset: reader.readSafeInt64(),
  }));
  reader.readInt32(); // preferred replica
  const batches = reader.readCompactBytes();
  return { topicId, partition, errorCode, endOffset, stableOffset, abortedTransactions, batches };
}

function applyPartitionTag(partition: FetchedPartition, tag: number, field: FlexibleReader): FetchedPartition {
  if (tag !== DIVERGING_EPOCH_TAG) return partition;
  return { ...partition, divergence: { leaderEpoch: field.readInt32(), offset: field.readSafeInt64() } };
}

/** The broker fills the response in the order of `positions`. */
export function createFetchRequest(
  positions: readonly FetchPosition[],
  limits: FetchLimits,
): KafkaRequest<FetchResponse> {
  return createFlexibleRequest(
    { apiName: 'Fetch', apiKey: 1, apiVersion: 13 },
    (writer) =>
      writer
        .writeInt32(NONE) // replica id
        .writeInt32(limits.maxWaitMs)
        .writeInt32(1) // min bytes
        .writeInt32(limits.maxBytes)
        .writeInt8(READ_COMMITTED)
        .writeInt32(0) // session id
        .writeInt32(NONE) // session epoch
        .writeStructs(groupAdjacentByTopic(positions), ([topicId, partitions]) =>
          writer.writeUuid(topicId).writeStructs(partitions, ({ partition, offset, leaderEpoch, maxBytes }) =>
            writer
              .writeInt32(partition)
              .writeInt32(NONE) // current leader epoch
              .writeSafeInt64(offset)
              .writeInt32(leaderEpoch)
              .writeSafeInt64(NONE) // log start offset
              .writeInt32(maxBytes),
          ),
        )
        .writeEmptyArray() // forgotten topics
        .writeCompactString(''), // rack
    (reader) => {
      const errorCode = reader.readInt16();
      reader.readInt32(); // session id
      const topics = reader.readStructs(() => {
        const topicId = reader.readUuid();
        return reader.readStructs(() => readPartition(reader, topicId), applyPartitionTag);
      });
      return { errorCode, partitions: topics.flat() };
    },
  );
}
