import type { HdfsClient } from '../../../lib/hdfs/client';
import { getInodePath } from '../../../lib/hdfs/file-status';
import { JOURNAL_RETENTION_MS } from '../../../lib/journal/journal';
import { JournalReader } from '../../../lib/journal/journal-reader';
import { JournalOffsetsReader, type TopicOffsets } from '../../../lib/journal/journal-offsets';
import type { Action } from '../../../lib/delta/actions';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { isDayFile, ORDERS_ROOT, parseDayFileIds } from '../../../lib/order/paths';
import { DAY_MS, MINUTE_MS } from '../../../lib/support/units';
import { type BatchProgress, BusinessQueue, type FileProgress, type PendingFile } from './business-queue';
import { allocateBatch, getTotalBytes } from './fair-share';
import { createKafkaOffsetActions } from './kafka-progress';
import {
  createJournalTimeAction,
  getBusinessKey,
  getRereadCount,
  getLastLine,
  hasOffset,
  getJournalTime,
  listRereadSources,
  getIngestedLength,
  type SourceFile,
} from './source-offsets';
import type { ByteRange, StagedBatch } from '../parquet/staging';

/** Allows for clock skew between NameNodes, and for the journal being listed one region at a time. */
const CLOCK_MARGIN_MS = 5 * MINUTE_MS;
/** A longer time between two polls counts as lag. */
const MAX_POLL_GAP_MS = 10_000;
/** Each file costs a read and possibly a data file, so this limits the time that one business adds to a batch. */
const MAX_FILES_PER_BUSINESS = 500;

export interface BatchPlan {
  readonly ranges: readonly ByteRange[];
  /** The keys of the businesses that are due, including those that have only new Kafka offsets. */
  readonly businessKeys: ReadonlySet<string>;
}

type BatchResult = Pick<StagedBatch, 'ranges' | 'remainingRanges'>;

export async function listDayFiles(hdfs: HdfsClient): Promise<(SourceFile & { modificationTime: number })[]> {
  const sources = [];
  for await (const { path, fileId, length, modificationTime } of hdfs.listFilesRecursively(ORDERS_ROOT)) {
    if (isDayFile(path)) sources.push({ path, fileId, length, modificationTime });
  }
  return sources;
}

/** Tracks the day files that may have changed since their committed offsets, and plans the batches that read them. */
export class PendingRanges {
  private readonly journal: JournalReader;
  private readonly offsetsReader: JournalOffsetsReader;
  private readonly rereadCount: number;
  /** Both maps are keyed by `getBusinessKey`. A queue is never empty. */
  private readonly queues = new Map<string, BusinessQueue>();
  private kafkaOffsets = new Map<string, TopicOffsets>();
  private polledAt = Date.now();

  private constructor(
    private readonly hdfs: HdfsClient,
    readonly table: Snapshot,
  ) {
    this.journal = new JournalReader(hdfs);
    this.offsetsReader = new JournalOffsetsReader(hdfs);
    this.rereadCount = getRereadCount(table);
  }

  /** Resumes the journal at the table's journal time. If that part of the journal may have expired, lists every day file. */
  static async open(hdfs: HdfsClient, table: Snapshot): Promise<PendingRanges> {
    const pendingRanges = new PendingRanges(hdfs, table);
    const resumeTime = getJournalTime(table) - CLOCK_MARGIN_MS;
    const isJournalComplete = Date.now() - resumeTime < JOURNAL_RETENTION_MS - DAY_MS;
    await pendingRanges.journal.skipToEnd(isJournalComplete ? resumeTime : Date.now() - CLOCK_MARGIN_MS);
    if (!isJournalComplete) await pendingRanges.addModifiedFiles(resumeTime);
    for (const source of listRereadSources(table)) {
      const status = await hdfs.getFileStatus(getInodePath(source.fileId));
      if (status && status.length > source.length) pendingRanges.addFile({ ...source, length: status.length });
    }
    return pendingRanges;
  }

  /** Whether the log was not reloaded, and no builder has requested a reread, since this object was opened. */
  isValidFor(table: Snapshot): boolean {
    return table === this.table && getRereadCount(table) === this.rereadCount;
  }

  get hasBacklog(): boolean {
    return this.queues.values().some((queue) => queue.hasBacklog);
  }

  /** Returns the age of the oldest pending change. An overdue poll also counts, since it may be hiding changes. */
  getLagMs(now: number): number {
    const oldestTime = this.listFiles().reduce((time, { detectedAt }) => Math.min(time, detectedAt), now);
    return Math.max(now - oldestTime, now - this.polledAt - MAX_POLL_GAP_MS);
  }

  listFiles(): IteratorObject<PendingFile> {
    return this.queues.values().flatMap((queue) => queue.files.values());
  }

