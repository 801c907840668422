import { crc32 } from 'node:zlib';
import { formatTopicPartition } from '../kafka/partitions';
import type { KafkaRecord } from '../kafka/record';
import { sleep } from '../support/async';
import { getErrorMessage } from '../support/errors';
import type { PartitionBatch, Handler } from './handler';

const MAX_RECORDS_PER_ROUND = 5000;
const MAX_ATTEMPTS = 3;
const RETRY_DELAY_MS = 1000;

/** A record, with the batch that identifies its topic and partition. */
export interface ConsumedRecord {
  readonly record: KafkaRecord;
  readonly batch: PartitionBatch;
}

export interface RoundsOptions {
  /** The number of workers, and so of concurrent calls to `work`. A partition always uses the same worker. */
  readonly lanes: number;
  /** Processes one round: records of any partitions, in offset order within each. It must be idempotent. */
  work(records: readonly ConsumedRecord[]): Promise<void>;
  /** Sends a failing record to the dead-letter topic. Without it, every error is retried with backoff. */
  readonly retry?: {
    /** Whether `error` is independent of the records, as a full disk is. If so, the round is retried with backoff. */
    isOutage(error: unknown): boolean;
    /** Runs after a record has failed every attempt, before it is sent to the dead-letter topic. */
    onRetriesExhausted?(record: ConsumedRecord, reason: string): Promise<void>;
  };
}

/**
 * Creates a handler for work that is most efficient in bulk, such as a database transaction. A round is one call to
 * `work`, with the records that were queued for a worker during its previous round.
 */
export function inRounds(options: RoundsOptions): Handler {
  const workers = Array.from({ length: options.lanes }, () => new BatchWorker(options));
  return {
    handle(batch) {
      const worker = workers[crc32(formatTopicPartition(batch)) % workers.length] as BatchWorker;
      return worker.enqueue(batch);
    },
  };
}

interface QueueEntry {
  readonly batch: PartitionBatch;
  readonly resolve: () => void;
}

/** Processes its queued batches in FIFO order, one round at a time. */
class BatchWorker {
  private readonly queue: QueueEntry[] = [];
  private isDraining = false;

  constructor(private readonly options: RoundsOptions) {}

  /** Resolves when `batch` has been processed or cancelled. */
  enqueue(batch: PartitionBatch): Promise<void> {
    return new Promise((resolve) => {
      this.queue.push({ batch, resolve });
      if (this.isDraining) return;
      this.isDraining = true;
      // Deferred, so that the other batches of the same fetch join this round.
      queueMicrotask(() => void this.drainQueue());
    });
  }

  private async drainQueue(): Promise<void> {
    while (this.queue.length > 0) {
      const entries = this.dequeueEntries();
      const records = entries.flatMap(({ batch }) => batch.records.map((record) => ({ record, batch })));
      try {
        while (records.length > 0) await this.runRound(records.splice(0, MAX_RECORDS_PER_ROUND));
      } catch (error) {
        for (const { batch } of entries) batch.retryLater(error);
      }
      for (const { resolve } of entries) resolve();
    }
    this.isDraining = false;
  }

  /** Dequeues entries until they hold at least `MAX_RECORDS_PER_ROUND` records, or the queue is empty. */
  private dequeueEntries(): QueueEntry[] {
    let entryCount = 0;
    let recordCount = 0;
    for (const { batch } of this.queue) {
      entryCount++;
      recordCount += batch.records.length;
      if (recordCount >= MAX_RECORDS_PER_ROUND) break;
    }
    return this.queue.splice(0, entryCount);
  }

  /** Bisects a failed round until the failing record is isolated. */
  private async runRound(candidates: readonly ConsumedRecord[], remainingAttempts = MAX_ATTEMPTS): Promise<void> {
    const { retry } = this.options;
    const records = candidates.filter(({ batch }) => !batch.isCancelled());
    const [first] = records;
    if (!first) return;
    try {
      await this.options.work(records);
    } catch (error) {
      if (!retry || retry.isOutage(error)) throw error;
      if (records.length > 1) {
        const middleIndex = Math.floor(records.length / 2);
        await this.runRound(records.slice(0, middleIndex));
        await this.runRound(records.slice(middleIndex));
      } else if (remainingAttempts > 1) {
        await sleep(RETRY_DELAY_MS);
        await this.runRound(records, remainingAttempts - 1);
      } else {
        const reason = getErrorMessage(error);
        await retry.onRetriesExhausted?.(first, reason);
        first.batch.sendToDeadLetters(first.record, reason);
      }
    }
  }
}
