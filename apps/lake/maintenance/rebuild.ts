import type { RebuildResult } from '../../../lib/api/lake';
import { type AddFile, createRemoveAction, getRowCount } from '../../../lib/delta/actions';
import { queryRows } from '../../../lib/db/duckdb';
import { getPartitionDirectory, type Partition, toPartition } from '../../../lib/lake/schema';
import { createScanSql } from '../../../lib/lake/views';
import { Problem } from '../../../lib/http/problem';
import { sumBy } from '../../../lib/support/collections';
import { listDayFiles } from '../ingest/pending-ranges';
import { OFFSET_RETENTION_MS } from '../ingest/offset-expiry';
import {
  createDeletionActions,
  createOffsetActions,
  getPartition,
  listSources,
  type SourceFile,
} from '../ingest/source-offsets';
import { assertProgress, type ByteRange } from '../parquet/staging';
import { isAppendOnly } from '../../../lib/delta/table-properties';
import type { ReadSnapshot, TableWriter } from '../../../lib/delta/table-writer';
import type { DataFileFactory } from '../parquet/data-file-factory';
import type { DataFileContext } from '../parquet/data-file-writer';

export interface RebuildOptions {
  /** Whether the rebuild may drop rows that are no longer in any day file. */
  readonly mayShrink: boolean;
  readonly businessId: string | undefined;
  readonly month: string | undefined;
}

/** Replaces the selected partitions with the current contents of their day files, atomically in one commit. */
export async function rebuildTable(
  readSnapshot: ReadSnapshot,
  fileFactory: DataFileFactory,
  writer: TableWriter,
  options: RebuildOptions,
): Promise<RebuildResult> {
  if (isAppendOnly(readSnapshot.table.metadata?.configuration ?? {})) {
    throw new Problem(
      422,
      'A rebuild replaces rows, which the table property delta.appendOnly=true forbids. Unset it first.',
    );
  }
  const isPartitionSelected = ({ businessId, orderMonth }: Partition): boolean =>
    businessId === (options.businessId ?? businessId) && orderMonth === (options.month ?? orderMonth);
  const isSourceSelected = (source: SourceFile): boolean => isPartitionSelected(getPartition(source));
  await readSnapshot.table.loadAllPartitions();
  const oldFiles = [...readSnapshot.table.files.values()].filter((file) =>
    isPartitionSelected(toPartition(file.partitionValues)),
  );

  const offsetActions = [...listSources(readSnapshot.table)].filter(isSourceSelected).flatMap(createDeletionActions);

  const newFiles: AddFile[] = [];
  const dayFiles = (await listDayFiles(fileFactory.hdfs)).filter(isSourceSelected);
  const cutoffTime = Date.now() - OFFSET_RETENTION_MS;
  const activeFileIds = new Set(
    dayFiles.filter((file) => file.modificationTime > cutoffTime).map(({ fileId }) => fileId),
  );
  let remainingRanges: readonly ByteRange[] = dayFiles.map((source) => ({ ...source, from: 0 }));
  while (remainingRanges.length > 0) {
    const batch = await fileFactory.convertRanges(remainingRanges);
    assertProgress(batch);
    newFiles.push(...batch.files);
    offsetActions.push(...batch.ranges.filter(({ fileId }) => activeFileIds.has(fileId)).flatMap(createOffsetActions));
    remainingRanges = batch.remainingRanges;
  }
  if (!options.mayShrink) await assertNoRowLoss(fileFactory, oldFiles, newFiles);

  await writer.commit(readSnapshot, 'WRITE', [
    ...oldFiles.map((file) => createRemoveAction(file, true, Date.now())),
    ...newFiles.map((add) => ({ add })),
    ...offsetActions,
  ]);
  return { rowsBefore: sumBy(oldFiles, getRowCount), rows: sumBy(newFiles, getRowCount) };
}

const groupByPartition = (files: readonly AddFile[]): Map<string, AddFile[]> =>
  Map.groupBy(files, ({ partitionValues }) => getPartitionDirectory(partitionValues));

/** Compares by `eventId` instead of row count, because new orders could mask the dropped ones. */
async function assertNoRowLoss(
  fileFactory: DataFileFactory,
  oldFiles: readonly AddFile[],
  newFiles: readonly AddFile[],
): Promise<void> {
  const newFilesByPartition = groupByPartition(newFiles);
  const affectedPartitions: string[] = [];
  let droppedRowCount = 0;
  await fileFactory.withSession(async (context) => {
    for (const [directory, files] of groupByPartition(oldFiles)) {
      const rowCount = await countDroppedRows(context, files, newFilesByPartition.get(directory) ?? []);
      if (rowCount > 0) affectedPartitions.push(directory);
      droppedRowCount += rowCount;
    }
  });

  const [firstPartition, ...otherPartitions] = affectedPartitions;
  if (firstPartition === undefined) return;
  const suffix = otherPartitions.length > 0 ? ` and ${otherPartitions.length} more partitions` : '';
  throw new Problem(
    409,
    `A rebuild drops ${droppedRowCount} rows that are no longer in any day file, in ${firstPartition}${suffix}.`,
  );
}

function countDroppedRows(
  { db, fileCache }: DataFileContext,
  oldFiles: readonly AddFile[],
  newFiles: readonly AddFile[],
): Promise<number> {
  return fileCache.withFiles([...oldFiles, ...newFiles], async (localPaths) => {
    const oldRowsSql = createScanSql(localPaths.slice(0, oldFiles.length));
    const newRowsSql = createScanSql(localPaths.slice(oldFiles.length));
    const [result] = await queryRows<{ rowCount: number }>(
      db,
      `SELECT count(*)::int AS rowCount FROM ${oldRowsSql} ANTI JOIN ${newRowsSql} USING (eventId)`,
    );
    return result?.rowCount ?? 0;
  });
}
