import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { OFFSET_RETENTION_MS } from '../../apps/lake/ingest/offset-expiry';
import { writeCheckpoint } from '../../lib/delta/checkpoint';
import { getCheckpointPath, getCommitPath } from '../../lib/delta/log-files';
import { parseDayFileIds } from '../../lib/order/paths';
import { DEFAULT_APP_MEMORY_MB } from '../../topology/app-memory';
import { CommittedTable } from '../support/committed-table';
import { createOrder, generateBusinessId, getExpectedDayFilePath } from '../support/orders';
import { Platform } from '../support/platform';
import { getPeakRssMb } from '../support/process-memory';
import { createEnvOverride, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const LOG_DIRECTORY = '/lake/orders/_delta_log';

let testPipeline: TestPipeline;
let platform: Platform;
let table: CommittedTable;

beforeAll(async () => {
  testPipeline = await startTestPipeline({ overrideSpec: createEnvOverride({ OLH_LAKE_COMMIT_MS: '0' }) });
  platform = new Platform(testPipeline.addresses);
  table = new CommittedTable(testPipeline);
});
afterAll(() => testPipeline?.stop());

/** All orderIds have six digits, so all lines of a day file have the same length. */
const createOrders = (businessId: string, firstId: number, orderCount: number, overrides = {}) =>
  Array.from({ length: orderCount }, (_, index) =>
    createOrder(businessId, { orderId: 100_000 + firstId + index, ...overrides }),
  );

async function restartLakeAndConsole() {
  const processes = [testPipeline.getProcess('lake'), testPipeline.getProcess('console')];
  await Promise.all(processes.map((child) => child.stop()));
  for (const child of processes) child.start();
}

describe('a corrupt checkpoint', () => {
  const businessId = generateBusinessId();
  const orders = [];

  async function commitOrder() {
    const order = createOrder(businessId, { orderId: orders.length });
    orders.push(order);
    await platform.postWithRetry([order]);
    await table.waitUntilContains(orders);
  }

  const listCheckpoints = async () =>
    (await platform.hdfs.listFiles(LOG_DIRECTORY)).filter((path) => path.endsWith('.checkpoint.parquet'));

  test.each([
    ['empty', ''],
    ['not Parquet', 'PAR1 damaged PAR1'],
  ])('that is %s is skipped in favor of the previous one, and replaced', async (_, contents) => {
    do {
      await commitOrder();
    } while ((await listCheckpoints()).length < 2);
    const [older, newest] = (await listCheckpoints()).slice(-2);
    const commits = (await platform.hdfs.listFiles(LOG_DIRECTORY)).filter((path) => path.endsWith('.json'));
    for (const path of commits.filter((commit) => commit < older)) {
      await platform.hdfs.sendRequest('DELETE', path, 'DELETE');
    }

    await testPipeline.getProcess('lake').stop();
    await platform.hdfs.sendRequest('PUT', newest, 'CREATE', { overwrite: true }, contents);
    await testPipeline.getProcess('console').stop();
    testPipeline.getProcess('console').start();
    await platform.waitUntilTableContains(orders);

    await restartLakeAndConsole();
    await commitOrder();
    for (const path of await listCheckpoints()) {
      expect((await platform.hdfs.readFile(path)).length).toBeGreaterThan(1000);
    }
    await table.waitUntilContains(orders);
  });

  test('is not assumed when the DataNode is down', async () => {
    await testPipeline.getProcess('datanode').stop('SIGKILL');
    await restartLakeAndConsole();
    await waitUntil(async () => {
      const { problems } = await (await fetch(`${testPipeline.getProcess('lake').spec.url}/readyz`)).json();
      expect(problems).toContainEqual(expect.stringMatching(/^building the table: HDFS/));
    });
    testPipeline.getProcess('datanode').start();
    await platform.waitUntilTableContains(orders);
  });
});

test.each([
  ['more', 80],
  ['as many', 50],
  ['fewer', 20],
])(
  'after a day file is truncated while the lake is stopped, %s new lines all reach the table',
  async (_, orderCount) => {
    const businessId = generateBusinessId();
    const earlierOrders = createOrders(businessId, 0, 100);
    const laterOrders = createOrders(businessId, 100, orderCount);
    const path = getExpectedDayFilePath(earlierOrders[0]);
    await platform.postWithRetry(earlierOrders);
    await table.waitUntilContains(earlierOrders);

    await testPipeline.getProcess('lake').stop();
    const newlength = (await platform.hdfs.readFile(path)).length / 2;
    await waitUntil(() => platform.hdfs.sendRequest('POST', path, 'TRUNCATE', { newlength }));
    await platform.postWithRetry(laterOrders);
    await platform.waitForDayFile(earlierOrders[0], 50 + orderCount);
    await platform.waitUntilCommitted(businessId, 100 + orderCount);
    testPipeline.getProcess('lake').start();

    await table.waitUntilContains([...earlierOrders, ...laterOrders]);
  },
);

/** Commits `actions` as another engine would, and resolves with the version. The lake must be stopped. */
async function commitActions(actions: object[]) {
  const version = (await table.deltaLog.refresh()).version + 1;
  const ndjson = actions.map((action) => JSON.stringify(action)).join('\n');
  await platform.hdfs.sendRequest('PUT', getCommitPath('/lake/orders', version), 'CREATE', {}, ndjson);
  return version;
}

const commitTransactions = (versions: Record<string, number>) =>
  commitActions(Object.entries(versions).map(([appId, version]) => ({ txn: { appId, version } })));

describe('after the offset of a day file has expired, and its partition has become inactive', () => {
  async function expireOffset(path: string) {
    const listOffsets = async () =>
      [...(await table.deltaLog.refresh()).transactions.values()].filter(({ appId }) => appId.includes(path));
    await testPipeline.getProcess('lake').stop();
    const lastUpdated = Date.now() - OFFSET_RETENTION_MS;
    const files = await table.listFiles(parseDayFileIds(path).businessId);
    const version = await commitActions([
      ...(await listOffsets()).map((txn) => ({ txn: { ...txn, lastUpdated } })),
      ...files.map((file) => ({ add: { ...file, modificationTime: 0, dataChange: false } })),
    ]);
    const actions = (await table.deltaLog.refresh()).toActions();
    const checkpoint = await readFile(await writeCheckpoint(actions, testPipeline.dataDirectory));
    await platform.hdfs.sendRequest('PUT', getCheckpointPath('/lake/orders', version), 'CREATE', {}, checkpoint);
    testPipeline.getProcess('lake').start();
    // Offsets expire only with a commit, which an order of another business causes.
    const businessId = generateBusinessId();
    const otherOrders = [];
    await waitUntil(async () => {
      otherOrders.push(...createOrders(businessId, otherOrders.length, 1));
      await platform.postWithRetry(otherOrders.slice(-1));
      await table.waitUntilContains(otherOrders);
      expect(await listOffsets()).toEqual([]);
    });
  }

  test('late orders are added exactly once, also if the file is recreated with some of its old orders', async () => {
    const orders = createOrders(generateBusinessId(), 0, 5);
    const path = getExpectedDayFilePath(orders[0]);
    await platform.postWithRetry(orders.slice(0, 2));
    await table.waitUntilContains(orders.slice(0, 2));
    await expireOffset(path);
    await platform.postWithRetry([orders[2]]);
    await table.waitUntilContains(orders.slice(0, 3));

    await expireOffset(path);
    await platform.hdfs.sendRequest('DELETE', path, 'DELETE');
    await platform.postWithRetry([orders[3]]);
    await table.waitUntilContains(orders.slice(0, 4));
    await platform.postWithRetry([orders[0], orders[4]]);
    await table.waitUntilOffsetsStored(orders[0].businessId);
    await table.waitUntilContains(orders);
  });

  test('a corrupt data file delays only the late orders that must be compared with it', async () => {
    const orders = createOrders(generateBusinessId(), 0, 2);
    const otherOrders = createOrders(generateBusinessId(), 0, 2);
    await platform.postWithRetry([orders[0]]);
    await table.waitUntilContains([orders[0]]);
    await expireOffset(getExpectedDayFilePath(orders[0]));
    const [dataFile] = await table.listFiles(orders[0].businessId);
    const dataPath = `/lake/orders/${dataFile.path}`;
    const replaceDataFile = (bytes: Buffer) =>
      platform.hdfs.sendRequest('PUT', dataPath, 'CREATE', { overwrite: true }, bytes);
    const originalBytes = await platform.hdfs.sendRequest('GET', dataPath, 'OPEN');
    // The file is not in the lake's cache, which the restart has emptied. Its footer stays intact.
    const footerOffset = originalBytes.length - 8 - originalBytes.readUInt32LE(originalBytes.length - 8);
    await replaceDataFile(Buffer.from(originalBytes).fill(0xff, 4, footerOffset));

    await platform.postWithRetry([orders[1]]);
    await waitUntil(() =>
      expect(readFileSync(testPipeline.getProcess('lake').logFile, 'utf8')).toMatch(
        new RegExp(`A data file in \\S*${orders[0].businessId}\\S* is unreadable`),
      ),
    );
    await platform.postWithRetry(otherOrders);
    await table.waitUntilContains(otherOrders);

    await replaceDataFile(originalBytes);
    await table.waitUntilContains(orders);
  });

  test('olh verify and a rebuild include its rows', async () => {
    const orders = createOrders(generateBusinessId(), 0, 2);
    const scope = ['--business', orders[0].businessId];
    await platform.postWithRetry(orders);
    await table.waitUntilContains(orders);
    await expireOffset(getExpectedDayFilePath(orders[0]));
    expect((await platform.runOlh('lake', 'rebuild', ...scope)).stdout).toBe('Rebuilt 2 rows, replacing 2.\n');

    await expireOffset(getExpectedDayFilePath(orders[0]));
    const { status, stdout } = await platform.runOlh('verify', '--json', ...scope);
    expect([status, JSON.parse(stdout).tableRows]).toEqual([0, 2]);
  });
});

test('after a RESTORE, the Kafka offsets are reset until the removed rows have been added again', async () => {
  const orders = createOrders(generateBusinessId(), 0, 3);
  const [{ businessId }] = orders;
  await platform.postWithRetry(orders);
  await table.waitUntilOffsetsStored(businessId);
  await testPipeline.getProcess('lake').stop();
  const files = await table.listFiles(businessId);
  const version = await commitActions([
    { commitInfo: { operation: 'RESTORE' } },
    ...files.map(({ path, partitionValues }) => ({ remove: { path, partitionValues, dataChange: true } })),
  ]);
  testPipeline.getProcess('lake').start();

  await table.waitUntilContains(orders);
  await table.waitUntilOffsetsStored(businessId);
  const { actions } = await table.deltaLog.readCommit(version + 1);
  const kafkaActions = actions.filter(({ txn }) => txn?.appId.startsWith(`olh-kafka:091/${businessId}/`));
  expect(kafkaActions.map(({ txn }) => txn.version)).toEqual([0]);
});

describe('stored offsets that the journal does not correct', () => {
  test('a reread that was interrupted inside a file is completed', async () => {
    const orders = createOrders(generateBusinessId(), 0, 100);
    await platform.postWithRetry(orders.slice(0, 50));
    await table.waitUntilContains(orders.slice(0, 50));
    await testPipeline.getProcess('lake').stop();
    await platform.postWithRetry(orders.slice(50));
    await platform.waitUntilCommitted(orders[0].businessId, 100);
    // Commit the marker of a reread, and a journal time later than the entry for the file's second half.
    await commitTransactions({
      [`olh:${getExpectedDayFilePath(orders[0])}#-1`]: 0,
      'olh-journal': Date.now() + 600_000,
    });
    testPipeline.getProcess('lake').start();
    await table.waitUntilContains(orders);
  });

  test('an offset without a fingerprint, as release 0.1.0 stored it, is not trusted', async () => {
    const orders = createOrders(generateBusinessId(), 0, 80);
    const path = getExpectedDayFilePath(orders[0]);
    await testPipeline.getProcess('lake').stop();
    await platform.postWithRetry(orders);
    await platform.waitUntilCommitted(orders[0].businessId, 80);
    // Simulate that 40 other lines were read before the file was truncated.
    const { fileId, length } = JSON.parse(
      String(await platform.hdfs.sendRequest('GET', path, 'GETFILESTATUS')),
    ).FileStatus;
    await commitTransactions({ [`olh:${path}#${fileId}`]: length / 2 });
    testPipeline.getProcess('lake').start();
    await table.waitUntilContains(orders);
  });
});

test('a backlog that exceeds one batch reaches the table within the default memory limit, and can be rebuilt', async () => {
  const products = Array.from({ length: 50 }, (_, index) => ({
    name: `Product ${index}`,
    quantity: 1,
    price: 2.5,
    sku: `SKU-${index}`,
    tax: 0.25,
  }));
  const wideOrders = createOrders(generateBusinessId(), 0, 27_000, { products });
  const largeOrders = createOrders(generateBusinessId(), 0, 31, { samples: Array(250_000).fill(0) });
  const typicalOrders = createOrders(generateBusinessId(), 0, 3);

  await testPipeline.getProcess('lake').stop();
  for (let start = 0; start < wideOrders.length; start += 3000) {
    await platform.postWithRetry(wideOrders.slice(start, start + 3000));
  }
  for (const order of [...largeOrders, ...typicalOrders]) await platform.postWithRetry([order]);
  for (const orders of [wideOrders, largeOrders, typicalOrders]) {
    await platform.waitUntilCommitted(orders[0].businessId, orders.length);
  }
  testPipeline.getProcess('lake').start();

  const allOrders = [...wideOrders, ...largeOrders, ...typicalOrders];
  await table.waitUntilContains(allOrders, 150_000);
  const scope = ['--business', largeOrders[0].businessId];
  expect(await platform.runOlh('lake', 'rebuild', ...scope)).toMatchObject({ status: 0 });
  expect(await platform.runOlh('verify', ...scope)).toMatchObject({ status: 0 });
  await table.waitUntilContains(allOrders);
  expect(await platform.runOlh('report', '--by', 'product')).toMatchObject({ status: 0 });

  const lakeUrl = testPipeline.getProcess('lake').spec.url;
  expect(await platform.readMetric(lakeUrl, 'olh_ready')).toBe(1);
  expect(getPeakRssMb(testPipeline.getProcess('lake').pid)).toBeLessThan(DEFAULT_APP_MEMORY_MB.lake);
}, 300_000);
