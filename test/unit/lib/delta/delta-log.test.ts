import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Action, PROTOCOL } from '../../../../lib/delta/actions';
import { ALL_ACTION_KINDS, writeCheckpoint } from '../../../../lib/delta/checkpoint';
import { DeltaLog, type DeltaLogOptions } from '../../../../lib/delta/delta-log';
import { getCheckpointPath, getCommitPath, getLogDirectory } from '../../../../lib/delta/log-files';
import { createStructType, type TableDefinition } from '../../../../lib/delta/table-definition';
import { HdfsError } from '../../../../lib/hdfs/errors';
import { LogHdfs } from '../../fixtures/log-hdfs';

const TABLE_PATH = '/tables/events';
const DEFINITION: TableDefinition = {
  path: TABLE_PATH,
  schema: createStructType({ id: 'string', day: 'string' }),
  partitionColumns: ['day'],
  recreateAdvice: 'recreate the table',
};
const CORRUPT_PARQUET = 'PAR1 corrupt PAR1';

let hdfs: LogHdfs;
let testDirectory: string;
let tempDirectory: string;

beforeEach(async () => {
  hdfs = new LogHdfs();
  testDirectory = await mkdtemp(join(tmpdir(), 'delta-log-'));
  tempDirectory = join(testDirectory, 'temp');
});

afterEach(() => rm(testDirectory, { recursive: true }));

const createLog = (overrides: Partial<DeltaLogOptions> = {}) =>
  new DeltaLog({
    hdfs: hdfs.asHdfs,
    definition: DEFINITION,
    tempDirectory,
    actionKinds: ALL_ACTION_KINDS,
    ...overrides,
  });

const createAddAction = (path: string): Action => ({
  add: { path, partitionValues: { day: '1' }, size: 1, modificationTime: 0, dataChange: true },
});

/** In these tests, version 0 sets the protocol, and each version N adds the data file `file-N`. */
const createActions = (version: number): Action[] => [
  ...(version === 0 ? [{ protocol: PROTOCOL }] : []),
  createAddAction(`file-${version}`),
];

const listVersions = (lastVersion: number) => Array.from({ length: lastVersion + 1 }, (_, version) => version);

