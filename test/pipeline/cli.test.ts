import { runOlh, startOlh } from '../support/olh';
import { createOrder, generateBusinessId, getExpectedDayFilePath, parseLines } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { findFreePortBase } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();

test('status lists every service with its URL, health and pid', async () => {
  const { stdout } = await waitUntil(async () => {
    const result = await platform.runOlh('status', '--json');
    expect(result.status).toBe(0);
    return result;
  });
  const expectedNames = ['kafka', 'namenode', 'datanode', 'producer', 'ingestor', 'console'];
  expect(JSON.parse(stdout).services).toEqual(
    expect.arrayContaining(
      expectedNames.map((name) =>
        expect.objectContaining({ name, url: expect.any(String), healthy: true, pid: expect.any(Number) }),
      ),
    ),
  );
  expect((await platform.runOlh('status')).stdout).toMatch(/^producer-091 +http:\S+ +\d+ +ok$/m);
});

test('ls and cat show the contents of HDFS', async () => {
  const order = createOrder(generateBusinessId());
  await platform.postWithRetry([order, order]);
  await platform.waitForDayFile(order, 2);
  const text = await platform.hdfs.readFile(getExpectedDayFilePath(order));

  expect((await platform.runOlh('ls', `091/${order.businessId}`)).stdout).toContain(
    `/orders/091/${order.businessId}/110022/\n`,
  );
  const { entries } = JSON.parse(
    (await platform.runOlh('ls', '-R', '--json', `/orders/091/${order.businessId}`)).stdout,
  );
  expect(entries.at(-1)).toMatchObject({ path: getExpectedDayFilePath(order), type: 'file', bytes: text.length });
  expect((await platform.runOlh('cat', getExpectedDayFilePath(order), `091/${order.businessId}`)).stdout).toBe(
    text + text,
  );
});

test('tail prints newly ingested orders of the requested business and state only', async () => {
  const order = createOrder(generateBusinessId());
  const tail = startOlh([
    'tail',
    '--business',
    order.businessId,
    '--state',
    '110022',
    '--url',
    platform.addresses.console,
  ]);
  try {
    await waitUntil(() => expect(tail.output.stderr).toContain('Waiting'));
    await platform.postWithRetry([createOrder(generateBusinessId()), { ...order, stateId: '400001' }]);
    const eventIds = [];
    for (const orderId of [1, 2, 3]) {
      eventIds.push(...(await platform.postWithRetry([{ ...order, orderId }])));
      await waitUntil(() => expect(parseLines(tail.output.stdout).map(({ eventId }) => eventId)).toEqual(eventIds));
    }
  } finally {
    tail.child.kill();
  }
});

test('simulate stores its orders, and a second run with the same seed adds none', async () => {
  const args = [
    'simulate',
    '--count',
    '700',
    '--businesses',
    '1',
    '--states',
    '1',
    '--seed',
    '5',
    '--last-day',
    '2020-03-04',
  ];
  expect((await platform.runOlh(...args)).stdout).toContain('Posted 700 orders');
  expect(JSON.parse((await platform.runOlh(...args, '--rate', '1000', '--json')).stdout).seconds).toBeGreaterThan(0.69);

  expect(
    await platform.flushAndReadDayFile(createOrder('000000001', { orderTime: '2020-03-04T12:00:00Z' })),
  ).toHaveLength(700);
});

test.each([
  [['cat', '/orders/404'], '/orders/404 does not exist'],
  [['tail', '--business', '1'], 'exactly 9 digits'],
  [['simulate', '--count', 'many'], 'Expected an integer'],
  [['simulate', '--region', '044'], 'Region 044 has no producer'],
])('olh %j fails with an explanation', async (args, message) => {
  expect(await platform.runOlh(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('a command explains how to start the pipeline if none is running', async () => {
  const result = await runOlh(['status', '--url', `http://127.0.0.1:${await findFreePortBase()}`]);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('olh up') });
});
