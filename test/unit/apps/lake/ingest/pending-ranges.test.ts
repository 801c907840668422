import { PendingRanges } from '../../../../../apps/lake/ingest/pending-ranges';
import { createJournalTimeAction, createOffsetActions } from '../../../../../apps/lake/ingest/source-offsets';
import { Snapshot } from '../../../../../lib/delta/snapshot';
import { getDayFilePath } from '../../../../../lib/order/paths';
import { DAY_MS, MIB } from '../../../../../lib/support/units';
import { MemoryHdfs } from '../../../fixtures/memory-hdfs';

const createSource = (businessId: string, fileId: number) => ({
  path: getDayFilePath({ regionId: '091', businessId, stateId: String(fileId).padStart(6, '0') }, '2026-06-11'),
  fileId,
  length: 10,
});

async function openPendingRanges(table: Snapshot, dayFiles: object[], openFiles: object[] = []) {
  const hdfs = Object.assign(new MemoryHdfs(), { listFilesRecursively: () => dayFiles, listLeases: () => openFiles });
  const pendingRanges = await PendingRanges.open(hdfs.asHdfs, table);
  await pendingRanges.poll();
  return pendingRanges;
}

test('a backlog is read in limited batches without a delay, and other businesses join the batch when they are due', async () => {
  const importedFiles = Array.from({ length: 2000 }, (_, fileId) => createSource('000000001', fileId));
  const dayFiles = [...importedFiles, createSource('000000002', 2000)];
  const pendingRanges = await openPendingRanges(
    new Snapshot(),
    dayFiles.map((file) => ({ ...file, modificationTime: 1 })),
  );
  expect(pendingRanges.planBatch(96 * MIB, false).ranges).toEqual([]);

  const plan = pendingRanges.planBatch(96 * MIB, true);
  expect([plan.ranges.length, plan.ranges[0].fileId]).toEqual([501, 2000]);
  const result = { ranges: [], remainingRanges: [] };
  expect(pendingRanges.createJournalActions(plan, result)).toEqual([]);
  pendingRanges.completeBatch(plan, result);
  expect(pendingRanges.planBatch(96 * MIB, false).ranges.map(({ path }) => path)).toEqual(
    importedFiles.slice(500, 1000).map(({ path }) => path),
  );
});

test('after the journal has expired, only changed files are read, including one that a crashed ingestor left open', async () => {
  const stopTime = Date.now() - 10 * DAY_MS;
  const [expired, incomplete, modified, open] = [1, 2, 3, 4].map((fileId) => ({
    ...createSource('000000001', fileId),
    modificationTime: stopTime - 5 * DAY_MS,
  }));
  modified.modificationTime = stopTime + 1;
  const table = new Snapshot();
  const offsetActions = createOffsetActions({ ...incomplete, length: 5, lastLine: { byteLength: 5, checksum: 1 } });
  for (const action of [createJournalTimeAction(stopTime), ...offsetActions]) table.apply(action);
  const pendingRanges = await openPendingRanges(table, [expired, incomplete, modified, open], [open]);
  expect(pendingRanges.planBatch(MIB, true).ranges).toMatchObject([
    { path: incomplete.path, from: 5 },
    { path: modified.path, from: 0 },
    { path: open.path, from: 0 },
  ]);
});

test('a file whose offset has no fingerprint is read from its start to its current length', async () => {
  const truncated = { ...createSource('000000001', 1), modificationTime: Date.now() };
  const table = new Snapshot();
  table.apply({ txn: { appId: `olh:${truncated.path}#${truncated.fileId}`, version: 500 } });
  const pendingRanges = await openPendingRanges(table, [truncated]);
  expect(pendingRanges.planBatch(MIB, true).ranges).toMatchObject([{ from: 0, length: truncated.length }]);
});
