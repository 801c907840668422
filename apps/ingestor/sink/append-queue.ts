import type { PartitionBatch } from '../../../lib/consumer/handler';
import { sleep } from '../../../lib/support/async';
import { sumBy } from '../../../lib/support/collections';
import { KIB, MINUTE_MS } from '../../../lib/support/units';
import type { DayFileWriter } from './day-file-writer';
import { countPageLines, type LinePage, releasePage } from './line-buffer';
import type { WriteScheduler } from './write-scheduler';

/** A file that is written twice within this time stays open, until it is idle for this long. */
const IDLE_TIMEOUT_MS = 5000;
/** Leaves time for the sync itself, so that the NameNode's length lags by at most a second. */
const SYNC_DELAY_MS = 800;
/** A backlog is synced without delay, because its next fetch waits for the sync. */
const SYNC_BYTES = 64 * KIB;
/** HDFS restores the lost replicas only of closed blocks. */
const MAX_OPEN_MS = 10 * MINUTE_MS;
const MAX_UNDER_REPLICATED_OPEN_MS = 10_000;
/** An append leaves out a DataNode that has not yet reported the previous close to the NameNode. */
const MIN_REOPEN_INTERVAL_MS = 50;

/** A batch without its records, so that they can be garbage-collected while its lines are queued. */
export type BatchControl = Pick<PartitionBatch, 'retryLater' | 'isCancelled' | 'confirmAssignment'>;

interface QueueEntry {
  readonly pages: readonly LinePage[];
  readonly batch: BatchControl;
  readonly resolve: () => void;
}

/** Queues lines for one day file, and decides when that file is opened, written, synced and closed. */
export class AppendQueue {
  /** When the file was last closed. */
  lastUsedAt = 0;
  /** Resolves when the file is closed and the queue is empty. */
  private draining: Promise<void> | undefined;
  private queuedEntries: QueueEntry[] = [];
  /** The entries that are being written, or are written but not yet synced. */
  private writtenEntries: QueueEntry[] = [];
  private writtenLineCount = 0;
  private isClosing = false;
  private wakeUp: (() => void) | undefined;

  constructor(
    readonly file: DayFileWriter,
    private readonly scheduler: WriteScheduler,
    private readonly onSynced: (writtenCount: number, duplicateCount: number) => void,
  ) {}

  get isBusy(): boolean {
    return this.draining !== undefined;
  }

  /** Resolves when the lines are durable in the file, or `batch` has been cancelled. */
  add(pages: readonly LinePage[], batch: BatchControl): Promise<void> {
    return new Promise((resolve) => {
      this.queuedEntries.push({ pages, batch, resolve });
      this.wakeUp?.();
      this.draining ??= this.drain();
    });
  }

  /** Stops keeping the file open. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.wakeUp?.();
    await this.draining;
  }

  private async drain(): Promise<void> {
    do {
      try {
        await this.openAndWrite();
      } catch (error) {
        this.file.abort();
        // Every queued batch fails too, since later lines would otherwise be written before earlier ones.
        this.queuedEntries.unshift(...this.writtenEntries.splice(0));
        this.writtenLineCount = 0;
        for (const { batch } of this.queuedEntries) batch.retryLater(error);
      }
      this.lastUsedAt = Date.now();
      this.removeCancelledEntries();
    } while (this.queuedEntries.length > 0);
    this.draining = undefined;
  }

  private async openAndWrite(): Promise<void> {
    const { file, scheduler } = this;
    if (Date.now() - this.lastUsedAt < MIN_REOPEN_INTERVAL_MS) await sleep(MIN_REOPEN_INTERVAL_MS);
    if (!file.isReconciled) {
      await scheduler.limitReconciliations(file.path, async () => {
        this.removeCancelledEntries();
        const newestBatch = this.queuedEntries.at(-1)?.batch;
        if (newestBatch) await file.reconcile(newestBatch.confirmAssignment);
      });
      if (this.queuedEntries.length === 0) return;
    }

    const staysOpen = await scheduler.limitAppends(file.path, async () => {
      await this.writeQueuedEntries();
      const isBusyFile = Date.now() - this.lastUsedAt < IDLE_TIMEOUT_MS;
      if (isBusyFile && scheduler.tryAcquireOpenFileSlot(file.path)) return true;
      await this.closeFile();
      return false;
    });
    if (!staysOpen) return;
    try {
      await this.writeWhileOpen();
      await this.closeFile();
    } finally {
      scheduler.releaseOpenFileSlot(file.path);
    }
  }

  /** Returns when the file should be closed. */
  private async writeWhileOpen(): Promise<void> {
    const { file } = this;
    const openedAt = performance.now();
    let writtenAt = openedAt;
    let syncAt = openedAt + SYNC_DELAY_MS;
    while (!this.isClosing) {
      const now = performance.now();
      const isSyncPending = this.writtenEntries.length > 0;
      if (now - openedAt > (file.isUnderReplicated ? MAX_UNDER_REPLICATED_OPEN_MS : MAX_OPEN_MS)) return;
      if (isSyncPending && (now >= syncAt || file.unconfirmedBytes >= SYNC_BYTES)) {
        await file.sync();
        this.completeWrittenEntries();
      } else if (this.queuedEntries.length > 0) {
        if (!isSyncPending) syncAt = now + SYNC_DELAY_MS;
        writtenAt = now;
        await this.writeQueuedEntries();
      } else if (now - writtenAt < IDLE_TIMEOUT_MS) {
        await this.waitForEntry((isSyncPending ? syncAt : writtenAt + IDLE_TIMEOUT_MS) - now);
      } else {
        return;
      }
    }
  }

  private async writeQueuedEntries(): Promise<void> {
    this.removeCancelledEntries();
    const entries = this.queuedEntries.splice(0);
    const [oldestEntry] = entries;
    if (!oldestEntry) return;
    this.writtenEntries.push(...entries);
    const pages = entries.flatMap((entry) => entry.pages);
    this.writtenLineCount += await this.file.write(pages, oldestEntry.batch.confirmAssignment);
  }

  private async closeFile(): Promise<void> {
    await this.file.close();
    this.completeWrittenEntries();
  }

  private completeWrittenEntries(): void {
    const entries = this.writtenEntries.splice(0);
    if (entries.length === 0) return;
    const pages = entries.flatMap((entry) => entry.pages);
    this.onSynced(this.writtenLineCount, sumBy(pages, countPageLines) - this.writtenLineCount);
    this.writtenLineCount = 0;
    pages.forEach(releasePage);
    for (const { resolve } of entries) resolve();
  }

  private async waitForEntry(timeoutMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const wakeUp = (): void => resolve(undefined);
    const timer = setTimeout(wakeUp, Math.ceil(timeoutMs));
    this.wakeUp = wakeUp;
    await promise;
    clearTimeout(timer);
  }

  private removeCancelledEntries(): void {
    for (const { batch, resolve } of this.queuedEntries) if (batch.isCancelled()) resolve();
    this.queuedEntries = this.queuedEntries.filter(({ batch }) => !batch.isCancelled());
  }
}
