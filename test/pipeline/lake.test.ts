// These tests run in order, on one table.
import { posix } from 'node:path';
import { CommittedTable } from '../support/committed-table';
import { createOrder, getExpectedDayFilePath } from '../support/orders';
import { Platform } from '../support/platform';
import { createEnvOverride, FAST_LAKE_SETTINGS, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

let testPipeline: TestPipeline;
let platform: Platform;
let table: CommittedTable;
let orderId = 0;
let expectedOrders = [];

beforeAll(async () => {
  testPipeline = await startTestPipeline({ overrideSpec: createEnvOverride(FAST_LAKE_SETTINGS) });
  platform = new Platform(testPipeline.addresses);
  table = new CommittedTable(testPipeline);
});
afterAll(() => testPipeline?.stop());

/** Posts one order, and waits until it is in the table. */
async function commitOrder(overrides = {}) {
  orderId++;
  const order = createOrder('000000001', { orderId, ...overrides });
  await platform.postWithRetry([order]);
  expectedOrders.push(order);
  await table.waitUntilContains(expectedOrders);
  return order;
}

const getLaterCommitPath = (path: string, increment: number) =>
  path.replace(/\d{20}/, (version) => String(Number(version) + increment).padStart(20, '0'));
const listTableFiles = () => platform.hdfs.listFiles('/lake/orders');
const countTableFiles = async (pattern: RegExp) => (await listTableFiles()).filter((path) => pattern.test(path)).length;

test('queries on an empty lake succeed, and report that it is empty', async () => {
  const hint = expect.stringContaining('no orders yet');
  expect(await platform.runOlh('query', '--json', 'FROM order_items')).toEqual({
    status: 0,
    stdout: '[]\n',
    stderr: hint,
  });
  expect(await platform.runOlh('report')).toEqual({ status: 0, stdout: '', stderr: hint });
});

test('small commits are compacted and checkpointed, and expired and orphaned files are deleted', async () => {
  await commitOrder();
  const orphanPath = '/lake/orders/regionId=091/businessId=000000001/orderMonth=2026-06/part-orphan.zstd.parquet';
  await platform.hdfs.sendRequest('PUT', orphanPath, 'CREATE', {}, 'never committed');
  await platform.hdfs.sendRequest('PUT', orphanPath, 'SETTIMES', { modificationtime: 1 });
  await waitUntil(
    async () => {
      await commitOrder();
      expect(await countTableFiles(/\/0{20}\.json$|orphan/)).toBe(0);
    },
    150_000,
    0,
  );

  expect(await countTableFiles(/checkpoint\.parquet$/)).toBeGreaterThan(0);
  expect((await platform.getStatus()).lake.files).toBeLessThan(24);
  await table.waitUntilContains(expectedOrders);
});

test('a restart from a checkpoint duplicates no row, and writes nothing until an order arrives', async () => {
  await table.waitUntilOffsetsStored('000000001');
  await Promise.all([testPipeline.getProcess('lake').stop(), testPipeline.getProcess('console').stop()]);
  const initialFiles = await listTableFiles();
  for (const name of ['lake', 'console']) testPipeline.getProcess(name).start();
  await waitUntil(async () => expect((await platform.getStatus()).lake.rows).toBe(expectedOrders.length));
  expect(await platform.runOlh('verify')).toMatchObject({ status: 0 });
  expect(await listTableFiles()).toEqual(initialFiles);
  await commitOrder({ orderTime: '2001-02-03T04:05:06Z' });
});

test('a day file that is restored from a copy duplicates no row', async () => {
  const path = getExpectedDayFilePath(expectedOrders[0]);
  await platform.hdfs.sendRequest('PUT', path, 'CREATE', { overwrite: true }, await platform.hdfs.readFile(path));
  await commitOrder();
  await table.waitUntilContains(expectedOrders);
});

test('an invalid line is quarantined, and does not block later orders', async () => {
  const path = getExpectedDayFilePath(expectedOrders[0]);
  // HDFS rejects another writer until the ingestor has closed the file.
  await waitUntil(() => platform.hdfs.sendRequest('POST', path, 'APPEND', {}, 'a note that someone added\n'));
  await commitOrder();
  await waitUntil(async () => expect((await platform.getStatus()).lake.rejectedFiles).toBe(1));
  expect((await platform.runOlh('cat', '/lake/rejected')).stdout).toBe('a note that someone added\n');
});

test('rows remain when a day directory is moved, and a rebuild requires confirmation to drop them', async () => {
  const overrides = { orderTime: '2020-01-01T00:00:00Z' };
  const movedOrder = await commitOrder(overrides);
  await platform.hdfs.sendRequest('PUT', posix.dirname(getExpectedDayFilePath(movedOrder)), 'RENAME', {
    destination: '/moved',
  });
  await commitOrder(overrides);

  expect(await platform.runOlh('lake', 'rebuild')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/drops 1 rows.*2020-01/),
  });
  await table.waitUntilContains(expectedOrders);
  expect(await platform.runOlh('lake', 'rebuild', '--month', '2026-06')).toMatchObject({ status: 0 });
  expectedOrders = expectedOrders.filter((order) => order !== movedOrder);
  expect((await platform.runOlh('lake', 'rebuild', '--yes')).stdout).toBe(
    `Rebuilt ${expectedOrders.length} rows, replacing ${expectedOrders.length + 1}.\n`,
  );
  expect(await platform.runOlh('lake', 'rebuild')).toMatchObject({ status: 0 });
  await platform.hdfs.sendRequest('DELETE', '/moved', 'DELETE', { recursive: true });
  await commitOrder();
  await table.waitUntilContains(expectedOrders);
});

