// These tests run in order, on one table.
import { generateSimulatedOrders } from '../../cli/simulation/orders';
import { CommittedTable } from '../support/committed-table';
import { createOrder } from '../support/orders';
import { Platform } from '../support/platform';
import { createEnvOverride, FAST_LAKE_SETTINGS, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { sumOrders, toScaledInteger } from '../support/totals';
import { waitUntil } from '../support/wait-until';
import { startEngines } from './engines';
import { prepareSpark } from './spark-home';

jest.setTimeout(900_000);

const LATEST_ORDER_TIME = '2030-01-01 00:00:00.000400';
const simulatedOrders = generateSimulatedOrders({
  seed: 1,
  count: 1e6,
  regionId: '091',
  businesses: 2,
  states: 3,
  days: 1,
  lastDay: '2026-06-11',
});
let expectedOrders = [];
let testPipeline: TestPipeline;
let platform: Platform;
let table: CommittedTable;
let engines: ReturnType<typeof startEngines>;

beforeAll(async () => {
  const { python } = await prepareSpark();
  testPipeline = await startTestPipeline({ overrideSpec: createEnvOverride(FAST_LAKE_SETTINGS) });
  platform = new Platform(testPipeline.addresses);
  table = new CommittedTable(testPipeline);
  engines = startEngines(python, testPipeline);
});

afterAll(async () => {
  engines?.stop();
  await testPipeline?.stop();
});

async function commitOrders(orders = Array.from({ length: 20 }, () => simulatedOrders.next().value)) {
  await platform.postWithRetry(orders);
  expectedOrders.push(...orders);
  await waitUntil(async () => expect((await platform.getStatus()).lake.rows).toBe(expectedOrders.length));
}

async function expectEnginesAgree() {
  const { spark, deltalake, latestCount } = await engines.runOperation('read', LATEST_ORDER_TIME);

  const rows = await platform.queryRows(`
    SELECT eventId, businessId, stateId, strftime(orderTime, '%Y-%m-%d %H:%M:%S.%f'),
      list_transform(products, lambda p: [p.name, p.quantity::varchar, p.price::varchar]), total, extra
    FROM orders ORDER BY eventId`);
  expect(rows).toHaveLength(expectedOrders.length);
  for (const engine of [spark, deltalake]) {
    expect(engine.rows).toEqual(rows);
    expect(String(toScaledInteger(engine.sum, 7))).toBe(String(sumOrders(expectedOrders).total));
  }
  expect(latestCount).toBe(1);
}

const listLogFiles = () => platform.hdfs.listFiles('/lake/orders/_delta_log');
const commitOrdersUntil = (isConditionMet: () => Promise<boolean>) =>
  waitUntil(
    async () => {
      await commitOrders();
      expect(await isConditionMet()).toBe(true);
    },
    300_000,
    0,
  );

test('Spark, deltalake and olh query read the same rows from a new table', async () => {
  const products = [{ name: 'مشاوي 🍢', quantity: 99_999_999_999.999, price: 99_999_999_999.9999, sku: 1 }];
  await commitOrders([
    createOrder('000000007', { orderTime: `${LATEST_ORDER_TIME.replace(' ', 'T')}Z`, products, custom: { a: [1] } }),
  ]);
  await commitOrders();
  await expectEnginesAgree();
});

test('all engines read the same rows after a compaction', async () => {
  await commitOrdersUntil(async () =>
    (await Promise.all((await listLogFiles()).map((path) => platform.hdfs.readFile(path)))).join().includes('OPTIMIZE'),
  );
  await expectEnginesAgree();
});

test('all engines read the same rows after a checkpoint', async () => {
  await commitOrdersUntil(async () => (await listLogFiles()).join().includes('checkpoint.parquet'));
  await expectEnginesAgree();
});

test('all engines read the same rows after expired files are deleted', async () => {
  const commitPaths = (await listLogFiles()).filter((path) => /\d{20}\.json$/.test(path));
  // The builder may delete an expired commit between the listing and the read.
  const commits = await Promise.all(commitPaths.map((path) => platform.hdfs.readFile(path).catch(() => '')));
  const [firstFile] = commits.join().match(/regionId=091\/businessId=000000001[^"]*parquet/);
  await commitOrdersUntil(
    async () =>
      !(await platform.hdfs.listFiles('/lake/orders')).some(
        (path) => path.endsWith(firstFile) || /0{20}\.json/.test(path),
      ),
  );
  await expectEnginesAgree();
});

test('all engines read the same rows after a rebuild', async () => {
  expect(await platform.runOlh('lake', 'rebuild')).toMatchObject({ status: 0 });
  await expectEnginesAgree();
});

describe('when another engine writes', () => {
  const runSparkSql = (sql: string) => engines.runOperation('sparkSql', sql);
  const getVersion = async () =>
    Math.max(...(await listLogFiles()).map((path) => Number(/(\d{20})\.json$/.exec(path)?.[1] ?? -1)));

  /** Commits three orders of a new business, each in a separate data file. */
  async function createThreeFiles(businessId: string) {
    for (const orderId of ['1', '2', '3']) await commitOrders([createOrder(businessId, { orderId })]);
    await table.waitUntilOffsetsStored(businessId);
  }

  beforeAll(async () => {
    // With a retention of seconds, the builder would delete files that the other engine has not committed yet.
    const lake = testPipeline.getProcess('lake');
    await lake.stop();
    Object.assign(lake.spec.env, { OLH_LAKE_KEEP_MINUTES: '60' });
    lake.start();
    await commitOrders();
  });

  test('the table declares its retention', async () => {
    const commits = await Promise.all(
      (await listLogFiles()).filter((path) => path.endsWith('.json')).map((path) => platform.hdfs.readFile(path)),
    );
    const { metaData } = JSON.parse(
      commits
        .join('')
        .match(/^\{"metaData".*/gm)
        .at(-1),
    );
    expect(metaData.configuration).toEqual({
      'delta.logRetentionDuration': 'interval 60 minutes',
      'delta.deletedFileRetentionDuration': 'interval 60 minutes',
    });
  });

  test("deltalake's compaction, deletion and checkpoint are preserved by the builder's next checkpoint", async () => {
    await createThreeFiles('000000011');
    await createThreeFiles('000000012');
    await engines.runOperation('deltalakeCompact', '000000011');
    await engines.runOperation('deltalakeDelete', `"businessId" = '000000012' AND "orderId" = '2'`);
    expectedOrders = expectedOrders.filter(({ businessId, orderId }) => businessId !== '000000012' || orderId !== '2');
    const countRows = () =>
      platform.queryRows(
        "SELECT count(*) FROM orders WHERE businessId > '000000010' GROUP BY businessId ORDER BY businessId",
      );
    expect(await countRows()).toEqual([[3], [2]]);

    await engines.runOperation('deltalakeCheckpoint');
    await Promise.all([testPipeline.getProcess('lake').stop(), testPipeline.getProcess('console').stop()]);
    for (const name of ['lake', 'console']) testPipeline.getProcess(name).start();
    const getNewestCheckpoint = async () =>
      (await listLogFiles()).findLast((path) => path.endsWith('checkpoint.parquet'));
    const checkpoint = await getNewestCheckpoint();
    await commitOrdersUntil(async () => (await getNewestCheckpoint()) !== checkpoint);
    expect(await countRows()).toEqual([[3], [2]]);
    await expectEnginesAgree();
  });

  test("Spark's OPTIMIZE changes no report, whatever directories it writes to", async () => {
    await createThreeFiles('000000013');
    const runReports = () =>
      Promise.all(
        ['day', 'hour'].map(async (by) => {
          const scope = ['--business', '000000013', '--time-zone', 'Asia/Kolkata', '--by', by, '--json'];
          return JSON.parse((await platform.runOlh('report', ...scope)).stdout);
        }),
      );
    const initialReports = await runReports();
    expect(initialReports).toMatchObject([[{ day: '2026-06-11', orders: 3 }], [{ hour: 10, orders: 3 }]]);

    await runSparkSql("ALTER TABLE {table} SET TBLPROPERTIES ('delta.randomizeFilePrefixes' = 'true')");
    await runSparkSql('OPTIMIZE {table}');
    expect(await runReports()).toEqual(initialReports);
    await commitOrders();
    await expectEnginesAgree();
    expect(await platform.runOlh('verify', '--business', '000000013')).toMatchObject({ status: 0 });
  });

  test("the rows that Spark's RESTORE removes are added again, although a checkpoint hides it from a stopped lake", async () => {
    const version = await getVersion();
    await commitOrders();
    await createThreeFiles('000000014');
    await testPipeline.getProcess('lake').stop();
    await runSparkSql(`RESTORE TABLE {table} TO VERSION AS OF ${version}`);
    await engines.runOperation('sparkCheckpoint');
    expect(await platform.queryRows('SELECT count(*) FROM orders')).toEqual([[expectedOrders.length - 23]]);
    testPipeline.getProcess('lake').start();
    await table.waitUntilContains(expectedOrders);

    await runSparkSql(`RESTORE TABLE {table} TO VERSION AS OF ${version}`);
    await table.waitUntilContains(expectedOrders);
    await expectEnginesAgree();
  });

  test('a rebuild respects delta.appendOnly, and new orders still reach the table', async () => {
    await runSparkSql("ALTER TABLE {table} SET TBLPROPERTIES ('delta.appendOnly' = 'true')");
    expect(await platform.runOlh('lake', 'rebuild', '--yes')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('delta.appendOnly'),
    });
    await commitOrders();
    await runSparkSql("ALTER TABLE {table} UNSET TBLPROPERTIES ('delta.appendOnly')");
  });

  test('no row is duplicated when delta.setTransactionRetentionDuration drops the offsets from a checkpoint', async () => {
    await testPipeline.getProcess('lake').stop();
    await runSparkSql(
      "ALTER TABLE {table} SET TBLPROPERTIES ('delta.setTransactionRetentionDuration' = 'interval 1 second')",
    );
    await engines.runOperation('sparkCheckpoint');
    testPipeline.getProcess('lake').start();

    // Without offsets every day file is read again, which also restores the row that deltalake deleted.
    expectedOrders.push(createOrder('000000012', { orderId: '2' }));
    await commitOrders();
    await table.waitUntilContains(expectedOrders);
    await expectEnginesAgree();
    expect(await platform.runOlh('verify')).toMatchObject({ status: 0 });
  });
});
