import { type DuckDBConnection, queryRows } from '../../../lib/db/duckdb';
import type { AddFile } from '../../../lib/delta/actions';
import type { Snapshot } from '../../../lib/delta/snapshot';
import type { DataFileCache } from '../../../lib/lake/data-file-cache';
import { getPartitionDirectory } from '../../../lib/lake/schema';
import { createScanSql } from '../../../lib/lake/views';
import { type DayFileIds, getDayFileDate, getDayFilePath, parseDayFileIds } from '../../../lib/order/paths';
import { getErrorMessage } from '../../../lib/support/errors';
import type { DataFileContext } from '../parquet/data-file-writer';
import type { ByteRange } from '../parquet/staging';
import { getPartition, getSourcePartitionDirectory, hasMarker } from './source-offsets';

type Bounds = Readonly<Record<string, string | undefined>>;

export interface LoadResult {
  readonly blockedRanges: ReadonlySet<ByteRange>;
  readonly firstError: Error | undefined;
}

/** Returns those of `files` whose statistics allow a row of one of the day files of `ranges`. */
function filterByStats(files: readonly AddFile[], ranges: readonly ByteRange[]): AddFile[] {
  const keys = ranges.map(({ path }) => [parseDayFileIds(path).stateId, getDayFileDate(path)] as const);
  return files.filter(({ stats }) => {
    const { minValues, maxValues } = JSON.parse(stats ?? '{}') as { minValues?: Bounds; maxValues?: Bounds };
    const isInBounds = (column: string, value: string): boolean =>
      value >= (minValues?.[column] ?? value) && value <= (maxValues?.[column] ?? value);
    return keys.some(([stateId, date]) => isInBounds('stateId', stateId) && isInBounds('orderDate', date));
  });
}

/**
 * Removes the orders that the table already has from one batch. A file that is read from its start can contain such
 * orders only if the table has rows of its state and date: its offset has expired, or it has replaced another file.
 * Its path then gets a marker, so that the file's later ranges are deduplicated too.
 */
export class Deduplicator {
  /** The data files that may contain orders of the batch, by partition directory. */
  private readonly overlappingFiles = new Map<string, AddFile[]>();

  constructor(private readonly table: Snapshot) {}

  /**
   * Downloads the data files that `ranges` must be compared with. A range is blocked if one of its files is unreadable,
   * which must not delay the other ranges.
   * @param db If given, each partition's files are also scanned, which finds those that are not valid Parquet.
   */
  async loadFiles(fileCache: DataFileCache, ranges: readonly ByteRange[], db?: DuckDBConnection): Promise<LoadResult> {
    const candidates = this.filterCandidates(ranges);
    await this.table.loadPartitions(candidates.map(getPartition));
    const rangesByPartition = Map.groupBy(candidates, getSourcePartitionDirectory);
    const tableFiles = rangesByPartition.size > 0 ? this.table.files.values() : [];
    const filesByPartition = Map.groupBy(tableFiles, ({ partitionValues }) => getPartitionDirectory(partitionValues));
    const blockedRanges = new Set<ByteRange>();
    let firstError: Error | undefined;
    for (const [directory, partitionRanges] of rangesByPartition) {
      const files = filterByStats(filesByPartition.get(directory) ?? [], partitionRanges);
      try {
        await fileCache.withFiles(files, async (localPaths) => {
          // Unlike a count or a maximum, a hash can't be computed from a file's footer.
          await db?.run(`SELECT max(hash(eventId, stateId, orderDate)) FROM ${createScanSql(localPaths)}`);
        });
        this.overlappingFiles.set(directory, files);
      } catch (error) {
        firstError ??= new Error(`A data file in ${directory} is unreadable: ${getErrorMessage(error)}`);
        for (const range of partitionRanges) if (filterByStats(files, [range]).length > 0) blockedRanges.add(range);
        // The next attempt downloads the files again, because they may have been restored.
        if (db) fileCache.evictUnless((path) => !files.some((file) => file.path === path));
      }
    }
    return { blockedRanges, firstError };
  }

  /** Deletes the duplicates from the DuckDB table `batch`, which has the rows of `ranges`. Returns the paths to mark. */
  async deleteDuplicates(context: DataFileContext, ranges: readonly ByteRange[]): Promise<string[]> {
    const candidates = this.filterCandidates(ranges);
    const existingPaths = await this.listPathsWithRows(
      context,
      candidates.filter(({ path }) => !hasMarker(this.table, path)),
    );
    const rangesByPath = Map.groupBy(ranges, ({ path }) => path);
    const markedRanges = candidates.filter(
      ({ path }) => hasMarker(this.table, path) || existingPaths.has(path) || rangesByPath.get(path)?.length !== 1,
    );
    if (markedRanges.length === 0) return [];

    await context.fileCache.withFiles(this.getOverlappingFiles(markedRanges), (localPaths) =>
      context.db.run(`
        DELETE FROM batch WHERE eventId IN (SELECT eventId FROM ${createScanSql(localPaths)} SEMI JOIN batch USING (eventId))
          OR rowid NOT IN (SELECT min(rowid) FROM batch GROUP BY eventId)`),
    );
    return markedRanges.map(({ path }) => path);
  }

  private filterCandidates(ranges: readonly ByteRange[]): ByteRange[] {
    return ranges.filter(({ path, from }) => from === 0 || hasMarker(this.table, path));
  }

  private getOverlappingFiles(ranges: readonly ByteRange[]): AddFile[] {
    return [...Map.groupBy(ranges, getSourcePartitionDirectory)].flatMap(([directory, partitionRanges]) =>
      filterByStats(this.overlappingFiles.get(directory) ?? [], partitionRanges),
    );
  }

  /** Returns the day file paths of the rows in the data files that overlap `ranges`. */
  private async listPathsWithRows(
    { db, fileCache }: DataFileContext,
    ranges: readonly ByteRange[],
  ): Promise<Set<string>> {
    const files = this.getOverlappingFiles(ranges);
    if (files.length === 0) return new Set();
    const rows = await fileCache.withFiles(files, (localPaths) =>
      queryRows<DayFileIds & { date: string }>(
        db,
        `SELECT DISTINCT regionId, businessId, stateId, orderDate::varchar AS date FROM ${createScanSql(localPaths)}
         WHERE orderDate IS NOT NULL`,
      ),
    );
    return new Set(rows.map((row) => getDayFilePath(row, row.date)));
  }
}