test('after a day file is truncated, new orders reach the table, and a rebuild still requires confirmation', async () => {
  const overrides = { orderTime: '2021-01-01T00:00:00Z' };
  const retainedOrder = await commitOrder(overrides);
  const truncatedOrder = await commitOrder(overrides);
  const newlength = (await platform.hdfs.readFile(getExpectedDayFilePath(retainedOrder))).indexOf('\n') + 1;
  await waitUntil(() =>
    platform.hdfs.sendRequest('POST', getExpectedDayFilePath(retainedOrder), 'TRUNCATE', { newlength }),
  );
  await commitOrder(overrides);
  // The journal still has the length from before the truncation, so the lake can read the new line before it is synced.
  await table.waitUntilOffsetsStored('000000001');

  expect((await platform.runOlh('lake', 'rebuild')).stderr).toContain('drops 1 rows');
  expectedOrders = expectedOrders.filter((order) => order !== truncatedOrder);
});

test('a gap in the Delta log stops the table builder, which reports the missing commit', async () => {
  await testPipeline.getProcess('lake').stop();
  const lastCommitPath = (await listTableFiles()).findLast((path) => path.endsWith('.json'));
  await platform.hdfs.sendRequest('PUT', getLaterCommitPath(lastCommitPath, 2), 'CREATE', {}, '{"commitInfo":{}}\n');
  testPipeline.getProcess('lake').start();
  await waitUntil(async () =>
    expect((await platform.runOlh('status')).stdout).toContain(`${getLaterCommitPath(lastCommitPath, 1)} is missing`),
  );
});

test('a deleted table is rebuilt, with its Kafka offsets', async () => {
  await platform.hdfs.sendRequest('DELETE', '/lake/orders', 'DELETE', { recursive: true });
  await table.waitUntilContains(expectedOrders);
  await table.waitUntilOffsetsStored('000000001');
});

test.each([
  ['missing', (add) => ({ remove: { path: add.path, deletionTimestamp: Date.now(), dataChange: true } })],
  ['doubled', (add) => ({ add: { ...add, path: add.path.replace('/part-', '/./part-') } })],
])('olh verify finds rows of the table that are %s', async (violation, createCorruptAction) => {
  const businessId = violation === 'missing' ? '000000002' : '000000003';
  const order = createOrder(businessId);
  await platform.postWithRetry([order]);
  await table.waitUntilContains([order]);
  await table.waitUntilOffsetsStored(businessId);
  const lastCommitPath = (await listTableFiles()).findLast((path) => path.endsWith('.json'));
  const [add] = await table.listFiles(businessId);
  await platform.hdfs.sendRequest(
    'PUT',
    '/temporary-commit',
    'CREATE',
    {},
    `${JSON.stringify(createCorruptAction(add))}\n`,
  );
  await platform.hdfs.sendRequest('PUT', '/temporary-commit', 'RENAME', {
    destination: getLaterCommitPath(lastCommitPath, 1),
  });

  const { status, stdout } = await platform.runOlh('verify', '--json', '--business', businessId);
  expect([status, JSON.parse(stdout)[violation]]).toEqual([1, 1]);
});
