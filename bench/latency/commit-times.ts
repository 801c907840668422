import assert from 'node:assert/strict';
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { queryRows, quoteLiteral, withDuckDb } from '../../lib/db/duckdb';
import type { Action, AddFile } from '../../lib/delta/actions';
import { getLogDirectory, isCommit } from '../../lib/delta/log-files';
import { HdfsClient } from '../../lib/hdfs/client';
import { forEachConcurrently } from '../../lib/support/async';
import { parseJsonLines } from '../../lib/support/lines';
import type { TestPipeline } from '../../test/support/test-pipeline';

const TABLE_PATH = '/lake/orders';

/** Lists the data files with which commits added rows, each with the time at which its commit was written. */
async function listAddedFiles(hdfs: HdfsClient) {
  const files: (AddFile & { committedAt: number })[] = [];
  const logDirectory = getLogDirectory(TABLE_PATH);
  for (const { pathSuffix, length, modificationTime } of (await hdfs.listDirectory(logDirectory)).filter(isCommit)) {
    for await (const { add } of parseJsonLines<Action>(hdfs.read(`${logDirectory}/${pathSuffix}`, 0, length))) {
      if (add?.dataChange) files.push({ ...add, committedAt: modificationTime });
    }
  }
  return files;
}

/**
 * Returns the seconds from each order's 202 until the Delta log had it, which is when other engines can read it. Throws
 * unless exactly one commit added each order.
 * @param acceptanceTimes The time of each 202, by `orderId`.
 */
export async function readCommitLatencies(testPipeline: TestPipeline, acceptanceTimes: Map<string, number>) {
  const hdfs = new HdfsClient(testPipeline.addresses.nameNodes, 'hadoop');
  const files = await listAddedFiles(hdfs);
  await using directory = await mkdtempDisposable(join(testPipeline.dataDirectory, 'data-files-'));
  await forEachConcurrently(files.entries(), 4, ([index, { path, size }]) =>
    writeFile(
      join(directory.path, `${index}.parquet`),
      hdfs.read(`${TABLE_PATH}/${decodeURIComponent(path)}`, 0, size),
    ),
  );
  const rows = await withDuckDb({ memoryMb: 1024 }, (db) =>
    queryRows<{ orderId: string; fileIndex: number }>(
      db,
      `SELECT orderId, parse_filename(filename, true)::int AS fileIndex
       FROM read_parquet(${quoteLiteral(join(directory.path, '*.parquet'))}, filename = true)`,
    ),
  );
  const rowsByOrderId = Map.groupBy(rows, ({ orderId }) => orderId);
  return Array.from(acceptanceTimes, ([orderId, acceptedAt]) => {
    const orderRows = rowsByOrderId.get(orderId) ?? [];
    assert.equal(orderRows.length, 1, `The Delta log added order ${orderId} ${orderRows.length} times`);
    return (files[orderRows[0].fileIndex].committedAt - acceptedAt) / 1000;
  });
}
