import { join } from 'node:path';
import { queryRows } from '../../../lib/db/duckdb';
import type { AddFile, PartitionValues } from '../../../lib/delta/actions';
import { COLUMNS, PARTITION_COLUMNS } from '../../../lib/lake/schema';
import { createRowsSql } from '../../../lib/lake/row-sql';
import { createScanSql } from '../../../lib/lake/views';
import type { DataFileFactory } from '../parquet/data-file-factory';
import { assertProgress, type ByteRange, stageRanges } from '../parquet/staging';

const DIGEST_COLUMNS_SQL = `
  eventId, hash(${COLUMNS.join()}) AS rowHash, struct_pack(${PARTITION_COLUMNS.join()}) AS partitionValues`;

const COMPARISON_SQL = `
  SELECT type, partitionValues, count(*)::int AS rowCount, min(eventId) AS eventId FROM (
    SELECT 'tableRows' AS type, partitionValues, eventId FROM actual
    UNION ALL SELECT 'doubled', partitionValues, eventId FROM actual GROUP BY partitionValues, eventId HAVING count(*) > 1
    UNION ALL SELECT DISTINCT 'missing', partitionValues, eventId FROM expected ANTI JOIN actual USING (eventId)
    UNION ALL SELECT 'altered', partitionValues, eventId
      FROM actual SEMI JOIN expected USING (eventId) ANTI JOIN expected USING (eventId, rowHash)
  ) GROUP BY type, partitionValues`;

/** The number of rows of one partition, or of its rows with one type of violation. */
export interface RowCount {
  readonly type: 'tableRows' | 'doubled' | 'missing' | 'altered';
  readonly partitionValues: PartitionValues;
  readonly rowCount: number;
  /** One of the counted orders. */
  readonly eventId: string;
}

/**
 * Compares every column of the rows in `dataFiles` with the lines in `ranges`.
 * @param onRead Receives the number of day files in each batch that has been read.
 */
export function compareRows(
  fileFactory: DataFileFactory,
  dataFiles: readonly AddFile[],
  ranges: readonly ByteRange[],
  onRead: (fileCount: number) => void,
): Promise<RowCount[]> {
  return fileFactory.withSession(async ({ db, tempDirectory, hdfs, fileCache }) => {
    await fileCache.withFiles(dataFiles, (localPaths) =>
      db.run(`CREATE TABLE actual AS SELECT ${DIGEST_COLUMNS_SQL} FROM ${createScanSql(localPaths)}`),
    );
    await db.run('CREATE TABLE expected AS FROM actual LIMIT 0');
    let remainingRanges = ranges;
    while (remainingRanges.length > 0) {
      remainingRanges = await fileFactory.batchLimit.run(async (maxBytes) => {
        const batch = await stageRanges(hdfs, remainingRanges, maxBytes, join(tempDirectory, 'lines.ndjson'));
        assertProgress(batch);
        await db.run(
          `INSERT INTO expected SELECT ${DIGEST_COLUMNS_SQL} FROM (${createRowsSql(batch.localPath)}) WHERE isValid`,
        );
        onRead(batch.ranges.length);
        return batch.remainingRanges;
      });
    }
    return queryRows<RowCount>(db, COMPARISON_SQL);
  });
}
