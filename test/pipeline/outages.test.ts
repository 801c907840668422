import { generateSimulatedOrders } from '../../cli/simulation/orders';
import { runOlh } from '../support/olh';
import { createOrder, generateBusinessId, getExpectedDayFilePath, parseLines } from '../support/orders';
import { Platform } from '../support/platform';
import { startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

let testPipeline: TestPipeline;
let platform: Platform;

beforeAll(async () => {
  testPipeline = await startTestPipeline();
  platform = new Platform(testPipeline.addresses);
});
beforeEach(() => testPipeline.pipeline.waitUntilHealthy());
afterAll(() => testPipeline?.stop());

test("100,000 orders are stored exactly once and in Kafka's order, although the ingestor is killed five times", async () => {
  const simulation = {
    seed: 3,
    count: 100_000,
    regionId: '091',
    businesses: 20,
    states: 5,
    days: 2,
    lastDay: '2026-06-11',
  };
  const orders = [...generateSimulatedOrders(simulation)];
  const ingestor = testPipeline.getProcess('ingestor');
  const expectIngestionStarted = async () =>
    expect(await (await fetch(`${ingestor.spec.url}/metrics`)).text()).toMatch(/^olh_orders_landed_total [1-9]/m);

  const acknowledgedEventIds = [];
  for (let sentCount = 0; sentCount < orders.length; sentCount += 1000) {
    acknowledgedEventIds.push(...(await platform.postWithRetry(orders.slice(sentCount, sentCount + 1000))));
    if (sentCount % 20_000 !== 10_000) continue;
    await waitUntil(expectIngestionStarted);
    await ingestor.stop('SIGKILL');
    ingestor.start();
  }

  const expectedLinesByPath = new Map();
  for (const { value } of await platform.kafka.readMessages([...new Set(orders.map(({ businessId }) => businessId))])) {
    const path = getExpectedDayFilePath(JSON.parse(String(value)));
    expectedLinesByPath.set(path, (expectedLinesByPath.get(path) ?? new Set()).add(`${value}\n`));
  }
  const storedEventIds = [];
  for (const [path, lines] of expectedLinesByPath) {
    const text = [...lines].join('');
    await waitUntil(async () => expect((await platform.hdfs.readFile(path)) === text).toBe(true));
    storedEventIds.push(...parseLines(text).map(({ eventId }) => eventId));
  }
  expect(storedEventIds.sort()).toEqual(acknowledgedEventIds.sort());
  expect(new Set(storedEventIds).size).toBe(100_000);
}, 400_000);

test('with Kafka stopped, the producer responds with 503 and states that a retry is safe', async () => {
  const storedOrder = createOrder(generateBusinessId(), { orderId: 1 });
  await platform.postWithRetry([storedOrder]);
  await testPipeline.getProcess('kafka').stop();

  const retriedOrder = { ...storedOrder, orderId: 2 };
  const responses = await Promise.all(
    [retriedOrder, createOrder(generateBusinessId())].map((order) => platform.postOrder(order)),
  );
  for (const { status, headers, body } of responses) {
    expect([status, headers.get('retry-after'), body.mayBeStored]).toEqual([503, '1', false]);
    expect(body.detail).toMatch(/Kafka is unavailable.*retry is safe/);
  }
  expect((await fetch(`${testPipeline.addresses.producer}/readyz`)).status).toBe(503);

  testPipeline.getProcess('kafka').start();
  await platform.postWithRetry([retriedOrder]);
  expect(await platform.flushAndReadDayFile(storedOrder)).toMatchObject([storedOrder, retriedOrder]);
});

test('with HDFS stopped, orders stay pending and an invalid record gets one dead letter, until ingestion resumes', async () => {
  const businessId = generateBusinessId();
  const orders = [1, 2, 3].map((orderId) => createOrder(businessId, { orderId }));
  await platform.postWithRetry(orders.slice(0, 1));
  await platform.waitForDayFile(orders[0], 1);
  const hdfsProcesses = [testPipeline.getProcess('datanode'), testPipeline.getProcess('namenode')];
  await Promise.all(hdfsProcesses.map((child) => child.stop()));

  await platform.postWithRetry(orders.slice(1));
  await platform.kafka.produceMessages(businessId, [{ key: '110022', value: 'never an order' }]);
  await waitUntil(async () => {
    const { healthy, regions } = await platform.getStatus();
    expect(healthy).toBe(false);
    expect(regions[0].waits).toContainEqual({ businessId, cause: expect.stringContaining('No NameNode is serving') });
    expect(await platform.kafka.readDeadLetters(businessId)).toHaveLength(1);
  });

  for (const child of hdfsProcesses) child.start();
  expect(await platform.flushAndReadDayFile(orders[0])).toMatchObject(orders);
  expect(await platform.kafka.readDeadLetters(businessId)).toHaveLength(1);
});

test('a producer completes its in-flight requests before it shuts down', async () => {
  const order = createOrder(generateBusinessId());
  await platform.postWithRetry([order]);
  const kafka = testPipeline.getProcess('kafka');
  const producer = testPipeline.getProcess('producer');

  kafka.sendSignal('SIGSTOP');
  const response = platform.postOrder(order);
  await waitUntil(async () =>
    expect(await (await fetch(`${producer.spec.url}/metrics`)).text()).toMatch(/^olh_send_queue_bytes [1-9]/m),
  );
  const stopped = producer.stop();
  await waitUntil(() => expect(fetch(`${producer.spec.url}/healthz`)).rejects.toThrow());
  kafka.sendSignal('SIGCONT');

  expect((await response).status).toBe(202);
  await stopped;
  await platform.waitForDayFile(order, 2);
  producer.start();
});

test('olh read-again restores a deleted day file', async () => {
  const order = createOrder(generateBusinessId());
  const [eventId] = await platform.postWithRetry([order]);
  await platform.waitUntilCommitted(order.businessId, 1);
  await platform.hdfs.sendRequest('DELETE', getExpectedDayFilePath(order), 'DELETE');

  const ingestor = testPipeline.getProcess('ingestor');
  ingestor.sendSignal('SIGSTOP');
  const runReadAgain = (businessId: string) =>
    runOlh(['read-again', testPipeline.getProcess('kafka').spec.url, '--business', businessId]);
  const result = await runReadAgain(order.businessId).finally(() => ingestor.sendSignal('SIGCONT'));
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining(' 3 partitions') });
  expect(await runReadAgain(generateBusinessId())).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No group named'),
  });
  expect(await platform.waitForDayFile(order, 1)).toMatchObject([{ eventId }]);
});