  async poll(): Promise<void> {
    // The offsets are read first, so that the queues contain every append that precedes them.
    const topics = await this.offsetsReader.read();
    for (const entry of await this.journal.poll()) this.addFile(entry);
    this.kafkaOffsets = new Map(
      topics.map((offsets) => [getBusinessKey({ regionId: offsets.regionId, businessId: offsets.topic }), offsets]),
    );
    this.polledAt = Date.now();
  }

  /** @param isEveryBusinessDue If false, the batch has only the businesses that are due early. */
  planBatch(maxBytes: number, isEveryBusinessDue: boolean): BatchPlan {
    const businessKeys = new Set(isEveryBusinessDue ? this.kafkaOffsets.keys() : []);
    const rangesByBusiness: ByteRange[][] = [];
    for (const [key, queue] of this.queues) {
      const ranges = Array.from(queue.files.values().take(MAX_FILES_PER_BUSINESS), (file) => this.toRange(file));
      if (!isEveryBusinessDue && !queue.isDueEarly(getTotalBytes(ranges), this.polledAt)) continue;
      businessKeys.add(key);
      rangesByBusiness.push(ranges);
    }
    return { ranges: allocateBatch(rangesByBusiness, maxBytes), businessKeys };
  }

  /** Returns the actions that update the Kafka offsets which `result` completes. */
  createKafkaActions(plan: BatchPlan, result: BatchResult): Action[] {
    const progress = getProgress(plan, result);
    return [...plan.businessKeys].flatMap((key) => {
      const queue = this.queues.get(key);
      const latestOffsets = this.kafkaOffsets.get(key);
      const offsets = queue ? queue.getKafkaOffsets(progress, latestOffsets) : latestOffsets;
      return offsets ? createKafkaOffsetActions(this.table, offsets) : [];
    });
  }

  /** Returns the action that updates the journal time, if `result` leaves no file pending. */
  createJournalActions(plan: BatchPlan, result: BatchResult): Action[] {
    const progress = getProgress(plan, result);
    const isCaughtUp = this.queues.values().every((queue) => queue.isEmptyAfter(progress));
    return isCaughtUp ? [createJournalTimeAction(this.journal.lastEntryTime)] : [];
  }

  /** Call it after `result` was committed. */
  completeBatch(plan: BatchPlan, result: BatchResult): void {
    const progress = getProgress(plan, result);
    const rangesByBusiness = Map.groupBy(plan.ranges, ({ path }) => getBusinessKey(parseDayFileIds(path)));
    for (const [key, queue] of this.queues) {
      if (!plan.businessKeys.has(key)) continue;
      const fileIds = rangesByBusiness.get(key)?.map(({ fileId }) => fileId) ?? [];
      queue.applyProgress(fileIds, progress, this.kafkaOffsets.get(key));
      if (queue.files.size === 0) this.queues.delete(key);
    }
  }

  private async addModifiedFiles(resumeTime: number): Promise<void> {
    // The modification time of an open file doesn't show its newest lines.
    const openFileIds = new Set((await this.hdfs.listLeases()).map(({ fileId }) => fileId));
    for (const source of await listDayFiles(this.hdfs)) {
      // An unmodified file without an offset was read completely before its offset expired.
      const isIncomplete = hasOffset(this.table, source) && source.length > getIngestedLength(this.table, source);
      if (isIncomplete || openFileIds.has(source.fileId) || source.modificationTime > resumeTime) this.addFile(source);
    }
  }

  private addFile(source: SourceFile): void {
    const key = getBusinessKey(parseDayFileIds(source.path));
    this.queues.getOrInsertComputed(key, () => new BusinessQueue()).addFile(source);
  }

  /** The range is empty if the file has not grown, which may hide a truncation. */
  private toRange({ path, fileId, length }: SourceFile): ByteRange {
    const source = { path, fileId, length };
    const offset = getIngestedLength(this.table, source);
    const precedingLine = offset > 0 ? getLastLine(this.table, source) : undefined;
    // Without a fingerprint, a truncation before the offset would go undetected.
    if (!precedingLine) return { ...source, from: 0 };
    return { ...source, from: offset, length: Math.max(length, offset), precedingLine };
  }
}

function getProgress(plan: BatchPlan, { ranges, remainingRanges }: BatchResult): BatchProgress {
  const copiedLengths = new Map(ranges.map(({ fileId, length }) => [fileId, length]));
  const progress = new Map<number, FileProgress>();
  for (const { fileId, length } of plan.ranges) progress.set(fileId, { offset: Infinity, length });
  for (const { fileId, length } of remainingRanges) {
    progress.set(fileId, { offset: copiedLengths.get(fileId) ?? -1, length });
  }
  return progress;
}
