import type { TopicOffsets } from '../../../lib/journal/journal-offsets';
import { MIB } from '../../../lib/support/units';
import type { SourceFile } from './source-offsets';

// The delay between commits only serves to make data files larger. It is pointless if a business's lines already fill
// a large file, or if a burst such as an import has ended.
const TARGET_COMMIT_BYTES = 32 * MIB;
const MIN_BURST_BYTES = MIB;
const BURST_END_MS = 500;

export interface PendingFile extends SourceFile {
  readonly detectedAt: number;
}

/** What a batch has read of a file: the bytes before `offset`. It is `Infinity` if none remain, and -1 if none were read. */
export interface FileProgress {
  readonly offset: number;
  /** The length up to which the file must still be read. It decreases if the file was truncated. */
  readonly length: number;
}

/** Keyed by `fileId`. */
export type BatchProgress = ReadonlyMap<number, FileProgress>;

/** The table may store `kafkaOffsets` once each of these files has been read up to its length. */
interface Barrier {
  readonly kafkaOffsets: TopicOffsets | undefined;
  readonly lengthsByFileId: Map<number, number>;
}

const hasReached = (progress: BatchProgress, fileId: number, length: number): boolean =>
  (progress.get(fileId)?.offset ?? -1) >= length;

/** One business's day files that may have changed since their committed offsets, in the order in which they are read. */
export class BusinessQueue {
  readonly files = new Map<number, PendingFile>();
  /** Lets the Kafka offsets advance although the queue never becomes empty. Set while the business has a backlog. */
  private barrier: Barrier | undefined;
  private changedAt = Date.now();

  /** Whether the last batch for which the business was due left some of its files unread. */
  get hasBacklog(): boolean {
    return this.barrier !== undefined;
  }

  /** Whether the business should be committed before the commit interval ends, given its `pendingBytes`. */
  isDueEarly(pendingBytes: number, now: number): boolean {
    const hasBurstEnded = pendingBytes >= MIN_BURST_BYTES && now - this.changedAt >= BURST_END_MS;
    return this.hasBacklog || pendingBytes >= TARGET_COMMIT_BYTES || hasBurstEnded;
  }

  addFile({ path, fileId, length }: SourceFile): void {
    this.changedAt = Date.now();
    const existing = this.files.get(fileId) ?? { detectedAt: Date.now(), length };
    this.files.set(fileId, {
      path,
      fileId,
      detectedAt: existing.detectedAt,
      length: Math.max(length, existing.length),
    });
  }

  isEmptyAfter(progress: BatchProgress): boolean {
    return this.files.keys().every((fileId) => hasReached(progress, fileId, Infinity));
  }

  /**
   * Returns the Kafka offsets that may be committed together with `progress`.
   * @param latestOffsets Must have been read before the journal entries that were added last.
   */
  getKafkaOffsets(progress: BatchProgress, latestOffsets: TopicOffsets | undefined): TopicOffsets | undefined {
    if (this.isEmptyAfter(progress)) return latestOffsets;
    const isBarrierReached = this.barrier?.lengthsByFileId
      .entries()
      .every(([fileId, length]) => hasReached(progress, fileId, length));
    return isBarrierReached ? this.barrier?.kafkaOffsets : undefined;
  }

  /** Call it after the `progress` in `fileIds` was committed. `latestOffsets` is as in `getKafkaOffsets`. */
  applyProgress(fileIds: readonly number[], progress: BatchProgress, latestOffsets: TopicOffsets | undefined): void {
    for (const fileId of fileIds) {
      const file = this.files.get(fileId);
      const fileProgress = progress.get(fileId);
      if (!file || !fileProgress) continue;
      const { offset, length } = fileProgress;
      // An unfinished file moves to the end, so that a large or unreadable one can't starve the others.
      this.files.delete(fileId);
      if (offset !== Infinity) this.files.set(fileId, { ...file, length });
      const barrierLengths = this.barrier?.lengthsByFileId;
      if (offset >= (barrierLengths?.get(fileId) ?? Infinity)) barrierLengths?.delete(fileId);
    }
    if (this.barrier?.lengthsByFileId.size) return;
    const lengthsByFileId = new Map(this.files.values().map(({ fileId, length }) => [fileId, length]));
    this.barrier = lengthsByFileId.size > 0 ? { kafkaOffsets: latestOffsets, lengthsByFileId } : undefined;
  }
}
