import { sumBy } from '../../support/collections';
import { KIB } from '../../support/units';
import { estimateRecordSize } from '../protocol/batch-encoder';
import type { OutgoingRecord } from '../record';
import type { TopicSpec } from '../admin/topic-config';

/** Below the broker's default limit of 1 MiB per batch. */
const MAX_RECORD_BATCH_BYTES = 960 * KIB;

/** Records of one `send` call that are appended to one partition together. */
export interface PendingBatch {
  readonly records: OutgoingRecord[];
  bytes: number;
  readonly deadline: number;
  /** Whether a broker may have received the batch. */
  mayBeStored: boolean;
  acknowledge(partition: number, firstOffset: number): void;
  expire(errorMessage: string): void;
  /** Called when a broker responds with a permanent error code. */
  reject(errorCode: number): void;
  /** Returns two batches that replace this one, each with half of its records. */
  split(): PendingBatch[];
}

/** Splits `items` into consecutive chunks that each fit a batch. An oversized record gets a chunk of its own. */
export function packRecords<T extends { record: OutgoingRecord }>(
  items: readonly T[],
): { items: T[]; bytes: number }[] {
  const chunks: { items: T[]; bytes: number }[] = [];
  for (const item of items) {
    const size = estimateRecordSize(item.record);
    const chunk = chunks.at(-1);
    if (chunk && chunk.bytes + size <= MAX_RECORD_BATCH_BYTES) {
      chunk.items.push(item);
      chunk.bytes += size;
    } else {
      chunks.push({ items: [item], bytes: size });
    }
  }
  return chunks;
}

/** The FIFO queue of one partition's pending batches. At most one request is in flight, which preserves their order. */
export class PartitionAccumulator {
  readonly topic: string;
  /** The earliest time of the next attempt, in epoch milliseconds. */
  retryAt = 0;
  /** The error message for batches that expire. */
  private lastErrorMessage = 'Timed out waiting for a response from Kafka';
  private queued: PendingBatch[] = [];
  private inFlight: PendingBatch[] = [];
  private maxBatchBytes = MAX_RECORD_BATCH_BYTES;

  constructor(
    readonly spec: TopicSpec,
    readonly partition: number,
  ) {
    this.topic = spec.name;
  }

  get isEmpty(): boolean {
    return this.queued.length === 0 && this.inFlight.length === 0;
  }

  isReady(now: number): boolean {
    return this.queued.length > 0 && this.inFlight.length === 0 && now >= this.retryAt;
  }

  push(batch: PendingBatch): void {
    this.queued.push(batch);
  }

  /** Marks as many batches as fit `maxBatchBytes` as in flight, but at least one, and returns their records. */
  takeBatch(): OutgoingRecord[] {
    let totalBytes = 0;
    let batchCount = 0;
    for (const batch of this.queued) {
      totalBytes += batch.bytes;
      if (totalBytes > this.maxBatchBytes && batchCount > 0) break;
      batchCount++;
    }
    this.inFlight = this.queued.splice(0, batchCount);
    return this.inFlight.flatMap((batch) => batch.records);
  }

  acknowledge(baseOffset: number): void {
    let offset = baseOffset;
    for (const batch of this.inFlight) {
      batch.acknowledge(this.partition, offset);
      offset += batch.records.length;
    }
    this.inFlight = [];
  }

  /** Returns the in-flight batches to the front of the queue. */
  requeue(errorMessage: string, mayBeStored: boolean): void {
    for (const batch of this.inFlight) batch.mayBeStored ||= mayBeStored;
    this.queued = [...this.inFlight, ...this.queued];
    this.inFlight = [];
    this.lastErrorMessage = errorMessage;
  }

  /** Requeues the in-flight records, to be sent in smaller batches. Returns false if there is only one record. */
  shrinkBatch(): boolean {
    const [first, second] = this.inFlight;
    if (!first || (!second && first.records.length === 1)) return false;
    this.maxBatchBytes = sumBy(this.inFlight, ({ bytes }) => bytes) / 2;
    if (!second) this.inFlight = first.split();
    this.requeue(this.lastErrorMessage, false);
    return true;
  }

  rejectBatch(errorCode: number): void {
    for (const batch of this.inFlight) batch.reject(errorCode);
    this.inFlight = [];
  }

  /** Fails the batches whose deadline has passed. One in flight is retained, to keep later offsets correct. */
  expire(now: number): void {
    for (const batch of this.inFlight) {
      if (batch.deadline > now) continue;
      batch.mayBeStored = true;
      batch.expire(this.lastErrorMessage);
    }
    for (const batch of this.queued) {
      if (batch.deadline <= now) batch.expire(this.lastErrorMessage);
    }
    this.queued = this.queued.filter((batch) => batch.deadline > now);
  }
}
