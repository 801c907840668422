import { sumBy } from '../../support/collections';
import { estimateRecordSize } from '../protocol/batch-encoder';
import type { OutgoingRecord, RecordPosition } from '../record';
import { RecordRejectedError, SendError } from './errors';
import type { PendingBatch } from './accumulator';

/** A record with its index in the argument of `send`. */
export interface IndexedRecord {
  readonly record: OutgoingRecord;
  readonly index: number;
}

/** Tracks one call of `KafkaProducer.send`, and combines the results of the batches that contain its records. */
export class SendOperation {
  private readonly result = Promise.withResolvers<RecordPosition[]>();
  private readonly acknowledgedPositions: RecordPosition[];
  private unacknowledgedCount: number;
  private batchCount = 0;

  constructor(
    recordCount: number,
    private readonly deadline: number,
  ) {
    this.acknowledgedPositions = new Array<RecordPosition>(recordCount);
    this.unacknowledgedCount = recordCount;
    if (recordCount === 0) this.result.resolve([]);
  }

  /** Resolves with each record's position once all are acknowledged. Rejects as soon as one batch fails. */
  get positions(): Promise<RecordPosition[]> {
    return this.result.promise;
  }

  createBatch(topic: string, items: readonly IndexedRecord[], bytes: number): PendingBatch {
    this.batchCount++;
    // If the operation has other batches, those may have been stored.
    const mayBeStored = (): boolean => this.batchCount > 1 || batch.mayBeStored;
    const batch: PendingBatch = {
      records: items.map(({ record }) => record),
      bytes,
      deadline: this.deadline,
      mayBeStored: false,
      acknowledge: (partition, firstOffset) => this.acknowledge(items, partition, firstOffset),
      expire: (errorMessage) => this.result.reject(new SendError(errorMessage, mayBeStored())),
      reject: (errorCode) => this.result.reject(new RecordRejectedError(topic, errorCode, mayBeStored())),
      split: () => this.splitBatch(topic, items),
    };
    return batch;
  }

  private splitBatch(topic: string, items: readonly IndexedRecord[]): PendingBatch[] {
    const middleIndex = Math.floor(items.length / 2);
    return [items.slice(0, middleIndex), items.slice(middleIndex)].map((half) => {
      const bytes = sumBy(half, ({ record }) => estimateRecordSize(record));
      return this.createBatch(topic, half, bytes);
    });
  }

  private acknowledge(items: readonly IndexedRecord[], partition: number, firstOffset: number): void {
    items.forEach(({ index }, offsetDelta) => {
      this.acknowledgedPositions[index] = { partition, offset: firstOffset + offsetDelta };
    });
    this.unacknowledgedCount -= items.length;
    if (this.unacknowledgedCount === 0) this.result.resolve(this.acknowledgedPositions);
  }
}