function putCommit(version: number, actions = createActions(version)) {
  hdfs.writeFile(getCommitPath(TABLE_PATH, version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
}

function putCommits(...versions: number[]) {
  for (const version of versions) putCommit(version);
}

const encodeCheckpoint = async (actions: Action[]) => readFile(await writeCheckpoint(actions, testDirectory));

async function putCheckpoint(version: number) {
  const bytes = await encodeCheckpoint(listVersions(version).flatMap(createActions));
  hdfs.writeFile(getCheckpointPath(TABLE_PATH, version), bytes);
}

async function expectVersion(log: DeltaLog, expectedVersion: number) {
  const { version, files } = await log.refresh();
  expect(version).toBe(expectedVersion);
  expect([...files.keys()]).toEqual(listVersions(expectedVersion).map((version) => `file-${version}`));
}

const listCorruptVersions = (log: DeltaLog) => log.corruptCheckpoints.map(({ version }) => version);

const formatMissingCommitError = (version: number) =>
  `${getCommitPath(TABLE_PATH, version)} is missing. Restore it, or recreate the table`;

describe('a valid log', () => {
  test('a table that does not exist has version -1, until it is created', async () => {
    const log = createLog();
    await expectVersion(log, -1);
    expect(await log.readCommit(0)).toBeUndefined();
    putCommits(0);
    await expectVersion(log, 0);
  });

  test('a refresh applies only the new commits, to the same snapshot', async () => {
    putCommits(0, 1);
    const log = createLog();
    const snapshot = await log.refresh();
    hdfs.readErrors.set(getCommitPath(TABLE_PATH, 1), new HdfsError('commit 1 was read twice'));
    putCommits(2);
    expect(await log.refresh()).toBe(snapshot);
    await expectVersion(log, 2);
  });

  test('a commit may have blank lines, and lack the final newline', async () => {
    const lines = createActions(0).map((action) => JSON.stringify(action));
    hdfs.writeFile(getCommitPath(TABLE_PATH, 0), lines.join('\n \n'));
    await expectVersion(createLog(), 0);
  });

  test('a checkpoint replaces the commits before it, and is loaded only once', async () => {
    await putCheckpoint(2);
    putCommits(2);
    const log = createLog();
    const snapshot = await log.refresh();
    putCommits(3);
    expect(await log.refresh()).toBe(snapshot);
    await expectVersion(log, 3);
  });

  test('actions outside actionKinds are not retained, but removals still apply', async () => {
    putCommits(0);
    putCommit(1, [{ remove: { path: 'file-0', dataChange: true } }, { txn: { appId: 'app', version: 7 } }]);
    const partial = await createLog({ actionKinds: ['protocol', 'add'] }).refresh();
    expect([partial.files.size, partial.tombstones.size, partial.transactions.size]).toEqual([0, 0, 0]);
    const complete = await createLog().refresh();
    expect([complete.files.size, complete.tombstones.size, complete.transactions.size]).toEqual([0, 1, 1]);
  });
});

describe('an unreadable commit', () => {
  test.each([
    ['is empty', '', 'it is empty'],
    ['has only whitespace', ' \n\n', 'it is empty'],
    ['is truncated', `${JSON.stringify(createAddAction('partial'))}\n{"add":{"pa`, 'JSON'],
  ])('a commit that %s is reported by path, and none of it is applied', async (_, contents, expectedCause) => {
    const path = getCommitPath(TABLE_PATH, 1);
    putCommits(0, 2);
    hdfs.writeFile(path, contents);
    const log = createLog();
    const error = await log.refresh().catch((error) => error);
    expect(error.cause.message).toContain(expectedCause);
    expect(error.message).toBe(`${path} is corrupt (${error.cause.message}). Restore it, or recreate the table`);

    putCommits(1);
    await expectVersion(log, 2);
  });

  test('an HDFS error is not reported as corruption, and the next refresh resumes', async () => {
    const error = new HdfsError('the DataNode is unavailable');
    putCommits(0, 1, 2);
    hdfs.readErrors.set(getCommitPath(TABLE_PATH, 1), error);
    const log = createLog();
    await expect(log.refresh()).rejects.toBe(error);

    hdfs.readErrors.clear();
    await expectVersion(log, 2);
  });

  test.each(['listDirectory', 'getFileStatus'] as const)(
    'an HDFS error from %s is not treated as an empty table',
    async (method) => {
      const error = new HdfsError('the NameNode is unavailable');
      putCommits(0);
      jest.spyOn(hdfs, method).mockRejectedValueOnce(error);
      const log = createLog();
      await expect(log.refresh()).rejects.toBe(error);
      await expectVersion(log, 0);
    },
  );
});

describe('a missing commit', () => {
  test.each([
    { versions: [1, 2], missingVersion: 0 },
    { versions: [0, 2], missingVersion: 1 },
    { versions: [0, 1, 3, 5], missingVersion: 2 },
  ])('a log with versions $versions reports version $missingVersion', async ({ versions, missingVersion }) => {
    putCommits(...versions);
    await expect(createLog().refresh()).rejects.toThrow(new Error(formatMissingCommitError(missingVersion)));
  });

  test('a gap after the checkpoint is reported until the commit is restored', async () => {
    await putCheckpoint(2);
    putCommits(2, 4);
    const log = createLog();
    await expect(log.refresh()).rejects.toThrow(formatMissingCommitError(3));
    await expect(log.refresh()).rejects.toThrow(formatMissingCommitError(3));

    putCommits(3);
    await expectVersion(log, 4);
  });
});

describe('a corrupt checkpoint', () => {
  test.each([
    ['is empty', async () => '', /too small/],
    ['is not Parquet', async () => CORRUPT_PARQUET, /parquet/i],
    ['has no protocol action', () => encodeCheckpoint([createAddAction('partial')]), /^it has no protocol action$/],
  ])('a checkpoint that %s is skipped for an older one', async (_, createContents, expectedCause) => {
    await putCheckpoint(1);
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 3), await createContents());
    putCommits(2, 3, 4);
    const log = createLog();
    await expectVersion(log, 4);
    expect(log.corruptCheckpoints).toMatchObject([{ version: 3, cause: expect.stringMatching(expectedCause) }]);
    expect(await readdir(tempDirectory)).toEqual([]);
  });

  test('without an older checkpoint, the log is replayed from version 0', async () => {
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 1), CORRUPT_PARQUET);
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 2), CORRUPT_PARQUET);
    putCommits(0, 1, 2);
    const log = createLog();
    await expectVersion(log, 2);
    expect(listCorruptVersions(log)).toEqual([2, 1]);
  });

  test('if the earlier commits have expired, the error names the checkpoint and the first missing commit', async () => {
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 2), await encodeCheckpoint([createAddAction('partial')]));
    putCommits(2, 3);
    await expect(createLog().refresh()).rejects.toThrow(
      new Error(
        `The checkpoint of version 2 is unreadable (it has no protocol action). ${formatMissingCommitError(0)}`,
      ),
    );
  });

  test('the table does not revert to an older version if only the newest checkpoint has the later ones', async () => {
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 1), CORRUPT_PARQUET);
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 3), CORRUPT_PARQUET);
    putCommits(0, 1);
    await expect(createLog().refresh()).rejects.toThrow(formatMissingCommitError(2));
  });

  test('a multi-part checkpoint is skipped entirely if one part is corrupt', async () => {
    const getPartPath = (part: number) =>
      `${getLogDirectory(TABLE_PATH)}/00000000000000000001.checkpoint.000000000${part}.0000000002.parquet`;
    hdfs.writeFile(getPartPath(1), await encodeCheckpoint([{ protocol: PROTOCOL }, createAddAction('partial')]));
    hdfs.writeFile(getPartPath(2), CORRUPT_PARQUET);
    putCommits(0, 1);
    const log = createLog();
    await expectVersion(log, 1);
    expect(log.corruptCheckpoints).toMatchObject([{ version: 1, parts: { length: 2 } }]);
  });
});

