import { hash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { AddFile, PartitionValues } from '../delta/actions';
import { resolveDataFilePath } from '../delta/table-definition';
import type { HdfsClient } from '../hdfs/client';
import { forEachConcurrently } from '../support/async';
import { createScratchDirectory } from '../support/scratch';
import { PARTITION_COLUMNS, TABLE_ROOT } from './schema';

const MAX_CONCURRENT_DOWNLOADS = 4;

export interface CacheableFile extends Pick<AddFile, 'path' | 'size'> {
  /** The HDFS path of a file outside the table. `path` is then only a cache key, and must change with the contents. */
  readonly sourcePath?: string;
  /** A value can be null in a file that another engine wrote. */
  readonly partitionValues?: PartitionValues;
}

/** Caches Parquet files on local disk, because DuckDB can't read HDFS. They are immutable, so no entry becomes stale. */
export class DataFileCache {
  readonly cacheDirectory: string;
  /** The parent directory of this process's temporary files. */
  readonly tempDirectory: string;
  /** The local path of each cached file, by `CacheableFile.path`. */
  private readonly localPaths = new Map<string, string>();
  private readonly downloads = new Map<string, Promise<void>>();
  private readerCount = 0;

  /** Deletes the cached and temporary files that a previous process left in `dataDirectory`. */
  constructor(
    private readonly hdfs: HdfsClient,
    dataDirectory: string,
  ) {
    this.cacheDirectory = join(dataDirectory, 'lake-copies');
    this.tempDirectory = join(dataDirectory, 'lake-scratch');
    rmSync(this.cacheDirectory, { recursive: true, force: true });
    rmSync(this.tempDirectory, { recursive: true, force: true });
  }

  /** Downloads any of `files` that are not cached, and calls `callback` with their local paths. Suspends eviction. */
  async withFiles<T>(files: readonly CacheableFile[], callback: (paths: string[]) => Promise<T>): Promise<T> {
    this.readerCount++;
    try {
      await forEachConcurrently(files, MAX_CONCURRENT_DOWNLOADS, (file) => this.ensureCached(file));
      return await callback(files.map((file) => this.getLocalPath(file)));
    } finally {
      this.readerCount--;
    }
  }

  /** Moves a newly written local file into the cache, which avoids downloading it later. */
  async addFile(writtenPath: string, file: CacheableFile): Promise<void> {
    const localPath = this.getLocalPath(file);
    await mkdir(dirname(localPath), { recursive: true });
    await rename(writtenPath, localPath);
    this.localPaths.set(file.path, localPath);
  }

  /** Deletes each cached file for which `shouldRetain` is false. Does nothing while a `withFiles` call is running. */
  evictUnless(shouldRetain: (path: string) => boolean): void {
    if (this.readerCount > 0) return;
    for (const [path, localPath] of this.localPaths) {
      if (shouldRetain(path)) continue;
      rmSync(localPath, { force: true });
      this.localPaths.delete(path);
    }
  }

  private async ensureCached(file: CacheableFile): Promise<void> {
    const { path, size, sourcePath = resolveDataFilePath(TABLE_ROOT, path) } = file;
    if (existsSync(this.getLocalPath(file))) return;
    const downloadFile = async (): Promise<void> => {
      await using downloadDirectory = await createScratchDirectory(this.tempDirectory);
      const downloadPath = join(downloadDirectory.path, 'copy');
      await writeFile(downloadPath, this.hdfs.read(sourcePath, 0, size));
      await this.addFile(downloadPath, file);
    };
    await this.downloads.getOrInsertComputed(path, () => downloadFile().finally(() => this.downloads.delete(path)));
  }

  /** DuckDB reads partition values from directory names, and the HDFS path that another engine chose may lack them. */
  private getLocalPath({ path, partitionValues }: CacheableFile): string {
    const directories = partitionValues
      ? PARTITION_COLUMNS.map((column) => `${column}=${encodeURIComponent(partitionValues[column] ?? 'NULL')}`)
      : [];
    return join(this.cacheDirectory, ...directories, `${hash('sha1', path)}.parquet`);
  }
}
