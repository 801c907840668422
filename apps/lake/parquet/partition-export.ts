import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type DuckDBConnection, queryRows, quoteLiteral } from '../../../lib/db/duckdb';
import {
  COLUMNS,
  getPartitionDirectory,
  type Partition,
  PARTITION_COLUMNS,
  SORT_COLUMNS,
} from '../../../lib/lake/schema';

/** A partitioned COPY costs less per file than a plain one, and about four times as much per row. */
const MAX_SMALL_ROW_COUNT = 500;
const STORED_COLUMNS = COLUMNS.filter((column) => !(PARTITION_COLUMNS as readonly string[]).includes(column));
const FORMAT_SQL = 'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1';

/** Writes each partition of the DuckDB table `tableName` as one sorted Parquet file, below the local `outputDirectory`. */
export async function exportPartitions(
  db: DuckDBConnection,
  tableName: string,
  outputDirectory: string,
): Promise<void> {
  const largePartitionsSql = `
    SELECT ${PARTITION_COLUMNS.join()} FROM ${tableName} GROUP BY ALL HAVING count(*) > ${MAX_SMALL_ROW_COUNT}`;
  // Each open file has large buffers. Without an intermediate flush, each partition is written once, to one file.
  await db.run(`
    SET partitioned_write_max_open_files = 1;
    SET partitioned_write_flush_threshold = ${Number.MAX_SAFE_INTEGER};
    COPY (SELECT ${COLUMNS.join()} FROM ${tableName} ANTI JOIN (${largePartitionsSql}) USING (${PARTITION_COLUMNS.join()}))
    TO ${quoteLiteral(outputDirectory)}
    (${FORMAT_SQL}, PARTITION_BY (${PARTITION_COLUMNS.join()}), ORDER_BY (${SORT_COLUMNS.join()}))`);

  for (const partition of await queryRows<Partition>(db, largePartitionsSql)) {
    const directory = join(outputDirectory, getPartitionDirectory(partition));
    const conditions = PARTITION_COLUMNS.map((column) => `${column} = ${quoteLiteral(partition[column])}`);
    await mkdir(directory, { recursive: true });
    await db.run(`
      COPY (SELECT ${STORED_COLUMNS.join()} FROM ${tableName} WHERE ${conditions.join(' AND ')} ORDER BY ${SORT_COLUMNS.join()})
      TO ${quoteLiteral(join(directory, 'data.parquet'))} (${FORMAT_SQL})`);
  }
}

/** Returns the path of the file that `exportPartitions` wrote for `partition`. */
export async function findExportedFile(outputDirectory: string, partition: Partition): Promise<string> {
  const directory = join(outputDirectory, getPartitionDirectory(partition));
  const [name, ...otherNames] = await readdir(directory);
  if (name !== undefined && otherNames.length === 0) return join(directory, name);
  throw new Error(`Expected DuckDB to write one file in ${directory}, found [${[name, ...otherNames].join(', ')}]`);
}
