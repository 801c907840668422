// These tests run in order, on one pipeline whose services they stop and suspend.
import { Kafka, logLevel, Partitioners, type Transaction } from 'kafkajs';
import { GatewayPlatform } from '../support/gateway';
import { requestJson } from '../support/http';
import { createOrder, generateBusinessId } from '../support/orders';
import { Platform } from '../support/platform';
import { createEnvOverride, FAST_LAKE_SETTINGS, startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

let testPipeline: TestPipeline;
let platform: Platform;

beforeAll(async () => {
  testPipeline = await startTestPipeline({
    with: ['gateway'],
    ingestorCount: 2,
    overrideSpec: createEnvOverride(FAST_LAKE_SETTINGS),
  });
  platform = new Platform(testPipeline.addresses);
});

afterAll(() => testPipeline?.stop());

const createOrders = (businessId: string, firstOrderId: number, count: number) =>
  Array.from({ length: count }, (_, index) => createOrder(businessId, { orderId: firstOrderId + index }));

const createCountSql = (businessId: string) =>
  `SELECT count(*), count(DISTINCT eventId) FROM orders WHERE businessId = '${businessId}'`;

/** Checks the first complete result. Only a timeout on a slow machine makes an earlier one incomplete. */
async function expectOrderCount(businessId: string, count: number, sql = createCountSql(businessId)) {
  const rows = await waitUntil(async () => {
    const result = await platform.runQuery(sql);
    expect(result.incompleteCauses).toEqual([]);
    return result.rows;
  }, 30_000);
  expect(rows).toEqual([[count, count]]);
}

const waitUntilTableHasCount = (businessId: string, count: number) =>
  waitUntil(async () => expect(await platform.queryRows(createCountSql(businessId))).toEqual([[count, count]]));

const getFromConsole = async (path: string, parameters: Record<string, string>) =>
  (await requestJson('GET', `${platform.addresses.console}/api/v1/${path}?${new URLSearchParams(parameters)}`)).body;

async function runWhileStopped(name: string, callback: () => Promise<void>) {
  await testPipeline.getProcess(name).stop();
  await callback().finally(() => testPipeline.getProcess(name).start());
}

test('before there is a table, queries return the same rows as the table has later', async () => {
  const businessId = generateBusinessId();
  const order = createOrder(businessId, {
    orderId: 'A-1',
    orderTime: '2016-12-31T23:59:60.5Z',
    discount: 0.25,
    lane: { number: 4 },
    products: [{ name: 'Tea', quantity: 1.5, price: 2.0001, size: 'L' }],
  });
  const runQueries = (options = {}) =>
    Promise.all(['orders', 'order_items'].map((view) => platform.runQuery(`FROM ${view}`, options)));
  let uncommittedResults;

  await runWhileStopped('lake', async () => {
    const [eventId] = await platform.postWithRetry([order]);
    await platform.postWithRetry([{ ...order, lane: 'of the retry' }]);
    await platform.kafka.produceMessages(businessId, [
      { value: 'not an order' },
      { value: JSON.stringify({ ...order, regionId: '092' }) },
    ]);
    uncommittedResults = await runQueries();
    expect(uncommittedResults).toMatchObject(
      Array(2).fill({ rows: [expect.arrayContaining([eventId])], isLakeEmpty: false }),
    );

    expect(await platform.runOlh('report', '--json', '--business', businessId)).toEqual({
      status: 0,
      stdout: expect.stringContaining('"orders": 1'),
      stderr: '',
    });
    expect((await platform.runOlh('report', '--json', '--committed-only')).stdout).toBe('[]\n');
    expect((await platform.runOlh('query', '--json', '--committed-only', 'FROM orders')).stdout).toBe('[]\n');
    for (const filter of [{ regionId: '092' }, { businessId: generateBusinessId() }]) {
      expect(await getFromConsole('report', filter)).toMatchObject({ rows: [], incompleteCauses: [] });
    }

    const { rows } = await getFromConsole('orders/find', { id: 'A-1' });
    expect(rows).toEqual([expect.arrayContaining([eventId])]);
    const { regionId, stateId } = order;
    const orderRef = { eventId, regionId, businessId, stateId, orderDate: '2016-12-31', receivedAt: rows[0][1] };
    expect((await getFromConsole('orders/trace', orderRef)).table).toEqual({});
  });

  await waitUntilTableHasCount(businessId, 1);
  expect(await runQueries({ committedOnly: true })).toEqual(uncommittedResults);
  await platform.postWithRetry([order]);
  expect(await runQueries()).toEqual(uncommittedResults);
});

test('every query counts each acknowledged order once, during retries, commits and compaction', async () => {
  const businessIds = [generateBusinessId(), generateBusinessId()];
  const hasCompacted = async () => {
    const commitPaths = (await platform.hdfs.listFiles('/lake/orders/_delta_log')).filter((path) =>
      /\d\.json$/.test(path),
    );
    return (await platform.hdfs.readFile(commitPaths.at(-1))).includes('"dataChange":false');
  };
  let compactionCount = 0;

  await Promise.all(
    businessIds.map(async (businessId) => {
      // The second form has no filter that the console recognizes, so it reads every business.
      const queries = [createCountSql(businessId), createCountSql(businessId).replace('= ', 'LIKE ')];
      for (let count = 1; compactionCount < 2; count++) {
        await platform.postWithRetry([0, count >> 1, count - 1].map((orderId) => createOrder(businessId, { orderId })));
        await Promise.all(queries.map((sql) => expectOrderCount(businessId, count, sql)));
        if (await hasCompacted()) compactionCount++;
      }
    }),
  );
});

test('a backlog of several batches is read completely, and one past the limit affects only its own business', async () => {
  const [businessId, largeBusinessId] = [generateBusinessId(), generateBusinessId()];
  await runWhileStopped('lake', async () => {
    await platform.postWithRetry(createOrders(businessId, 0, 10_000));
    await platform.postWithRetry(createOrders(businessId, 5000, 10_000));
    await expectOrderCount(businessId, 15_000);

    await platform.kafka.createTopic(largeBusinessId);
    // Aborted records are cheap for the ingestor, which skips whole batches of them.
    await withTransaction(async (transaction) => {
      const messages = Array(1000).fill({ partition: 0, value: 'x'.repeat(100) });
      for (let index = 0; index < 280; index++) await transaction.send({ topic: largeBusinessId, messages });
      await transaction.abort();
    });
    const markerCount = 1;
    await platform.waitUntilCommitted(largeBusinessId, 280_000 + markerCount);
    const { rows, incompleteCauses } = await platform.runQuery(createCountSql(businessId).replace('= ', 'LIKE '));
    expect(rows).toEqual([[15_000, 15_000]]);
    expect(incompleteCauses).toEqual([expect.stringMatching(`business ${largeBusinessId} in .* backlog exceeds`)]);
    await expectOrderCount(businessId, 15_000);
  });
});

test('the largest orders are read from Kafka within the default memory limit', async () => {
  const businessId = generateBusinessId();
  const products = Array(1000).fill({ name: 'a', quantity: 1, price: 1, lane: 1 });
  const fields = [...Array(50).fill({ products }), ...Array(4).fill({ samples: Array(240_000).fill(1) })];
  await runWhileStopped('lake', async () => {
    await platform.postWithRetry(
      fields.map((overrides, orderId) => createOrder(businessId, { ...overrides, orderId })),
    );
    await expectOrderCount(businessId, fields.length);
  });
});

async function withTransaction(callback: (transaction: Transaction) => Promise<void>) {
  const kafka = new Kafka({ brokers: platform.addresses.brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ transactionalId: 'test', createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await callback(await producer.transaction()).finally(() => producer.disconnect());
}

test('an open transaction makes the result incomplete, and its orders are omitted once it is aborted', async () => {
  const businessId = generateBusinessId();
  const [firstOrder, abortedOrder, laterOrder] = createOrders(businessId, 0, 3);
  await platform.postWithRetry([firstOrder]);
  await withTransaction(async (transaction) => {
    await transaction.send({
      topic: businessId,
      messages: [{ key: abortedOrder.stateId, value: JSON.stringify(abortedOrder) }],
    });
    await platform.postWithRetry([laterOrder]);
    expect(await platform.runQuery(createCountSql(businessId))).toMatchObject({
      rows: [[1, 1]],
      incompleteCauses: [expect.stringContaining('open Kafka transaction')],
    });
    await transaction.abort();
  });
  await expectOrderCount(businessId, 2);
});

test('a recreated topic is read from its start, and trimmed records make the result incomplete', async () => {
  const businessId = generateBusinessId();
  await platform.postWithRetry(createOrders(businessId, 0, 3));
  await waitUntilTableHasCount(businessId, 3);

  await runWhileStopped('lake', async () => {
    await expectOrderCount(businessId, 3);
    await platform.kafka.withAdmin((admin) => admin.deleteTopics({ topics: [businessId] }));
    await waitUntil(() => platform.kafka.createTopic(businessId));
    await platform.postWithRetry(createOrders(businessId, 2, 2));
    await expectOrderCount(businessId, 4);

    const { body } = await platform.postOrder(createOrder(businessId, { orderId: 4 }));
    await platform.waitUntilCommitted(businessId, 3);
    const partitions = [{ partition: body.partition, offset: '3' }];
    await platform.kafka.withAdmin(async (admin) => {
      await admin.fetchTopicOffsets(businessId);
      await admin.deleteTopicRecords({ topic: businessId, partitions });
    });
    await platform.postWithRetry(createOrders(businessId, 5, 1));
    expect(await platform.runQuery(createCountSql(businessId))).toMatchObject({
      rows: [[5, 5]],
      incompleteCauses: [expect.stringContaining('deleted from Kafka')],
    });
  });
  await expectOrderCount(businessId, 6);
});

test("the gateway's orders are in the next result, which is incomplete while they can't be relayed", async () => {
  const businessId = generateBusinessId();
  const gateway = new GatewayPlatform(testPipeline.addresses);
  await gateway.postWithRetry(createOrders(businessId, 0, 1));
  await expectOrderCount(businessId, 1);
  await gateway.postWithRetry(createOrders(businessId, 1, 1));
  await expectOrderCount(businessId, 2);

  await waitUntilTableHasCount(businessId, 2);
  const producer = testPipeline.getProcess('producer');
  producer.sendSignal('SIGSTOP');
  try {
    await gateway.postWithRetry(createOrders(businessId, 2, 3));
    expect(await platform.runQuery(createCountSql(businessId))).toMatchObject({
      rows: [[2, 2]],
      incompleteCauses: [expect.stringContaining('3 are pending at the gateway')],
    });
  } finally {
    producer.sendSignal('SIGCONT');
  }
  await expectOrderCount(businessId, 5);
});

test('one responsive ingestor is enough, and without any, every format reports the incomplete result', async () => {
  const businessId = generateBusinessId();
  const sql = createCountSql(businessId);
  const [firstIngestor, secondIngestor] = testPipeline.getProcesses('ingestor');
  await platform.postWithRetry(createOrders(businessId, 0, 1));
  await waitUntilTableHasCount(businessId, 1);
  await testPipeline.getProcess('lake').stop();

  firstIngestor.sendSignal('SIGSTOP');
  await platform.postWithRetry(createOrders(businessId, 1, 1));
  await expectOrderCount(businessId, 2);

  await secondIngestor.stop('SIGKILL');
  const cause = /Recent orders of region 091 may be missing: .*no response in 2000 ms/;
  const warning = { status: 0, stderr: expect.stringMatching(`^The result is incomplete. ${cause.source}`) };
  const [result, ...outputs] = await Promise.all([
    platform.runQuery(sql),
    platform.runOlh('report'),
    ...['table', 'csv', 'parquet'].map((format) => platform.runOlh('query', '--format', format, sql)),
  ]);
  expect(result).toMatchObject({ rows: [[1, 1]], incompleteCauses: [expect.stringMatching(cause)] });
  expect(outputs).toMatchObject(Array(4).fill(warning));
  expect((await platform.runQuery(sql, { committedOnly: true })).incompleteCauses).toEqual([]);
});
