import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { OrderStatus } from '../../lib/api/order-status';
import type { HdfsClient } from '../../lib/hdfs/client';
import { quoteLiteral, withDuckDb } from '../../lib/db/duckdb';
import { STATUS_COLUMNS, STATUS_ROOT } from '../../lib/lake/order-status';
import { createScratchDirectory } from '../../lib/support/scratch';
import type { ExportTracker } from './export-tracker';

/** Writes each changed or missing block of statuses to HDFS as Parquet, for SQL queries. */
export async function exportChanges(
  exportTracker: ExportTracker,
  hdfs: HdfsClient,
  regionId: string,
  scratchDirectory: string,
): Promise<void> {
  const directory = `${STATUS_ROOT}/${regionId}`;
  const fileNames = (await hdfs.listDirectory(directory)).map(({ pathSuffix }) => pathSuffix);
  const changedBlocks = await exportTracker.listUnexported(new Set(fileNames));
  if (changedBlocks.length === 0) return;
  for (const name of fileNames) {
    if (name.endsWith('.tmp')) await hdfs.remove(`${directory}/${name}`);
  }
  for (const block of changedBlocks) {
    const parquet = await toParquet(await exportTracker.readRows(block), scratchDirectory);
    await hdfs.writeAtomically(`${directory}/${block.fileName}`, parquet, true);
    await exportTracker.markExported(block);
  }
}

async function toParquet(rows: readonly OrderStatus[], scratchDirectory: string): Promise<Buffer> {
  await using scratch = await createScratchDirectory(scratchDirectory);
  const jsonPath = join(scratch.path, 'rows.json');
  const parquetPath = join(scratch.path, 'rows.parquet');
  await writeFile(jsonPath, JSON.stringify(rows));
  const source = `read_json(${quoteLiteral(jsonPath)}, columns = ${JSON.stringify(STATUS_COLUMNS)}, format = 'array')`;
  await withDuckDb({ memoryMb: 192 }, (db) =>
    db.run(`COPY (FROM ${source}) TO ${quoteLiteral(parquetPath)} (COMPRESSION zstd)`),
  );
  return await readFile(parquetPath);
}
