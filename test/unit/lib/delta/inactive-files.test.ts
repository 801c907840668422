import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Action, createTransactionAction, DELETED_VERSION } from '../../../../lib/delta/actions';
import { ALL_ACTION_KINDS } from '../../../../lib/delta/checkpoint';
import { DeltaLog } from '../../../../lib/delta/delta-log';
import type { Snapshot } from '../../../../lib/delta/snapshot';
import { createStructType, type TableDefinition } from '../../../../lib/delta/table-definition';
import { TableWriter, toReadSnapshot } from '../../../../lib/delta/table-writer';
import { listReferencedPaths } from '../../../../lib/delta/vacuum';
import { LogHdfs } from '../../fixtures/log-hdfs';

const ACTIVE_PERIOD_MS = 100;
const NEWEST_TIME = 1000;
const DEFINITION: TableDefinition = {
  path: '/tables/events',
  schema: createStructType({ id: 'string', day: 'string' }),
  partitionColumns: ['day'],
  recreateAdvice: 'recreate the table',
};

let hdfs: LogHdfs;
let tempDirectory: string;

/** The first character of `path` is the file's partition. Each file has 10 rows. */
const createAddAction = (path: string, modificationTime = 0): Action => ({
  add: {
    path,
    partitionValues: { day: path[0] },
    size: 1,
    modificationTime,
    dataChange: false,
    stats: '{"numRecords":10}',
    tags: { path },
  },
});

async function openTable(activePeriodMs?: number) {
  const options = { hdfs: hdfs.asHdfs, definition: DEFINITION, tempDirectory };
  const deltaLog = new DeltaLog({ ...options, actionKinds: ALL_ACTION_KINDS, activePeriodMs });
  const writer = new TableWriter({ ...options, deltaLog, retentionMs: 1000, engineInfo: 'test', versionAppId: 'test' });
  const table = await deltaLog.refresh();
  const commit = async (actions: Action[]) => writer.commit(toReadSnapshot(await deltaLog.refresh()), 'WRITE', actions);
  return { table, deltaLog, commit, writeCheckpoint: async () => writer.writeCheckpoint(await deltaLog.refresh()) };
}

const listLoadedPaths = ({ files }: Snapshot) => [...files.keys()].sort();

beforeEach(async () => {
  hdfs = new LogHdfs();
  tempDirectory = await mkdtemp(join(tmpdir(), 'inactive-files-'));
  const { commit, writeCheckpoint } = await openTable();
  const oldActions = ['a1', 'a2', 'b1', 'b2', "'1", 'z1'].map((path) => createAddAction(path));
  await commit([...oldActions, createAddAction('z2', NEWEST_TIME), createTransactionAction('app', 1)]);
  await writeCheckpoint();
});

afterEach(() => rm(tempDirectory, { recursive: true }));

test('only the partitions with a recent file are loaded, and the others are counted and referenced', async () => {
  const { table } = await openTable(ACTIVE_PERIOD_MS);
  expect(listLoadedPaths(table)).toEqual(['z1', 'z2']);
  expect(table.inactiveFiles).toMatchObject({ fileCount: 5, rowCount: 50 });
  expect((await listReferencedPaths(table)).sort()).toEqual(["'1", 'a1', 'a2', 'b1', 'b2', 'z1', 'z2']);

  await table.loadPartitions([{ day: "'" }, { day: 'new' }]);
  expect(listLoadedPaths(table)).toEqual(["'1", 'z1', 'z2']);
  await table.loadAllPartitions();
  expect(table.files).toEqual((await openTable()).table.files);
});

test("another writer's changes to inactive partitions are applied, and preserved by the next checkpoint", async () => {
  const { table, deltaLog, writeCheckpoint } = await openTable(ACTIVE_PERIOD_MS);
  const otherWriter = await openTable();
  await otherWriter.commit([{ remove: { path: 'a1', dataChange: true } }, createAddAction('b3', NEWEST_TIME)]);
  await deltaLog.refresh();
  expect(listLoadedPaths(table)).toEqual(['a2', 'b1', 'b2', 'b3', 'z1', 'z2']);

  await writeCheckpoint();
  expect(listLoadedPaths(table)).toEqual(['b1', 'b2', 'b3', 'z1', 'z2']);
  expect(table.inactiveFiles).toMatchObject({ fileCount: 2, rowCount: 20 });
  expect((await openTable()).table.files).toEqual(otherWriter.table.files);
});

test('a deleted txn is dropped by every reader, and omitted from the next checkpoint', async () => {
  const reader = await openTable();
  expect(reader.table.transactions.get('app')).toEqual({ appId: 'app', version: 1, lastUpdated: expect.any(Number) });
  const { commit, writeCheckpoint } = await openTable(ACTIVE_PERIOD_MS);
  await commit([createTransactionAction('app', DELETED_VERSION)]);
  await writeCheckpoint();
  expect([...(await reader.deltaLog.refresh()).transactions.keys()]).toEqual(['test']);
  expect([...(await openTable()).table.transactions.keys()]).toEqual(['test']);
});
