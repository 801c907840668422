// The released code populates a platform, and the current code starts on its data. The tests share that platform, and
// run in order.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createBearerHeader, requestJson } from '../support/http';
import { findFreePortBase } from '../support/test-pipeline';
import { sumOrders } from '../support/totals';
import { getGroupProgress } from './consumer-lag';
import { ReleasedExample } from './example-consumer';
import { createOrder } from './fixtures';
import { buildRelease, RELEASED_COMMIT, REPOSITORY_DIRECTORY } from './release';
import { RunningPlatform } from './running-platform';
import { type Snapshot, takeSnapshot } from './snapshot';
import { Workload } from './workload';

const SETUP_TIMEOUT_MS = 900_000;
const tempDirectory = mkdtempSync(join(tmpdir(), 'olh-upgrade-'));

let workload: Workload;
let example: ReleasedExample;
let platform: RunningPlatform;
/** Taken under the released code, before the backlog is created. */
let before: Snapshot;
/** Taken under the current code, after it has consumed the backlog. */
let after: Snapshot;

const getEventIds = (orders: readonly { eventId: string }[]) => orders.map(({ eventId }) => eventId).sort();
const getRefundIds = ({ orders }: Snapshot) => getEventIds(orders.filter(({ kind }) => kind === 'refund'));

/** Kafka holds a retry as one more record, so only the activity log and the archive grow. */
async function expectUnchangedData() {
  expect(await takeSnapshot(platform)).toEqual({ ...after, activity: expect.anything(), archive: expect.anything() });
  expect(await platform.runCliAsJson('verify')).toMatchObject({ ok: true, tableRows: after.orders.length });
}

beforeAll(async () => {
  const releaseDirectory = await buildRelease(RELEASED_COMMIT);
  const options = { dataDirectory: join(tempDirectory, 'platform'), portBase: await findFreePortBase() };
  example = new ReleasedExample(releaseDirectory, tempDirectory);
  {
    await using released = await RunningPlatform.start({ ...options, codeDirectory: releaseDirectory });
    workload = new Workload(released, tempDirectory);
    await workload.populatePlatform();
    before = await takeSnapshot(released);
    await example.runUntilCaughtUp(releaseDirectory, released);
    await workload.createBacklog();
  }
  platform = await RunningPlatform.start({ ...options, codeDirectory: REPOSITORY_DIRECTORY });
  after = await takeSnapshot(platform);
}, SETUP_TIMEOUT_MS);

afterAll(async () => {
  await platform?.stop();
  rmSync(tempDirectory, { recursive: true, force: true });
});

test('every day file keeps its bytes', () => {
  expect(before.orders.length).toBeGreaterThan(300);
  for (const [path, text] of Object.entries(before.dayFiles)) {
    expect(after.dayFiles[path]?.slice(0, text.length)).toBe(text);
  }
});

test('the backlog of the business topics and of the dispatch queue is stored exactly once', () => {
  // Records that were written straight to Kafka are keyed by their offsets, whatever their order_id.
  const kafkaEventIds = getEventIds(after.orders.filter(({ order_id }) => order_id === 'kafka-backlog'));
  expect(new Set(kafkaEventIds).size).toBe(2);
  expect(getEventIds(after.orders)).toEqual(
    [...getEventIds(before.orders), ...workload.backlogEventIds, ...kafkaEventIds].sort(),
  );
});

test('the table keeps its rows, and its totals equal those of the day files', async () => {
  expect(after.rows).toMatchObject(before.rows);
  expect(after.tableTotals).toEqual({ ...sumOrders(after.orders), duplicateCount: 0 });
  expect(await platform.runCliAsJson('verify')).toMatchObject({ ok: true, tableRows: after.orders.length });
});

test('the reports are the same, with rejected orders excluded from sales', () => {
  expect(before.reports.stocked).toMatchObject([{ orders: 1, rejectedOrders: 2 }]);
  expect(after.reports).toMatchObject(before.reports);
});

test('statuses are kept, and the backlog decrements the stock that the release left', async () => {
  expect(after.statuses).toMatchObject(before.statuses);
  const { eventId } = before.orders.find(({ orderId }) => orderId === 'insufficient');
  expect((await requestJson('GET', `${platform.addresses.orderStatus}/api/v1/order/${eventId}`)).body).toMatchObject({
    status: 'REJECTED',
    reason: 'Insufficient stock: Mouse',
  });
  expect(after.stock).toMatchObject([
    { name: 'Keyboard', stock: 13 - 4 },
    { name: 'Mouse', stock: 1 },
  ]);
});

test('a valid token still works, and a revoked token does not', async () => {
  expect(after.tokens).toMatchObject(before.tokens);
  const url = `${platform.addresses.gateway}/api/v1/order/${workload.backlogEventIds[0]}`;
  expect((await requestJson('GET', url, undefined, createBearerHeader(workload.tokens.valid))).status).toBe(200);
  expect((await requestJson('GET', url, undefined, createBearerHeader(workload.tokens.revoked))).body).toMatchObject({
    status: 401,
    detail: expect.stringContaining('revoked'),
  });
});

test('dead letters keep their ids and states', () => {
  expect(before.deadLetters.map(({ state }) => state)).toEqual(['replayed', 'discarded', 'open']);
  expect(after.deadLetters).toMatchObject(before.deadLetters);
});

test('the archive has each record once, and no existing account is reported as new', async () => {
  const { recordCount } = await getGroupProgress(platform, 'orderLakeHouseActivityGroup');
  const positions = new Set(after.archive.map(({ topic, partition, offset }) => `${topic}/${partition}/${offset}`));
  expect([after.archive.length, positions.size]).toEqual([recordCount, recordCount]);
  expect(after.archive).toEqual(expect.arrayContaining(before.archive.map((line) => expect.objectContaining(line))));
  expect(after.activity).toMatchObject({
    archived: recordCount,
    'new-business': before.activity['new-business'],
    'new-outlet': before.activity['new-outlet'],
  });
});

test('the released example consumer resumes from its offsets, on its SQLite file', async () => {
  const [firstRefundId] = getRefundIds(before);
  expect(example.listRefundIds()).toEqual(getRefundIds(before));
  // This row would return if the consumer lost its offsets and read the topics from the start.
  example.deleteRefund(firstRefundId);
  await example.runUntilCaughtUp(REPOSITORY_DIRECTORY, platform);
  expect(example.listRefundIds()).toEqual(getRefundIds(after).filter((eventId) => eventId !== firstRefundId));
});

test('retries, a repeated import, delivery and replay, and reposted lines add nothing', async () => {
  await workload.repeatSteps(platform);
  expect(await platform.postWithRetry(after.orders)).toEqual(after.orders.map(({ eventId }) => eventId));
  await expectUnchangedData();
});

test('a rebuild gives the same rows and reports', async () => {
  const rowCount = after.orders.length;
  expect(await platform.runCliAsJson('lake', 'rebuild')).toMatchObject({ rowsBefore: rowCount, rows: rowCount });
  await expectUnchangedData();
});

test('a dead letter that the release left open can be replayed', async () => {
  const order = createOrder({ orderId: 'open' });
  const correction = join(tempDirectory, 'open.json');
  writeFileSync(correction, JSON.stringify(order));
  await platform.runCli('dead-letters', 'replay', '091-2', '--file', correction);
  await platform.waitUntilTableContains([...after.orders, order]);
});
