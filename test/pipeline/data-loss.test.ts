// These tests run in order on one pipeline, and each destroys part of its data.
import { cpSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { KAFKA_DATA_PATH } from '../../topology/kafka';
import { verifyActivityRecords } from '../support/activity';
import { GatewayPlatform } from '../support/gateway';
import { runOlh } from '../support/olh';
import { createOrder, generateBusinessId, getExpectedDayFilePath } from '../support/orders';
import { Platform } from '../support/platform';
import { createEnvOverride, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const RETENTION_MS = 1000;
const DATA_PATHS = { namenode: '/hadoop/dfs/name', datanode: '/hadoop/dfs/data', kafka: KAFKA_DATA_PATH };

let testPipeline: TestPipeline;
let platform: Platform;
let gateway: Platform;

beforeAll(async () => {
  testPipeline = await startTestPipeline({
    with: ['gateway', 'activity'],
    overrideSpec: createEnvOverride({ OLH_LAKE_COMMIT_MS: '0' }),
  });
  platform = new Platform(testPipeline.addresses);
  gateway = new GatewayPlatform(testPipeline.addresses);
});
afterAll(() => testPipeline?.stop());

const createOrders = (businessId: string, firstId: number, orderCount: number) =>
  Array.from({ length: orderCount }, (_, index) => createOrder(businessId, { orderId: firstId + index }));

const getDataDirectory = (name: string) =>
  testPipeline.getProcess(name).spec.host.resolveDataDirectory(DATA_PATHS[name]);
const killProcesses = (...names: string[]) =>
  Promise.all(names.map((name) => testPipeline.getProcess(name).stop('SIGKILL')));
const startProcesses = (...names: string[]) => names.forEach((name) => testPipeline.getProcess(name).start());

const waitUntilHealthy = () =>
  waitUntil(async () => expect(await platform.getStatus()).toMatchObject({ healthy: true }), 120_000, 500);

test('orders queued at the gateway are reported as pending, with their age', async () => {
  const orders = createOrders(generateBusinessId(), 0, 25);
  await testPipeline.getProcess('producer').stop();
  await gateway.postWithRetry(orders);

  await waitUntil(async () => {
    const [region] = (await platform.getStatus()).regions;
    expect(region).toMatchObject({ lag: 25, queue: { orders: 25 } });
    expect(region.oldestUnlandedSeconds).toBeGreaterThan(1);
  });
  await platform.waitUntilStatusShows(/25 orders for region 091 are pending at the gateway, the oldest for \d/);
  testPipeline.getProcess('producer').start();
  await platform.waitForDayFile(orders[0], 25);
  await waitUntil(async () => expect((await platform.getStatus()).regions[0].lag).toBe(0));
});

test("a queued order that its business's topic rejects becomes a dead letter, and the others are stored", async () => {
  const orders = createOrders(generateBusinessId(), 0, 5);
  const { businessId } = orders[0];
  await platform.kafka.createTopic(businessId, { 'max.message.bytes': '2000' });
  const largeOrder = createOrder(businessId, { orderId: 'large', note: 'x'.repeat(5000) });
  await gateway.postWithRetry(orders.toSpliced(2, 0, largeOrder));

  expect(await platform.waitForDayFile(orders[0], 5)).toMatchObject(orders);
  const { id } = await waitUntil(async () => {
    const { stdout } = await platform.runOlh('dead-letters', 'list', '--json', '--business', businessId);
    expect(JSON.parse(stdout).deadLetters).toMatchObject([{ reason: expect.stringContaining('max.message.bytes') }]);
    return JSON.parse(stdout).deadLetters[0];
  });
  await platform.kafka.setTopicConfig(businessId, {});
  expect(await platform.runOlh('dead-letters', 'replay', id)).toMatchObject({ status: 0 });
  await platform.waitForDayFile(largeOrder, 6);
});

test('olh verify counts a missing gateway order once, whether or not its topic still has it', async () => {
  const [order] = createOrders(generateBusinessId(), 0, 1);
  const { businessId } = order;
  await gateway.postWithRetry([order]);
  await platform.waitUntilTableContains([order]);
  await platform.hdfs.sendRequest('DELETE', getExpectedDayFilePath(order), 'DELETE');
  const countMissing = async () =>
    JSON.parse((await platform.runOlh('verify', '--json', '--business', businessId)).stdout).missing;

  await platform.waitUntilCommitted(businessId, 1);
  await waitUntil(async () => expect((await platform.getStatus()).regions[0].lag).toBe(0));
  expect(await countMissing()).toBe(1);
  await platform.kafka.withAdmin((admin) => admin.deleteTopics({ topics: [businessId] }));
  await waitUntil(async () => expect(await countMissing()).toBe(1));

  await platform.postWithRetry([order]);
  await platform.waitForDayFile(order, 1);
});

test('dead letters are all listed, replayed and discarded if another client created their topics with 3 partitions', async () => {
  const names = ['orders.DLT', 'orders.DLT.resolutions'];
  await testPipeline.getProcess('ingestor').stop();
  await platform.kafka.withAdmin((admin) => admin.deleteTopics({ topics: names }));
  for (const name of names) await waitUntil(() => platform.kafka.createTopic(name));
  testPipeline.getProcess('ingestor').start();

  const businessId = generateBusinessId();
  const order = createOrder(generateBusinessId());
  const records = Array.from({ length: 30 }, (_, index) => ({
    key: String(index),
    value: JSON.stringify({ ...order, orderId: index }),
  }));
  await platform.kafka.produceMessages(businessId, records);
  const listIds = async () =>
    JSON.parse((await platform.runOlh('dead-letters', 'list', '--json')).stdout).deadLetters.map(({ id }) => id);
  await waitUntil(async () => expect(await listIds()).toHaveLength(30));

  const ids = await listIds();
  expect(ids).toEqual(expect.arrayContaining(['091-0', '091-1-0', '091-2-0']));
  expect(await platform.runOlh('dead-letters', 'replay', '091-0', '091-1-0', '091-2-0')).toMatchObject({ status: 0 });
  await platform.waitForDayFile(order, 3);
  expect((await platform.runOlh('dead-letters', 'discard', '--all')).stdout).toBe('Discarded 27 dead letters.\n');
  expect(await listIds()).toEqual([]);
  expect(await platform.kafka.getTopicConfig('orders.DLT')).toMatchObject({
    'max.message.bytes': String(12 * 2 ** 20),
  });
});

test('records that reuse the offsets of a truncated log are stored and archived', async () => {
  const businessId = generateBusinessId();
  const retainedOrders = createOrders(businessId, 0, 5);
  const truncatedOrders = createOrders(businessId, 5, 5);
  const laterOrders = createOrders(businessId, 10, 8);
  const segmentPath = join(getDataDirectory('kafka'), 'log', `${businessId}-0`, `${'0'.repeat(20)}.log`);
  await platform.postWithRetry(retainedOrders);
  const retainedBytes = statSync(segmentPath).size;
  await platform.postWithRetry(truncatedOrders);
  await platform.waitUntilCommitted(businessId, 10);
  await verifyActivityRecords(platform, [businessId]);

  await Promise.all([testPipeline.getProcess('ingestor').stop(), testPipeline.getProcess('activity').stop()]);
  await killProcesses('kafka');
  truncateSync(segmentPath, retainedBytes + 100);
  startProcesses('kafka');
  // This is read before the next orders, which the producer can send twice to a broker that is still starting.
  const offsets = await waitUntil(() => platform.kafka.withAdmin((admin) => admin.fetchTopicOffsets(businessId)));
  expect(Number(offsets.find(({ partition }) => partition === 0).high)).toBe(retainedOrders.length);
  await platform.postWithRetry(laterOrders);
  startProcesses('ingestor', 'activity');

  expect(await platform.waitForDayFile(retainedOrders[0], 18)).toMatchObject([
    ...retainedOrders,
    ...truncatedOrders,
    ...laterOrders,
  ]);
  await waitUntil(async () => {
    const { stdout } = await platform.runOlh('activity', '--json', '--business', businessId, '--type', 'event');
    expect(new Set(stdout.match(/[0-9a-f-]{36}/g)).size).toBe(18);
  });
  await waitUntilHealthy();
});

describe('after HDFS loses its data', () => {
  const orders = createOrders(generateBusinessId(), 0, 5);
  const { businessId } = orders[0];

  const getFirstOffset = async () =>
    Number(
      (await platform.kafka.withAdmin((admin) => admin.fetchTopicOffsets(businessId))).find(
        ({ partition }) => partition === 0,
      ).low,
    );

  test('a lost DataNode directory is reported as the cause, and nothing is trimmed', async () => {
    await platform.postWithRetry(orders);
    await platform.waitUntilCommitted(businessId, 5);
    await killProcesses('namenode', 'datanode');
    rmSync(getDataDirectory('datanode'), { recursive: true });
    startProcesses('namenode', 'datanode');
    await platform.waitUntilStatusShows(/no live DataNode has \d+ of its blocks.*A DataNode's directory is lost/);

    await killProcesses('ingestor');
    Object.assign(testPipeline.getProcess('ingestor').spec.env, { OLH_KEEP_HOURS: String(RETENTION_MS / 3_600_000) });
    startProcesses('ingestor');
    await waitUntil(() =>
      expect(readFileSync(testPipeline.getProcess('ingestor').logFile, 'utf8')).toMatch(
        /of its blocks.*trimming topics failed/,
      ),
    );
    expect(await getFirstOffset()).toBe(0);
  });

  test('a lost NameNode directory is reported as the cause', async () => {
    await killProcesses('namenode', 'datanode');
    rmSync(getDataDirectory('namenode'), { recursive: true });
    startProcesses('namenode', 'datanode');
    await waitUntil(() =>
      expect(readFileSync(testPipeline.getProcess('datanode').logFile, 'utf8')).toContain('Incompatible clusterIDs'),
    );
    await platform.waitUntilStatusShows(/another file system.*The NameNode's directory is lost/);
    await expect(testPipeline.pipeline.waitUntilHealthy()).rejects.toThrow(/The NameNode's directory is lost/);
  });

  test('an empty file system is reported, and nothing is trimmed until it is reconciled', async () => {
    await killProcesses('datanode', 'ingestor');
    rmSync(getDataDirectory('datanode'), { recursive: true });
    startProcesses('datanode', 'ingestor');
    await testPipeline.pipeline.waitUntilHealthy();
    await platform.waitUntilStatusShows(/another file system.*All of HDFS is lost/);
    expect(await platform.runOlh('reconcile')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('olh read-again'),
    });

    await testPipeline.getProcess('ingestor').stop();
    expect(await runOlh(['read-again', testPipeline.getProcess('kafka').spec.url])).toMatchObject({ status: 0 });
    startProcesses('ingestor');
    await platform.waitUntilTableContains(orders);
    await platform.waitUntilStatusShows(/another file system/);
    expect(await getFirstOffset()).toBe(0);

    await waitUntil(async () => expect(await platform.runOlh('reconcile')).toMatchObject({ status: 0, stderr: '' }));
    await waitUntilHealthy();
    await waitUntil(async () => expect(await getFirstOffset()).toBe(5));
  });

  test('a restored backup is reported, until it is reconciled', async () => {
    const servers = ['namenode', 'datanode'];
    const getBackupDirectory = (name: string) => join(testPipeline.dataDirectory, `${name}-backup`);
    await killProcesses(...servers);
    for (const name of servers) cpSync(getDataDirectory(name), getBackupDirectory(name), { recursive: true });
    startProcesses(...servers);
    await platform.postWithRetry(createOrders(businessId, 5, 1));
    await waitUntil(async () => expect(await getFirstOffset()).toBe(6), 120_000);

    await killProcesses(...servers);
    for (const name of servers) {
      rmSync(getDataDirectory(name), { recursive: true });
      cpSync(getBackupDirectory(name), getDataDirectory(name), { recursive: true });
    }
    startProcesses(...servers);
    await platform.waitUntilStatusShows(/HDFS was restored to an earlier state/);
    await waitUntil(async () => expect(await platform.runOlh('reconcile')).toMatchObject({ status: 0, stderr: '' }));
    await waitUntilHealthy();
  });
});

test('a lost Kafka directory is reported as the cause, until it is reconciled', async () => {
  await killProcesses('kafka');
  rmSync(getDataDirectory('kafka'), { recursive: true });
  startProcesses('kafka');
  await platform.waitUntilStatusShows(/queue for region 091 has lost its data/);
  await platform.waitUntilStatusShows(/Kafka in region 091 has lost its data.*Kafka's directory is lost/);

  const orders = createOrders(generateBusinessId(), 0, 3);
  await platform.postWithRetry(orders);
  await platform.waitUntilTableContains(orders);
  expect(await platform.runOlh('reconcile')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Reconciled region 091'),
  });
  await waitUntilHealthy();
});