// The builder deletes corrupt checkpoints, so a valid checkpoint must never be reported as one.
describe.each([
  ['an HDFS error', new HdfsError('the DataNode is unavailable')],
  ['an out-of-memory error', new Error('Out of Memory Error: failed to allocate data')],
  ['a system call error', Object.assign(new Error('ENOSPC: no space left on device'), { syscall: 'write' })],
])('%s while a checkpoint is read', (_, error) => {
  beforeEach(async () => {
    await putCheckpoint(2);
    hdfs.readErrors.set(getCheckpointPath(TABLE_PATH, 2), error);
  });

  test('causes a fallback to the commits, and does not mark the checkpoint as corrupt', async () => {
    putCommits(0, 1, 2, 3);
    const log = createLog();
    await expectVersion(log, 3);
    expect(listCorruptVersions(log)).toEqual([]);
  });

  test('is thrown unchanged if the earlier commits have expired, and the next refresh retries', async () => {
    putCommits(2, 3);
    const log = createLog();
    await expect(log.refresh()).rejects.toBe(error);

    hdfs.readErrors.clear();
    await expectVersion(log, 3);
  });
});

test('an unusable tempDirectory is reported as a system call error, not as a missing commit', async () => {
  await putCheckpoint(2);
  putCommits(2);
  await writeFile(tempDirectory, '');
  await expect(createLog().refresh()).rejects.toThrow('EEXIST');
});

describe('the protocol version', () => {
  const NEWER_READER = { protocol: { minReaderVersion: 3, minWriterVersion: 7 } };
  const EXPECTED_ERROR = `minReaderVersion of ${TABLE_PATH} to 3; expected at most 1`;

  test('an unsupported reader version fails every refresh, until it is reverted', async () => {
    putCommits(0);
    const log = createLog();
    await expectVersion(log, 0);
    putCommit(1, [NEWER_READER, ...createActions(1)]);
    await expect(log.refresh()).rejects.toThrow(EXPECTED_ERROR);
    await expect(log.refresh()).rejects.toThrow(EXPECTED_ERROR);

    putCommit(2, [{ protocol: PROTOCOL }, ...createActions(2)]);
    await expectVersion(log, 2);
  });

  test('an unsupported reader version is also detected in a checkpoint', async () => {
    hdfs.writeFile(getCheckpointPath(TABLE_PATH, 2), await encodeCheckpoint([NEWER_READER]));
    await expect(createLog().refresh()).rejects.toThrow(EXPECTED_ERROR);
  });

  test('a newer writer version does not prevent reading', async () => {
    putCommit(0, [{ protocol: { minReaderVersion: 1, minWriterVersion: 7 } }, createAddAction('file-0')]);
    await expectVersion(createLog(), 0);
  });
});

describe('a log that changes between refreshes', () => {
  let log: DeltaLog;

  beforeEach(async () => {
    putCommits(0, 1);
    log = createLog();
    await expectVersion(log, 1);
    hdfs.files.clear();
  });

  test('a deleted table has version -1', () => expectVersion(log, -1));

  test.each([0, 1, 2])('a table that is recreated up to version %i has none of the old files', async (lastVersion) => {
    putCommit(0, [{ protocol: PROTOCOL }, createAddAction('recreated')]);
    for (let version = 1; version <= lastVersion; version++) putCommit(version, [{ commitInfo: {} }]);
    const { version, files } = await log.refresh();
    expect(version).toBe(lastVersion);
    expect([...files.keys()]).toEqual(['recreated']);
  });

  test('a reader whose last commit has expired continues from the newest checkpoint', async () => {
    await putCheckpoint(3);
    putCommits(3, 4);
    await expectVersion(log, 4);
  });
});
