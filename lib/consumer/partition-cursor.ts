import { type LogPosition, UNKNOWN_EPOCH } from '../kafka/protocol/fetch';
import { MIB } from '../support/units';

/** A partition is not fetched while it has this many bytes buffered. A single fetch may exceed the limit. */
const MAX_BUFFERED_BYTES = 3 * MIB;
const INITIAL_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 3000;

/** The records that one fetch returned for one partition. */
export interface FetchedRange {
  readonly nextOffset: number;
  /** The leader epoch of the last record. */
  readonly leaderEpoch: number;
  readonly byteCount: number;
  /** The timestamp of the first record. */
  readonly timestamp: number;
}

/** A fetched range that the handler is processing. */
export interface InFlightBatch {
  isCancelled(): boolean;
  /** Cancels every in-flight batch of the partition, and starts a backoff. */
  cancel(cause: string, now: number): void;
  /** Call it exactly once, when the handler no longer holds the records, whether it succeeded or failed. */
  release(): void;
}

/** Tracks one partition's fetch position, processed position and backoff. It does no I/O. */
export class PartitionCursor {
  /** The next offset to fetch. */
  offset: number;
  /** The leader epoch of the record before `offset`. */
  leaderEpoch: number;
  /** Every record before this offset has been processed. */
  processedOffset: number;
  processedEpoch: number;
  committed: LogPosition;
  endOffset: number;
  bufferedBytes = 0;
  /** When `bufferedBytes` last rose above zero. */
  bufferedSince = 0;
  backoff: { readonly cause: string; readonly since: number; readonly failureCount: number } | undefined;
  /** When `processedOffset` was last observed to change, or to be at `endOffset`. */
  private lastProgressAt: number | undefined;
  private lastObservedOffset = -1;
  private retryAt = 0;
  /** A lower bound on the timestamps of the unprocessed records. */
  private unprocessedTimestamp: number | undefined;
  /** Ranges in offset order, from the first unprocessed one. `seek` cancels them by replacing the array. */
  private inFlight: { range: FetchedRange; isProcessed: boolean }[] = [];

  constructor(
    readonly topic: string,
    readonly topicId: string,
    readonly partition: number,
    committed: LogPosition,
  ) {
    this.committed = committed;
    this.offset = committed.offset;
    this.leaderEpoch = committed.leaderEpoch;
    this.processedOffset = committed.offset;
    this.processedEpoch = committed.leaderEpoch;
    this.endOffset = committed.offset;
  }

  get hasUncommittedProgress(): boolean {
    return this.processedOffset !== this.committed.offset || this.processedEpoch !== this.committed.leaderEpoch;
  }

  get lag(): number {
    return Math.max(this.endOffset - this.processedOffset, 0);
  }

  get oldestTimestamp(): number | undefined {
    return this.lag > 0 ? this.unprocessedTimestamp : undefined;
  }

  updateEndOffset(endOffset: number, now: number): void {
    if (this.lag === 0) this.lastProgressAt = now;
    this.endOffset = endOffset;
  }

  /** Returns how long the partition has had lag without progress. Progress is detected between calls. */
  measureStallMs(now: number): number {
    if (this.processedOffset !== this.lastObservedOffset) {
      this.lastObservedOffset = this.processedOffset;
      this.lastProgressAt = now;
    }
    return this.lag === 0 ? 0 : now - (this.lastProgressAt ?? now);
  }

  /** A partition in backoff retries one batch at a time, so that it cannot use up the buffer capacity of the others. */
  isFetchable(now: number): boolean {
    return now >= this.retryAt && this.bufferedBytes < (this.backoff ? 1 : MAX_BUFFERED_BYTES);
  }

  /** Advances the fetch position past `range`, and tracks the range until it is released. */
  beginBatch(range: FetchedRange, now: number): InFlightBatch {
    const { inFlight } = this;
    const entry = { range, isProcessed: false };
    if (inFlight.length === 0) this.unprocessedTimestamp = range.timestamp;
    inFlight.push(entry);
    this.offset = range.nextOffset;
    this.leaderEpoch = range.leaderEpoch;
    if (this.bufferedBytes === 0) this.bufferedSince = now;
    this.bufferedBytes += range.byteCount;

    const isCancelled = (): boolean => inFlight !== this.inFlight;
    return {
      isCancelled,
      cancel: (cause, now) => {
        if (isCancelled()) return;
        this.rewind();
        this.backOff(cause, now);
      },
      release: () => {
        this.bufferedBytes -= range.byteCount;
        if (isCancelled()) return;
        entry.isProcessed = true;
        this.advanceProcessedOffset();
      },
    };
  }

  /** Batches can complete out of order, so the offset advances only over the leading processed ranges. */
  private advanceProcessedOffset(): void {
    while (this.inFlight[0]?.isProcessed) {
      const { range } = this.inFlight[0];
      this.inFlight.shift();
      this.processedOffset = range.nextOffset;
      this.processedEpoch = range.leaderEpoch;
      this.unprocessedTimestamp = (this.inFlight.at(0)?.range ?? range).timestamp;
      this.backoff = undefined;
    }
  }

  /** Call it after a successful fetch that returned no records. */
  clearBackoffIfCaughtUp(): void {
    if (this.inFlight.length === 0 && this.lag === 0) this.backoff = undefined;
  }

  backOff(cause: string, now: number): void {
    const { since = now, failureCount = 0 } = this.backoff ?? {};
    this.backoff = { cause, since, failureCount: failureCount + 1 };
    this.retryAt = now + Math.min(INITIAL_BACKOFF_MS * 2 ** failureCount, MAX_BACKOFF_MS);
  }

  /** Cancels every in-flight batch, and resumes at `processedOffset`. */
  rewind(): void {
    this.seek(this.processedOffset, this.processedEpoch);
  }

  /** Cancels every in-flight batch, and resumes at `offset`. */
  seek(offset: number, leaderEpoch = UNKNOWN_EPOCH): void {
    this.inFlight = [];
    this.offset = offset;
    this.leaderEpoch = leaderEpoch;
    this.processedOffset = offset;
    this.processedEpoch = leaderEpoch;
  }
}
