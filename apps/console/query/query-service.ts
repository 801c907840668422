import { randomUUID } from 'node:crypto';
import { mkdir, open, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { ResultMetadata } from '../../../lib/api/lake';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { getInodePath } from '../../../lib/hdfs/file-status';
import { HdfsError } from '../../../lib/hdfs/errors';
import type { CacheableFile, DataFileCache } from '../../../lib/lake/data-file-cache';
import { STATUS_ROOT } from '../../../lib/lake/order-status';
import { toPartition } from '../../../lib/lake/schema';
import type { WorkerPool, QueryQueue } from './worker-pool';
import { isPartitionInScope, type QueryScope } from './query-scope';
import { TableReader } from './table-reader';
import type { UncommittedOrders } from '../uncommitted/uncommitted-orders';
import type { QueryJob } from './run-query';
import { runPeriodically } from '../../../lib/support/async';
import { sumBy } from '../../../lib/support/collections';
import { MIB } from '../../../lib/support/units';

/** A status file can be replaced between the listing and the download, in which case the query is retried. */
const MAX_ATTEMPTS = 4;
/** Longer than the lake's commit interval, so that a table is not copied again after every commit. */
const PREFETCH_INTERVAL_MS = 20_000;
const MAX_PREFETCH_BYTES = 1024 * MIB;
const STATUS_CACHE_KEY_PREFIX = 'order_status/';

export interface LakeQuery {
  /** @param hasStatuses Whether any order status files exist, which means that inventory has been enabled. */
  createSql(hasStatuses: boolean): string;
  readonly queue: QueryQueue;
  /** @default json, a `QueryResult` */
  readonly format?: QueryJob['format'];
  /** The views contain only the orders in this scope. */
  readonly scope: QueryScope;
  /** Selects the months whose data files are downloaded and queried. @default all months */
  readonly monthFilter?: (orderMonth: string) => boolean;
  /** Omits the orders that are not yet in the table. @default false */
  readonly committedOnly?: boolean;
}

export interface ResultBody extends ResultMetadata {
  /** The caller must consume or destroy the stream, because it can hold an open file. */
  readonly stream: Readable;
  readonly byteLength: number;
}

/** Runs SQL on a local copy of the latest version of the table, together with the orders that it lacks. */
export class QueryService {
  private readonly tableReader: TableReader;

  constructor(
    private readonly hdfs: HdfsClient,
    private readonly fileCache: DataFileCache,
    private readonly uncommittedOrders: UncommittedOrders,
    private readonly workerPool: WorkerPool,
  ) {
    this.tableReader = new TableReader(hdfs, fileCache.tempDirectory);
  }

  /** Until `signal` aborts, caches a small table whenever its version is unchanged for `PREFETCH_INTERVAL_MS`. */
  async runCachePrefetch(signal: AbortSignal): Promise<void> {
    let previousVersion = -1;
    let cachedVersion = -1;
    await runPeriodically(PREFETCH_INTERVAL_MS, signal, async () => {
      try {
        const { version, files } = await this.tableReader.readSnapshot();
        const isStable = version === previousVersion;
        previousVersion = version;
        if (!isStable || version === cachedVersion) return;
        if (sumBy(files.values(), ({ size }) => size) > MAX_PREFETCH_BYTES) return;
        this.fileCache.evictUnless((path) => files.has(path) || path.startsWith(STATUS_CACHE_KEY_PREFIX));
        await this.fileCache.withFiles([...files.values()], () => Promise.resolve());
        cachedVersion = version;
      } catch {
        // Prefetching is optional. If the error persists, the next query reports it.
      }
    });
  }

  /** Resolves once the entire result is encoded, so an error never truncates a response and a slow client holds no worker. */
  async runQuery(query: LakeQuery, signal: AbortSignal, remainingAttempts = MAX_ATTEMPTS): Promise<ResultBody> {
    const { queue, format = 'json', scope, monthFilter = (): boolean => true, committedOnly = false } = query;
    const { fileCache } = this;
    const [table, allStatusFiles] = await Promise.all([
      this.tableReader.readSnapshot(),
      this.listStatusFiles(),
      mkdir(fileCache.tempDirectory, { recursive: true }),
    ]);
    const statusCacheKeys = new Set(allStatusFiles.map(({ path }) => path));
    fileCache.evictUnless((path) => table.files.has(path) || statusCacheKeys.has(path));

    const hasStatuses = allStatusFiles.length > 0;
    const sql = query.createSql(hasStatuses);
    // The files of a view that the SQL never mentions are not downloaded.
    const readsOrders = /orders|order_items/i.test(sql);
    const requiredDataFiles = [...(readsOrders ? table.files.values() : [])].filter(({ partitionValues }) => {
      const partition = toPartition(partitionValues);
      return isPartitionInScope(scope, partition) && monthFilter(partition.orderMonth);
    });
    const requiredStatusFiles = /order_status/i.test(sql) ? allStatusFiles : [];
    using resources = new DisposableStack();
    const { segments, incompleteCauses } =
      readsOrders && !committedOnly
        ? await this.uncommittedOrders.readRows(table, scope, resources)
        : { segments: [], incompleteCauses: [] };
    const metadata = { isLakeEmpty: table.files.size === 0 && segments.length === 0, incompleteCauses };
    const outputFile = join(fileCache.tempDirectory, `result-${randomUUID()}`);
    try {
      const inlineBody = await fileCache.withFiles(requiredDataFiles, (files) =>
        fileCache.withFiles(requiredStatusFiles, (statusFiles) =>
          this.workerPool.runJob(
            { kind: 'query', sql, files, segments, scope, statusFiles, metadata, format, outputFile },
            queue,
            signal,
          ),
        ),
      );
      if (inlineBody !== undefined) {
        return { ...metadata, byteLength: Buffer.byteLength(inlineBody), stream: Readable.from(inlineBody) };
      }
      const { size } = await stat(outputFile);
      // The open handle keeps the contents readable after the path is removed below.
      return { ...metadata, byteLength: size, stream: (await open(outputFile)).createReadStream() };
    } catch (error) {
      if (!(error instanceof HdfsError) || !hasStatuses || remainingAttempts === 1) throw error;
      return await this.runQuery(query, signal, remainingAttempts - 1);
    } finally {
      await rm(outputFile, { force: true });
    }
  }

  private async listStatusFiles(): Promise<CacheableFile[]> {
    const files: CacheableFile[] = [];
    for await (const { path, fileId, length, modificationTime } of this.hdfs.listFilesRecursively(STATUS_ROOT)) {
      if (!path.endsWith('.parquet')) continue;
      files.push({
        path: `${STATUS_CACHE_KEY_PREFIX}${fileId}-${modificationTime}.parquet`,
        size: length,
        sourcePath: getInodePath(fileId),
      });
    }
    return files;
  }
}
