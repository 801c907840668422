import { join } from 'node:path';
import pLimit from 'p-limit';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { AddFile } from '../../../lib/delta/actions';
import { queryRows, withDuckDb } from '../../../lib/db/duckdb';
import type { DataFileCache } from '../../../lib/lake/data-file-cache';
import { createRowsSql } from '../../../lib/lake/row-sql';
import { createScanSql } from '../../../lib/lake/views';
import { createScratchDirectory } from '../../../lib/support/scratch';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { Deduplicator, type LoadResult } from '../ingest/deduplicator';
import { BatchLimit } from './batch-limit';
import { type DataFileContext, writeDataFiles } from './data-file-writer';
import { quarantineInvalidLines } from './quarantine';
import { type ByteRange, stageRanges, type StagedBatch } from './staging';

export interface ConvertedBatch extends Omit<StagedBatch, 'localPath'> {
  readonly files: AddFile[];
  /** The day files that were deduplicated. */
  readonly markedPaths: readonly string[];
}

const EMPTY_BATCH: ConvertedBatch = {
  files: [],
  markedPaths: [],
  ranges: [],
  remainingRanges: [],
  truncatedFiles: [],
  deletedFiles: [],
  firstReadError: undefined,
};

const NOTHING_BLOCKED: LoadResult = { blockedRanges: new Set(), firstError: undefined };

/** Creates data files from day files, or by merging smaller data files. The caller commits them. */
export class DataFileFactory {
  readonly batchLimit = new BatchLimit();
  /** Sessions run sequentially, because each may use all of `memoryMb`. */
  private readonly sessionLimit = pLimit(1);

  constructor(
    readonly hdfs: HdfsClient,
    readonly fileCache: DataFileCache,
    private readonly memoryMb: number,
  ) {}

  /** Calls `callback` with a new DuckDB database and temporary directory, and deletes both afterwards. */
  withSession<T>(callback: (context: DataFileContext) => Promise<T>): Promise<T> {
    const { hdfs, fileCache, memoryMb } = this;
    return this.sessionLimit(async () => {
      await using sessionDirectory = await createScratchDirectory(fileCache.tempDirectory);
      return await withDuckDb({ memoryMb, spillDirectory: join(sessionDirectory.path, 'spill') }, async (db) => {
        // Both features are for remote files, and they double the cost of opening a small local one.
        await db.run('SET enable_external_file_cache = false; SET async_threads = 0');
        return callback({ db, tempDirectory: sessionDirectory.path, hdfs, fileCache });
      });
    });
  }

  /**
   * Converts as much of `requestedRanges` as fits in one batch.
   * @param table If given, the orders that it already contains are omitted.
   */
  async convertRanges(requestedRanges: readonly ByteRange[], table?: Snapshot): Promise<ConvertedBatch> {
    if (!table) return this.convertReadyRanges(requestedRanges, NOTHING_BLOCKED, undefined);
    const deduplicator = new Deduplicator(table);
    const downloadResult = await deduplicator.loadFiles(this.fileCache, requestedRanges);
    try {
      return await this.convertReadyRanges(requestedRanges, downloadResult, deduplicator);
    } catch (error) {
      // One corrupt data file fails the whole batch, so the batch is retried without the ranges that need that file.
      const scanResult = await this.withSession(({ db }) =>
        deduplicator.loadFiles(this.fileCache, requestedRanges, db),
      );
      if (scanResult.blockedRanges.size <= downloadResult.blockedRanges.size) throw error;
      return this.convertReadyRanges(requestedRanges, scanResult, deduplicator);
    }
  }

  private async convertReadyRanges(
    requestedRanges: readonly ByteRange[],
    { blockedRanges, firstError }: LoadResult,
    deduplicator: Deduplicator | undefined,
  ): Promise<ConvertedBatch> {
    const readyRanges = requestedRanges.filter((range) => !blockedRanges.has(range));
    const batch =
      readyRanges.length > 0
        ? await this.batchLimit.run((maxBytes) => this.convertBatch(readyRanges, maxBytes, deduplicator))
        : EMPTY_BATCH;
    return {
      ...batch,
      remainingRanges: [...batch.remainingRanges, ...blockedRanges],
      firstReadError: batch.firstReadError ?? firstError,
    };
  }

  private convertBatch(
    requestedRanges: readonly ByteRange[],
    maxBytes: number,
    deduplicator: Deduplicator | undefined,
  ): Promise<ConvertedBatch> {
    return this.withSession(async (context) => {
      const { db, tempDirectory } = context;
      const { localPath, ...stagedBatch } = await stageRanges(
        this.hdfs,
        requestedRanges,
        maxBytes,
        join(tempDirectory, 'lines.ndjson'),
      );
      if (stagedBatch.ranges.length === 0) return { ...stagedBatch, files: [], markedPaths: [] };

      await db.run(`CREATE TABLE batch AS ${createRowsSql(localPath)}`);
      const invalidRows = await queryRows(db, 'DELETE FROM batch WHERE NOT isValid RETURNING 1');
      if (invalidRows.length > 0) await quarantineInvalidLines(this.hdfs, localPath);
      const markedPaths = (await deduplicator?.deleteDuplicates(context, stagedBatch.ranges)) ?? [];
      return { ...stagedBatch, markedPaths, files: await writeDataFiles(context, 'batch', true) };
    });
  }

  /** Rewrites the rows of `files` as one data file per partition. */
  mergeFiles(files: readonly AddFile[]): Promise<AddFile[]> {
    return this.withSession(async (context) => {
      await this.fileCache.withFiles(files, (localPaths) =>
        context.db.run(`CREATE TABLE merged AS FROM ${createScanSql(localPaths)}`),
      );
      return writeDataFiles(context, 'merged', false);
    });
  }
}
