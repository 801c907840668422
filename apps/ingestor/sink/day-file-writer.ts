import { buffer } from 'node:stream/consumers';
import type { PartitionBatch } from '../../../lib/consumer/handler';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { type FileStatus, getInodePath } from '../../../lib/hdfs/file-status';
import type { FileWriter } from '../../../lib/hdfs/file-writer';
import type { JournalWriter } from '../../../lib/journal/journal-writer';
import { alignChunksToLines } from '../../../lib/support/lines';
import { DeduplicationIndex, parseLineEventId, type PendingAppend } from './deduplication-index';
import type { LinePage } from './line-buffer';
import type { WriteScheduler } from './write-scheduler';

type ConfirmAssignment = PartitionBatch['confirmAssignment'];

export interface DayFileContext {
  readonly hdfs: HdfsClient;
  readonly journal: JournalWriter;
  readonly scheduler: WriteScheduler;
}

/**
 * Appends orders, each at most once, to one day file: the HDFS file for one region, business, state and date. Calls
 * must not overlap. After any failure, call `abort`.
 */
export class DayFileWriter {
  /** Whether `index` covered the whole file when this writer last held its lease. */
  isReconciled = false;
  private index = new DeduplicationIndex();
  /** Undefined if the file doesn't exist. */
  private fileId: number | undefined;
  private writer: FileWriter | undefined;
  /** The appends that `index` includes, and that the NameNode has not confirmed. */
  private unconfirmedAppends: (PendingAppend & { readonly confirmAssignment: ConfirmAssignment })[] = [];
  private confirmedLength = 0;

  constructor(
    readonly path: string,
    private readonly context: DayFileContext,
  ) {}

  get cachedBytes(): number {
    return this.index.eventIds.byteLength;
  }

  get unconfirmedBytes(): number {
    return this.index.length - this.confirmedLength;
  }

  get isUnderReplicated(): boolean {
    return this.writer?.isUnderReplicated ?? false;
  }

  /** Fences any other writer, indexes the lines that the file has gained, and repairs an incomplete last line. */
  async reconcile(confirmAssignment: ConfirmAssignment): Promise<void> {
    const { hdfs, journal, scheduler } = this.context;
    const fileId = (await hdfs.getFileStatus(this.path))?.fileId;
    if (fileId !== this.fileId) this.resetIndex(fileId);
    if (fileId !== undefined) {
      // Lease recovery has no order, so a writer that has lost its partitions could otherwise fence its successor.
      await confirmAssignment();
      const status = await hdfs.recoverLease(fileId);
      if (status.length < this.index.length) this.resetIndex(fileId);
      // The bytes after a previously indexed length may be from an unconfirmed append by this writer.
      const previousLength = this.index.length > 0 ? this.index.length : undefined;
      if (status.length > this.index.length) await scheduler.limitReads(this.path, () => this.loadIndex(status));
      if (status.length > this.index.length) await this.repairLastLine(status);
      // An earlier writer may have crashed between its append and its journal entry.
      const { length } = this.index;
      journal.addEntry({ path: this.path, fileId, from: previousLength ?? length, length });
    }
    this.confirmedLength = this.index.length;
    this.isReconciled = true;
  }

  /**
   * Opens the file if necessary, and appends the lines that it doesn't have. Resolves with their count when readers can
   * read them. `pages` must stay unchanged until the append is confirmed or aborted.
   */
  async write(pages: readonly LinePage[], confirmAssignment: ConfirmAssignment): Promise<number> {
    const writer = this.writer ?? (await this.open());
    const append = this.index.addNewLines(pages);
    this.unconfirmedAppends.push({ ...append, confirmAssignment });
    await writer.write(append.chunks);
    return append.lineCount;
  }

  /** Makes the written lines durable, and adds them to the journal. */
  async sync(): Promise<void> {
    const { writer } = this;
    if (!writer) return;
    await writer.sync();
    await this.confirmAppends(writer.fileId);
  }

