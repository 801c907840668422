import type { KafkaRecord } from '../kafka/record';

/** Consecutive records of one partition. The handler may receive the next batch before it has processed this one. */
export interface PartitionBatch {
  readonly topic: string;
  /** Distinguishes the topic from a deleted one of the same name. */
  readonly topicId: string;
  readonly partition: number;
  readonly records: readonly KafkaRecord[];
  /** Sends a record that can never be processed to the dead-letter topic. */
  sendToDeadLetters(record: KafkaRecord, reason: string): void;
  /** Cancels every in-flight batch of the partition. After a backoff, all unprocessed records are redelivered. */
  readonly retryLater: (cause: unknown) => void;
  /** Once this returns true, unstarted work must be dropped, or it could overtake the redelivered records. */
  readonly isCancelled: () => boolean;
  /** Sends a heartbeat, and rejects unless Kafka confirms that the partition is still assigned to this consumer. */
  readonly confirmAssignment: () => Promise<void>;
}

/** Processes a consumer's records. Delivery is at least once, so any record may arrive again. */
export interface Handler {
  /** Set it if `handle` reads no record, nor any of its bytes, after its first `await`. Records are then not copied. */
  readonly borrowsRecords?: boolean;
  /** Resolving marks the batch as processed. Rejecting has the effect of `batch.retryLater`. */
  handle(batch: PartitionBatch): Promise<void>;
  /** Runs several times per second, and must succeed before the processed offsets are committed. */
  checkpoint?(): Promise<void>;
}
