import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exportPartitions, findExportedFile } from '../../../../../apps/lake/parquet/partition-export';
import { queryRows, withDuckDb } from '../../../../../lib/db/duckdb';
import { createScanSql } from '../../../../../lib/lake/views';
import { createScratchDirectory } from '../../../../../lib/support/scratch';

test('small and large partitions are each written as one sorted file, with the same columns', async () => {
  const rowCounts = [1, 500, 501, 3];
  const directory = await createScratchDirectory(tmpdir());
  const outputDirectory = join(directory.path, 'output');
  await withDuckDb({ memoryMb: 256 }, async (db) => {
    await db.run(`CREATE TABLE batch AS FROM ${createScanSql([])}`);
    for (const [index, rowCount] of rowCounts.entries()) {
      await db.run(`
        INSERT INTO batch (regionId, businessId, orderMonth, stateId)
        SELECT '091', '0${index}', '2026-06', hash(range)::varchar FROM range(${rowCount})`);
    }
    await exportPartitions(db, 'batch', outputDirectory);

    const columnLists = new Set();
    for (const [index, rowCount] of rowCounts.entries()) {
      const partition = { regionId: '091', businessId: `0${index}`, orderMonth: '2026-06' };
      const path = await findExportedFile(outputDirectory, partition);
      const rows = await queryRows<{ stateId: string }>(db, `FROM read_parquet('${path}', hive_partitioning = false)`);
      const stateIds = rows.map(({ stateId }) => stateId);
      expect(stateIds).toHaveLength(rowCount);
      expect(stateIds).toEqual(stateIds.toSorted());
      columnLists.add(Object.keys(rows[0]).join());
    }
    expect(columnLists.size).toBe(1);
  }).finally(() => directory.remove());
});
