// These tests run in order, on one pipeline: first without orders, then with orders, then with servers stopped.
import { readFileSync } from 'node:fs';
import type { Browser, Page } from 'playwright-core';
import { PAGES } from '../../lib/api/pages';
import { GatewayPlatform } from '../support/gateway';
import { createOrder } from '../support/orders';
import { Platform } from '../support/platform';
import { StockClient } from '../support/stock';
import { startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';
import { checkResponsiveLayout, openBrowser } from './browser';

const XSS_PAYLOAD = '<img src=x onerror=alert(1)>';

let testPipeline: TestPipeline;
let platform: Platform;
let browser: Browser;
let page: Page;
let violations: string[];

const waitForText = (text: string | RegExp) => page.getByText(text).first().waitFor();
const clickByRole = (role: 'link' | 'button', name: string | RegExp) =>
  page.getByRole(role, { name, exact: true }).first().click();
const getTable = (name: string) => page.getByRole('region', { name, exact: true });

async function visitAllPages(state: string, expectedTexts: (string | RegExp)[]) {
  for (const [index, title] of Object.values(PAGES).entries()) {
    await clickByRole('link', title);
    await waitForText(expectedTexts[index]);
    await checkResponsiveLayout(page, `${state}-${title}`);
  }
}

beforeAll(async () => {
  testPipeline = await startTestPipeline({ with: ['gateway', 'inventory'] });
  platform = new Platform(testPipeline.addresses);
  ({ browser, page, violations } = await openBrowser(testPipeline.addresses.console));
}, 600_000);

afterEach(async () => expect([violations, await page.locator('img').count()]).toEqual([[], 0]));

afterAll(async () => {
  await browser?.close();
  await testPipeline?.stop();
});

test('without orders, each page shows its empty state, and the overview has a curl command to copy', async () => {
  await page.goto('/');
  await clickByRole('button', 'Copy');
  await waitForText('Copied');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain(
    `curl ${testPipeline.addresses.producer}/api/v1/order`,
  );
  await visitAllPages('empty', [
    'No orders yet',
    'no orders yet',
    'Waiting for orders',
    'Examples',
    'Consumer groups',
    'no open dead letters',
  ]);
});

test('the overview shows the order rate and the row count', async () => {
  await clickByRole('link', 'Overview');
  const simulation = platform.runOlh(
    'simulate',
    '--count',
    '6000',
    '--rate',
    '1000',
    '--days',
    '14',
    '--states',
    '2',
    '--seed',
    '1',
    '--last-day',
    '2026-06-14',
  );
  await page.locator('dt:text("Orders per second") + dd', { hasText: /^[\d,]{3}/ }).waitFor();
  await checkResponsiveLayout(page, 'busy-Overview');
  await simulation;
  await waitForText('6,000 rows');
});

test('an order appears in the tail, is found by either id, and shows its trace, its status and escaped product names', async () => {
  const stockClient = await new StockClient(platform).setStock({ Tea: 1 });
  await clickByRole('link', 'Orders');
  await getTable('Orders').waitFor();
  const [eventId] = await platform.postWithRetry([
    stockClient.createOrder({ [XSS_PAYLOAD]: 2 }, { orderId: "it's <b>1</b>" }),
  ]);
  await waitForText(eventId);
  await checkResponsiveLayout(page, 'busy-Orders');
  await clickByRole('link', eventId);
  for (const text of [
    /offset 0/,
    /Line 1 of \/orders\/091/,
    /\/lake\/orders\/regionId=091/,
    `Unknown product: ${XSS_PAYLOAD}`,
  ]) {
    await waitForText(text);
  }
  expect(await getTable('Products').textContent()).toContain(XSS_PAYLOAD);
  await checkResponsiveLayout(page, 'busy-Trace');
  await clickByRole('link', /offset 0/);
  expect(await getTable('Messages').textContent()).toContain(XSS_PAYLOAD);

  for (const id of [eventId.toUpperCase(), "it's <b>1</b>"]) {
    await page.goto('/orders');
    await page.getByLabel('eventId or orderId').fill(id);
    await page.keyboard.press('Enter');
    await waitUntil(async () =>
      expect(await getTable('Orders').getByRole('link').allTextContents()).toEqual([eventId]),
    );
  }
});

test('sales are charted by each group, and the filters are stored in the URL', async () => {
  await clickByRole('link', 'Sales');
  await page.getByRole('img', { name: 'Net sales in INR, by day' }).waitFor();
  await checkResponsiveLayout(page, 'busy-Sales');
  for (const group of ['hour', 'state', 'outlet', 'product']) {
    await clickByRole('link', `By ${group}`);
    await page.getByRole('img', { name: new RegExp(`INR.*by ${group}`) }).waitFor();
  }
  await waitForText(XSS_PAYLOAD);
  await checkResponsiveLayout(page, 'busy-Products');

  await page.getByLabel('Business').fill('000000002');
  await page.getByLabel('From').fill('2026-06-14');
  await clickByRole('button', 'Apply');
  await clickByRole('link', 'By day');
  await page.reload();
  const [[orderCount]] = await platform.queryRows(
    "SELECT count(*) FROM orders WHERE businessId = '000000002' AND orderDate = '2026-06-14' AND kind = 'sale'",
  );
  await getTable('Net sales in INR').waitFor();
  expect((await getTable('Net sales in INR').getByRole('cell').allTextContents()).slice(0, 2)).toEqual([
    '2026-06-14',
    String(orderCount),
  ]);
  expect(await page.getByLabel('Business').inputValue()).toBe('000000002');
  await page.goBack();
  await page.getByRole('img', { name: /by product/ }).waitFor();
});

test('a query runs by keyboard alone, and its result is shown as a table or a chart, or downloaded', async () => {
  await page.goto('/');
  await waitForText('Region 091');
  for (let count = 0; count < 4; count++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByRole('textbox', { name: 'SQL' }).waitFor();
  for (let count = 0; count < 3; count++) await page.keyboard.press('Tab');
  await page.keyboard.press('Control+A');
  await page.keyboard.insertText(`SELECT '=1' AS "${XSS_PAYLOAD}", count(*) AS orders FROM orders`);
  await page.keyboard.press('Control+Enter');
  expect(await getTable('Result').textContent()).toBe(`${XSS_PAYLOAD}orders=16001`);

  const [download] = await Promise.all([page.waitForEvent('download'), clickByRole('button', 'Download CSV')]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(`${XSS_PAYLOAD},orders\n'=1,6001\n`);
  await clickByRole('link', 'Best sellers');
  await waitForText('Chicken Burger');
  await page.getByText('order_items', { exact: true }).last().click();
  await checkResponsiveLayout(page, 'busy-SQL');
  await clickByRole('button', 'Show as chart');
  await page.getByRole('img', { name: 'The result' }).waitFor();
  await checkResponsiveLayout(page, 'busy-Chart');
  await page.getByRole('textbox', { name: 'SQL' }).press('Control+A');
  await page.keyboard.type('SELECT nonsense FROM orders ');
  await clickByRole('button', 'Run');
  expect(await page.getByRole('alert').textContent()).toContain('nonsense');
});

test("Kafka shows its brokers, topics, messages and a group's lag", async () => {
  await testPipeline.getProcess('inventory').stop();
  await platform.postWithRetry([1, 2, 3].map((orderId) => createOrder('000000001', { orderId })));
  await clickByRole('link', 'Kafka');
  await clickByRole('link', '000000001');
  await page.getByRole('row', { name: 'orderLakeHouseInventoryGroup 3 3' }).waitFor();
  const getNewestOffset = async () => Number(await getTable('Messages').getByRole('cell').first().textContent());
  const firstPageOffset = await getNewestOffset();
  await checkResponsiveLayout(page, 'busy-Kafka');
  await clickByRole('link', 'Older messages');
  await waitUntil(async () => expect(await getNewestOffset()).toBe(firstPageOffset - 20));
  await waitForText(/Leads \d+ partitions/);
  testPipeline.getProcess('inventory').start();
});

test('a dead letter is corrected and replayed, or discarded', async () => {
  const order = createOrder('000000009', { products: [{ name: XSS_PAYLOAD, quantity: 0, price: 1 }] });
  await platform.kafka.produceMessages(
    '000000009',
    [JSON.stringify(order), 'junk'].map((value) => ({ key: '110022', value })),
  );
  await clickByRole('link', 'Dead letters');
  await clickByRole('link', '091-0');
  await clickByRole('button', 'Replay');
  await waitForText('It needs a correction');
  await checkResponsiveLayout(page, 'busy-Dead letters');
  const recordInput = page.getByLabel('Record value');
  await recordInput.fill((await recordInput.inputValue()).replace('"quantity":0', '"quantity":1'));
  await clickByRole('button', 'Replay as corrected');
  await waitForText('Dead letter 091-0: replayed');
  expect(await platform.waitForDayFile(order, 1)).toMatchObject([{ products: [{ name: XSS_PAYLOAD, quantity: 1 }] }]);
  await clickByRole('link', '091-1');
  await waitForText('Dead letter 091-1: open');
  await clickByRole('button', 'Discard');
  await waitForText('no open dead letters');
});

test('the overview and incomplete results count the orders that are pending at the gateway for a stopped producer', async () => {
  await testPipeline.getProcess('producer').stop('SIGKILL');
  const orders = Array.from({ length: 25 }, (_, index) => createOrder('000000001', { orderId: `queued-${index}` }));
  await new GatewayPlatform(testPipeline.addresses).postWithRetry(orders);
  for (const path of ['/sales', '/orders?id=queued-0', '/sql?sql=FROM orders LIMIT 1']) {
    await page.goto(path);
    await waitForText(/^The result is incomplete.* 25 are pending at the gateway/);
  }
  await clickByRole('link', 'Overview');
  await waitForText('25 pending');
  await page.locator('dt:text("Freshness") + dd', { hasText: /\d s lag/ }).waitFor();
  testPipeline.getProcess('producer').start();
  await waitForText('Up to date');
});

test('with servers stopped, each page reports the cause', async () => {
  await testPipeline.getProcess('namenode').stop('SIGKILL');
  await platform.postWithRetry([createOrder('000000001', { orderId: 'blocked' })]);
  await clickByRole('link', 'Overview');
  await waitForText(/Business 000000001 is blocked: No NameNode/);
  await checkResponsiveLayout(page, 'down-HDFS');
  await testPipeline.getProcess('kafka').stop('SIGKILL');
  await visitAllPages('down', [
    /Not responding: kafka-091-1/,
    'No NameNode',
    'No NameNode',
    'No NameNode',
    /Kafka at .* is unreachable/,
    /Kafka at .* is unreachable/,
  ]);
  await testPipeline.getProcess('console').stop('SIGKILL');
  await clickByRole('link', 'Overview');
  await waitForText('The console is not responding');
});
