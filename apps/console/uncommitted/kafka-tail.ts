import pLimit from 'p-limit';
import type { BusinessTopic, OrderBatch, PartitionResult, ReadPosition } from '../../../lib/api/uncommitted-orders';
import { UNKNOWN_EPOCH } from '../../../lib/kafka/protocol/fetch';
import { sumBy } from '../../../lib/support/collections';
import { getErrorMessage } from '../../../lib/support/errors';
import { formatCount } from '../../../lib/support/format';

/** A larger backlog would take seconds to read, and delay the queries that include other businesses too. */
export const MAX_BACKLOG_RECORDS = 250_000;
export const CATCH_UP_TIMEOUT_MS = 5000;

const BACKLOG_CAUSE = `the backlog exceeds ${formatCount(MAX_BACKLOG_RECORDS)} orders, which is the limit for a query`;
const TIMEOUT_CAUSE = `the backlog could not be read within ${CATCH_UP_TIMEOUT_MS / 1000} s`;
const TRANSACTION_CAUSE = "another producer's open Kafka transaction blocks the records after it";
const TRIMMED_CAUSE = 'records were deleted from Kafka before the lake committed their offsets';

type PartitionId = Pick<ReadPosition, 'topic' | 'topicId' | 'partition'>;

export interface KafkaTailOptions {
  /** Returns the offset at which to start reading a partition. */
  readonly getStartOffset: (partition: PartitionId) => number;
  /** Calls never overlap. If one rejects, its lines are delivered again later. */
  readonly storeLines: (lines: Buffer) => Promise<void>;
}

export type ReadBatch = (positions: readonly ReadPosition[]) => Promise<OrderBatch>;

interface TopicCursor {
  readonly positions: ReadPosition[];
  byteCount: number;
  isTrimmed: boolean;
}

/** A partition that one `catchUp` call has not yet read to its end. */
interface PendingPartition {
  readonly ref: PartitionId;
  /** The partition's end in the call's first response. Later records are left for the next call. */
  readonly endOffset?: number;
}

const getKey = ({ topicId, partition }: PartitionId): string => `${topicId}/${partition}`;

const getResultBytes = (result: PartitionResult): number => (result.kind === 'records' ? result.byteCount : 0);

/** Reads business topics incrementally, and shares the reads fairly among them. */
export class KafkaTail {
  private readonly cursorsByTopicId = new Map<string, TopicCursor>();
  /** Concurrent calls alternate by batch, so no record is read twice, and no call waits for another's whole backlog. */
  private readonly batchLimit = pLimit(1);

  constructor(private readonly options: KafkaTailOptions) {}

  /**
   * Stores the orders of `topics` that were acknowledged before the call.
   * @returns The cause for each topic of which some orders could not be read.
   */
  async catchUp(topics: readonly BusinessTopic[], readBatch: ReadBatch): Promise<Map<string, string>> {
    const causesByTopic = new Map<string, string>();
    let deadline: number | undefined;
    let pending: PendingPartition[] = topics.flatMap(({ topic, topicId, partitionCount }) =>
      Array.from({ length: partitionCount }, (_, partition) => ({ ref: { topic, topicId, partition } })),
    );
    try {
      while (pending.length > 0) {
        pending = await this.batchLimit(() => {
          // The wait for the first batch is caused by other queries, so it doesn't count.
          deadline ??= Date.now() + CATCH_UP_TIMEOUT_MS;
          if (Date.now() > deadline) throw new Error(TIMEOUT_CAUSE);
          return this.readNextBatch(pending, readBatch, causesByTopic);
        });
      }
    } catch (error) {
      for (const { ref } of pending) causesByTopic.set(ref.topic, getErrorMessage(error));
    }
    for (const { topic, topicId } of topics) {
      if (this.getCursor(topicId).isTrimmed) causesByTopic.set(topic, TRIMMED_CAUSE);
    }
    return causesByTopic;
  }

  private getCursor(topicId: string): TopicCursor {
    return this.cursorsByTopicId.getOrInsertComputed(topicId, () => ({
      positions: [],
      byteCount: 0,
      isTrimmed: false,
    }));
  }

  private getPosition(ref: PartitionId): ReadPosition {
    const position = this.getCursor(ref.topicId).positions[ref.partition];
    return position ?? { ...ref, offset: this.options.getStartOffset(ref), leaderEpoch: UNKNOWN_EPOCH };
  }

  /** Returns the partitions that need another batch. */
  private async readNextBatch(
    pending: readonly PendingPartition[],
    readBatch: ReadBatch,
    causesByTopic: Map<string, string>,
  ): Promise<PendingPartition[]> {
    // A batch is filled in request order, so the business with the fewest bytes read so far is served first.
    const getByteCount = ({ topicId }: ReadPosition): number => this.getCursor(topicId).byteCount;
    const positions = pending.map(({ ref }) => this.getPosition(ref)).sort((a, b) => getByteCount(a) - getByteCount(b));
    const { results, lines } = await readBatch(positions);
    try {
      if (lines.length > 0) await this.options.storeLines(lines);
    } catch (error) {
      // The business with the most bytes is the likeliest cause, so the others are read again without it.
      const { topic } = results.reduce((a, b) => (getResultBytes(b) > getResultBytes(a) ? b : a)).next;
      causesByTopic.set(topic, `converting them failed (${getErrorMessage(error)})`);
      return pending.filter(({ ref }) => ref.topic !== topic);
    }

    const endOffsets = new Map(pending.map(({ ref, endOffset }) => [getKey(ref), endOffset]));
    const remaining: PendingPartition[] = [];
    for (const result of results) {
      this.advanceCursor(result);
      const { next: position } = result;
      if (result.kind === 'error') {
        causesByTopic.set(position.topic, result.message);
      } else if (result.kind === 'seek') {
        remaining.push({ ref: position });
      } else {
        const endOffset = endOffsets.get(getKey(position)) ?? result.endOffset;
        if (position.offset >= endOffset) continue;
        if (position.offset >= result.stableOffset) causesByTopic.set(position.topic, TRANSACTION_CAUSE);
        else remaining.push({ ref: position, endOffset });
      }
    }
    return this.dropLargeBacklogs(remaining, causesByTopic);
  }

  private advanceCursor(result: PartitionResult): void {
    const cursor = this.getCursor(result.next.topicId);
    cursor.positions[result.next.partition] = result.next;
    cursor.byteCount += getResultBytes(result);
    if (result.kind === 'seek' && result.isTrimmed) cursor.isTrimmed = true;
  }

  private dropLargeBacklogs(pending: PendingPartition[], causesByTopic: Map<string, string>): PendingPartition[] {
    return [...Map.groupBy(pending, ({ ref }) => ref.topic)].flatMap(([topic, partitions]) => {
      const backlog = sumBy(partitions, ({ ref, endOffset = 0 }) =>
        Math.max(endOffset - this.getPosition(ref).offset, 0),
      );
      if (backlog <= MAX_BACKLOG_RECORDS) return partitions;
      causesByTopic.set(topic, BACKLOG_CAUSE);
      return [];
    });
  }
}
