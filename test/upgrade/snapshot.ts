import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { requestJson } from '../support/http';
import { parseLines } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import { getLagByConsumer } from './consumer-lag';
import { BUSINESSES, getStockUrl, LAST_REPORTED_DAY } from './fixtures';
import type { RunningPlatform } from './running-platform';

/** The columns of the released table. A later version may add more. */
const ORDER_COLUMNS = `eventId, receivedAt, regionId, businessId, stateId, outletId, orderId, orderTime,
  utcOffsetMinutes, orderDate, orderMonth, kind, currency, products, discount, gross, total, extra`;

export type Snapshot = Awaited<ReturnType<typeof takeSnapshot>>;

/** Waits until every order is processed, and reads all of the platform's data through its public interfaces. */
export async function takeSnapshot(platform: RunningPlatform) {
  const { dayFiles, orders } = await waitUntilIdle(platform);
  const queryByEventId = async (sql: string) =>
    Object.fromEntries((await platform.queryRows(sql)).map(([eventId, ...cells]) => [eventId, cells]));
  return {
    dayFiles,
    orders,
    rows: await queryByEventId(`SELECT ${ORDER_COLUMNS} FROM orders`),
    tableTotals: await platform.queryTableTotals(),
    statuses: await queryByEventId('SELECT eventId, status, reason, updatedAt FROM order_status'),
    reports: await readReports(platform),
    stock: (await requestJson('GET', getStockUrl(platform))).body,
    tokens: (await platform.runCliAsJson('token', 'list')).tokens,
    deadLetters: (await platform.runCliAsJson('dead-letters', 'list', '--all')).deadLetters,
    activity: await platform.runCliAsJson('activity', '--summary'),
    archive: await readArchive(platform),
  };
}

function waitUntilIdle(platform: RunningPlatform) {
  const assertIdle = async () => {
    const lags = Object.entries(await getLagByConsumer(platform));
    assert.deepEqual(
      lags.filter(([, lag]) => lag > 0),
      [],
    );
    const dayFiles: Record<string, string> = {};
    for (const path of await platform.hdfs.listFiles('/orders')) dayFiles[path] = await platform.hdfs.readFile(path);
    const orders = Object.values(dayFiles).flatMap(parseLines);
    const [[rowCount, statusCount]] = await platform.queryRows(
      "SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM order_status WHERE status <> 'PENDING')",
    );
    assert.deepEqual({ rowCount, statusCount }, { rowCount: orders.length, statusCount: orders.length });
    return { dayFiles, orders };
  };
  return waitUntil(assertIdle, 60_000, 500);
}

/** Reads reports whose filters exclude the backlog's orders, so that the upgrade must not change them. */
async function readReports(platform: RunningPlatform) {
  const readReport = (businessId: string, group: string) =>
    platform.runCliAsJson('report', '--business', businessId, '--by', group, '--to', LAST_REPORTED_DAY);
  return {
    simulated: await readReport(BUSINESSES.simulated, 'day'),
    imported: await readReport(BUSINESSES.imported, 'product'),
    stocked: await readReport(BUSINESSES.stocked, 'day'),
  };
}

async function readArchive({ hdfs }: RunningPlatform) {
  const records = [];
  for (const path of await hdfs.listFiles('/archive')) {
    records.push(...parseLines(gunzipSync(await hdfs.sendRequest('GET', path, 'OPEN')).toString()));
  }
  return records;
}
