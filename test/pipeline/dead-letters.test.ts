import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const tempDirectory = mkdtempSync(join(tmpdir(), 'olh-letters-'));
afterAll(() => rmSync(tempDirectory, { recursive: true }));

const runDeadLetters = (...args: string[]) => platform.runOlh('dead-letters', ...args);

async function listDeadLetters(topic: string, ...options: string[]) {
  const { deadLetters } = JSON.parse((await runDeadLetters('list', '--json', '--limit', '10000', ...options)).stdout);
  return deadLetters.filter((deadLetter) => deadLetter.topic === topic);
}

async function createDeadLetter(topic: string, value: string) {
  await platform.kafka.produceMessages(topic, [{ key: '110022', value }]);
  return waitUntil(async () => (await listDeadLetters(topic))[0].id);
}

function writeCorrectionFile(order: object) {
  const path = join(tempDirectory, `${Math.random()}.json`);
  writeFileSync(path, JSON.stringify(order, null, 2));
  return path;
}

test('a dead letter is listed with its reason, shown byte for byte, and counted until it is discarded', async () => {
  const topic = generateBusinessId();
  const value = 'not \u001b[31m JSON';
  const id = await createDeadLetter(topic, value);

  expect(await listDeadLetters(topic)).toMatchObject([
    { state: 'open', offset: 0, reason: expect.stringContaining('not valid JSON') },
  ]);
  expect((await runDeadLetters('show', id, '--raw')).stdout).toBe(value);
  expect((await runDeadLetters('show', id)).stdout).toContain('not \uFFFD[31m JSON');
  const getOpenCount = async () => (await platform.getStatus()).regions[0].openDeadLetters;
  const initialCount = await getOpenCount();

  expect(await runDeadLetters('discard', id, id)).toMatchObject({ status: 0 });
  expect([await listDeadLetters(topic), await getOpenCount()]).toEqual([[], initialCount - 1]);
  expect(await listDeadLetters(topic, '--all')).toMatchObject([{ id, state: 'discarded' }]);
});

test('an order on the wrong topic is replayed to the correct one, and repeated replays store it once', async () => {
  const topic = generateBusinessId();
  const order = createOrder(generateBusinessId());
  const id = await createDeadLetter(topic, JSON.stringify(order));

  const results = [
    ...(await Promise.all([runDeadLetters('replay', id), runDeadLetters('replay', id)])),
    await runDeadLetters('replay', id),
  ];
  const storedOrders = await platform.flushAndReadDayFile(order);
  expect(storedOrders).toMatchObject([order]);
  for (const result of results) {
    expect(result).toMatchObject({ status: 0, stdout: `Replayed ${id} as ${storedOrders[0].eventId}.\n` });
  }
  expect(await runDeadLetters('discard', id)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has been replayed'),
  });
});

test('an invalid order needs a correction, and only one of two concurrent corrections is stored', async () => {
  const order = createOrder(generateBusinessId());
  const id = await createDeadLetter(order.businessId, JSON.stringify({ ...order, outletId: '1' }));
  expect(await runDeadLetters('replay', id)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/needs a correction.*outletId/),
  });
  expect(
    (await runDeadLetters('replay', id, '--file', writeCorrectionFile({ ...order, regionId: '044' }))).stderr,
  ).toContain('region 044');

  const corrections = [order, { ...order, outletId: '00000000002' }];
  const results = await Promise.all(
    corrections.map((correction) => runDeadLetters('replay', id, '--file', writeCorrectionFile(correction))),
  );
  expect(results.map(({ status }) => status).sort()).toEqual([0, 1]);
  const acceptedCorrection = corrections[results.findIndex(({ status }) => status === 0)];
  expect(await runDeadLetters('replay', id, '--file', writeCorrectionFile(acceptedCorrection))).toMatchObject({
    status: 0,
  });
  expect(await platform.flushAndReadDayFile(order)).toMatchObject([acceptedCorrection]);
});

test.each([
  ['091-999999', 'no dead letter 091-999999'],
  ['044-0', 'No ingestor of region 044'],
  ['7', 'such as 091-0'],
])('the id %s is rejected', async (id, message) => {
  expect(await runDeadLetters('show', id)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('a filter lists and discards only the matching dead letters, and one command discards many ids', async () => {
  const largeTopic = generateBusinessId();
  const otherTopic = generateBusinessId();
  const repeatRecord = (count: number, value: string) => Array(count).fill({ key: '110022', value });
  await platform.kafka.produceMessages(largeTopic, [...repeatRecord(3000, 'not JSON'), ...repeatRecord(1000, '{}')]);
  await createDeadLetter(otherTopic, 'not JSON');
  await platform.waitUntilCommitted(largeTopic, 4000);

  const runDiscard = async (...args: string[]) => (await runDeadLetters('discard', ...args)).stdout;
  expect(await runDiscard('--business', largeTopic, '--before', '2020-01-01')).toBe('Discarded 0 dead letters.\n');
  expect(await runDiscard('--business', largeTopic, '--reason', 'valid json')).toBe('Discarded 3,000 dead letters.\n');
  const ids = (await listDeadLetters(largeTopic, '--business', largeTopic)).map(({ id }) => id);
  expect(await runDeadLetters('discard', ...ids, '091-999999')).toEqual({
    status: 1,
    stdout: 'Discarded 1,000 dead letters.\n',
    stderr: expect.stringContaining('no dead letter 091-999999'),
  });
  expect([await listDeadLetters(largeTopic), await listDeadLetters(otherTopic)]).toMatchObject([
    [],
    [{ state: 'open' }],
  ]);
  expect(await runDeadLetters('discard')).toMatchObject({ status: 1, stderr: expect.stringContaining('--all') });
});