  /** Has the effect of `sync`, and releases the lease. */
  async close(): Promise<void> {
    const { writer } = this;
    if (!writer) return;
    await writer.close();
    this.writer = undefined;
    if (this.unconfirmedAppends.length > 0) await this.confirmAppends(writer.fileId);
  }

  /** Forgets the unconfirmed appends. `reconcile` then finds those that reached the file. */
  abort(): void {
    this.writer?.[Symbol.dispose]();
    this.writer = undefined;
    for (const append of this.unconfirmedAppends.splice(0)) this.index.rollBack(append);
    this.isReconciled = false;
  }

  private async open(): Promise<FileWriter> {
    const { hdfs } = this.context;
    const writer = await (this.fileId === undefined ? hdfs.openNewFile(this.path) : hdfs.openForAppend(this.path));
    this.writer = writer;
    this.fileId ??= writer.fileId;
    // While the file was closed, anyone could have replaced, truncated or appended to it.
    if (writer.fileId === this.fileId && writer.length === this.index.length) return writer;
    await writer.close();
    throw this.createModifiedError(writer);
  }

  /** An open file can be moved without its writer noticing, so the path is checked after each sync. */
  private async confirmAppends(fileId: number): Promise<void> {
    const { path, index } = this;
    const status = await this.context.hdfs.getFileStatus(path);
    if (status?.fileId !== fileId) await this.removeUnconfirmedLines(fileId);
    if (status?.fileId !== fileId || status.length < index.length) throw this.createModifiedError(status);
    this.context.journal.addEntry({ path, fileId, from: this.confirmedLength, length: index.length });
    this.confirmedLength = index.length;
    this.unconfirmedAppends = [];
  }

  /** Truncates a file that was moved, because its unconfirmed lines will be written to a new file at the path. */
  private async removeUnconfirmedLines(fileId: number): Promise<void> {
    const { hdfs } = this.context;
    await this.writer?.close();
    const status = await hdfs.getFileStatus(getInodePath(fileId));
    if (status?.length !== this.index.length || this.unconfirmedBytes === 0) return;
    // A successor could have found the lines before the move, and committed their offsets.
    await this.unconfirmedAppends[0]?.confirmAssignment();
    await hdfs.truncate(status, this.confirmedLength);
  }

  private createModifiedError(found: Pick<FileStatus, 'fileId' | 'length'> | undefined): Error {
    const foundText = found ? `fileId ${found.fileId} and length ${found.length}` : 'no file';
    return new Error(
      `Day file ${this.path} was modified externally: expected fileId ${String(this.fileId)} and length ${this.index.length}, found ${foundText}`,
    );
  }

  private resetIndex(fileId: number | undefined): void {
    this.fileId = fileId;
    this.index = new DeduplicationIndex();
  }

  private readUnindexedBytes({ fileId, length }: FileStatus): AsyncGenerator<Buffer> {
    return this.context.hdfs.read(getInodePath(fileId), this.index.length, length);
  }

  private async loadIndex(status: FileStatus): Promise<void> {
    for await (const chunk of alignChunksToLines(this.readUnindexedBytes(status))) this.index.loadLines(chunk);
  }

  /**
   * Repairs a last line that has no newline. A partial order is truncated, and Kafka redelivers it. A complete order
   * gets its newline, because its offset may already be committed.
   */
  private async repairLastLine(status: FileStatus): Promise<void> {
    const { hdfs } = this.context;
    const tail = await buffer(this.readUnindexedBytes(status));
    if (parseLineEventId(tail) === undefined) return hdfs.truncate(status, this.index.length);
    const newline = Buffer.from('\n');
    const isAppended = await hdfs.appendIf(getInodePath(status.fileId), newline, (length) => length === status.length);
    if (!isAppended) throw this.createModifiedError(await hdfs.getFileStatus(this.path));
    this.index.loadLines(Buffer.concat([tail, newline]));
  }
}
