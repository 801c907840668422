import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { AddFile } from '../../../lib/delta/actions';
import { type DuckDBConnection, queryRows } from '../../../lib/db/duckdb';
import { resolveDataFilePath } from '../../../lib/delta/table-definition';
import type { DataFileCache } from '../../../lib/lake/data-file-cache';
import {
  type Partition,
  PARTITION_COLUMNS,
  getPartitionDirectory,
  TABLE_ROOT,
  TEXT_BYTES_TAG,
} from '../../../lib/lake/schema';
import { forEachConcurrently } from '../../../lib/support/async';
import { exportPartitions, findExportedFile } from './partition-export';

const MAX_CONCURRENT_UPLOADS = 8;

interface PartitionSummary extends Partition {
  readonly stats: string;
  readonly textBytes: string;
}

/** The expression is NULL if the file has a date in year 1 or 9999, because readers may fail to parse such a bound. */
const createTimeBoundSql = (epochMicrosSql: string): string =>
  `CASE WHEN min(year(orderDate)) > 1 AND max(year(orderDate)) < 9999 THEN strftime(make_timestamp(${epochMicrosSql}), '%Y-%m-%dT%H:%M:%S.%gZ') END`;

/** Delta's statistics have millisecond precision, so the time bounds are widened by 999 µs before truncation. */
const STATS_SQL = `json_merge_patch('{}', to_json({
  numRecords: count(*),
  minValues: {
    stateId: min(stateId), outletId: min(outletId), orderDate: min(orderDate),
    orderTime: ${createTimeBoundSql('epoch_us(min(orderTime)) - 999')}
  },
  maxValues: {
    stateId: max(stateId), outletId: max(outletId), orderDate: max(orderDate),
    orderTime: ${createTimeBoundSql('epoch_us(max(orderTime)) + 999')}
  },
  nullCount: {stateId: 0, outletId: 0, orderDate: 0, orderTime: 0}
}))::varchar`;

const TEXT_BYTES_SQL = `coalesce(sum(
  coalesce(strlen(orderId), 0) + coalesce(strlen(extra), 0)
    + list_sum(list_transform(products, lambda p: strlen(p.name) + coalesce(strlen(p.extra), 0)))
), 0)::varchar`;

export interface DataFileContext {
  readonly db: DuckDBConnection;
  readonly tempDirectory: string;
  readonly hdfs: HdfsClient;
  readonly fileCache: DataFileCache;
}

/**
 * Writes one sorted Parquet file per partition to HDFS. The files become part of the table when they are committed.
 * @param tableName The DuckDB table that has the rows.
 */
export async function writeDataFiles(
  { db, tempDirectory, hdfs, fileCache }: DataFileContext,
  tableName: string,
  dataChange: boolean,
): Promise<AddFile[]> {
  const summaries = await queryRows<PartitionSummary>(
    db,
    `SELECT ${PARTITION_COLUMNS.join()}, ${STATS_SQL} AS stats, ${TEXT_BYTES_SQL} AS textBytes FROM ${tableName} GROUP BY ALL`,
  );
  const outputDirectory = join(tempDirectory, 'output');
  await exportPartitions(db, tableName, outputDirectory);

  const files: AddFile[] = [];
  await forEachConcurrently(summaries, MAX_CONCURRENT_UPLOADS, async ({ stats, textBytes, ...partitionValues }) => {
    const localPath = await findExportedFile(outputDirectory, partitionValues);
    const path = `${getPartitionDirectory(partitionValues)}/part-${randomUUID()}.zstd.parquet`;
    const bytes = await readFile(localPath);
    await hdfs.createUnique(resolveDataFilePath(TABLE_ROOT, path), bytes);
    const tags = { [TEXT_BYTES_TAG]: textBytes };
    const file = { path, partitionValues, size: bytes.length, modificationTime: Date.now(), dataChange, stats, tags };
    await fileCache.addFile(localPath, file);
    files.push(file);
  });
  return files;
}
