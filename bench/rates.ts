// Throughput without a baseline: the gateway compared with the producer, olh import, and each consumer in isolation.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatCsv } from '../lib/support/spreadsheet';
import type { Order } from '../lib/order/schema';
import { waitUntil } from '../test/support/wait-until';
import { createToken } from '../test/support/gateway';
import { requestJson } from '../test/support/http';
import { startOlh } from '../test/support/olh';
import { Platform } from '../test/support/platform';
import { startTestPipeline, type TestPipeline, createEnvOverride } from '../test/support/test-pipeline';
import { toBatchBodies, computePercentile, postAll } from './support/load';
import { generateOrderLines, generateWorkloadOrders } from './support/orders';
import { measureSeconds } from './support/process';
import { formatMeasurement } from './support/benchmark';
import { getPeakRssMb } from '../test/support/process-memory';

const CONSUMERS = ['inventory', 'order-status', 'activity'];

let seed = 0;
const createWorkload = () => ({ seed: ++seed, shape: 'typical' as const });

async function postOrders(label: string, url: string, lines: string[], batchSize?: number, headers = '') {
  const latencies: number[] = [];
  const seconds = await (batchSize
    ? postAll(`${url}/api/v1/orders`, toBatchBodies(lines, batchSize), 4, { headers, latencies })
    : postAll(`${url}/api/v1/order`, lines, 64, { headers, latencies }));
  if (label) {
    console.log(
      `${label}: ${formatMeasurement(lines.length / seconds)} per second, median ${formatMeasurement(computePercentile(latencies, 0.5))} ms, p99 ${formatMeasurement(computePercentile(latencies, 0.99))} ms`,
    );
  }
}

/** Every order decrements stock, which is the most expensive case. */
async function measureConsumers(testPipeline: TestPipeline) {
  const orders = [...generateWorkloadOrders(createWorkload(), 300_000)].map((order): Order => ({
    ...order,
    orderTime: '2999-01-01T00:00:00Z',
  }));
  const stock = [...new Set(orders.flatMap(({ products }) => products.map(({ name }) => name)))].map((name) => ({
    name,
    stock: 1e6,
  }));
  for (const outlet of new Set(orders.map(({ businessId, outletId }) => `${businessId}/${outletId}`))) {
    await requestJson('PUT', `${testPipeline.addresses.inventory}/api/v1/stock/${outlet}`, stock);
  }
  await testPipeline.getProcess('inventory').stop();
  await postOrders(
    '',
    testPipeline.addresses.producer,
    orders.map((order) => JSON.stringify(order)),
    500,
  );
  for (const child of CONSUMERS.map(testPipeline.getProcess)) {
    const getBacklogSize = async () => (await requestJson('GET', `${child.spec.url}/readyz`)).body.backlog.records;
    const seconds = await measureSeconds(async () => {
      child.start();
      await waitUntil(async () => assert.ok((await getBacklogSize()) > 0));
      await waitUntil(async () => assert.equal(await getBacklogSize(), 0), 600_000);
    });
    console.log(
      `${child.spec.name} alone, from its start: ${formatMeasurement(orders.length / seconds)} per second, peak ${formatMeasurement(getPeakRssMb(child.pid))} MB`,
    );
    await child.stop();
  }
}

async function measureIntakeEndpoints(testPipeline: TestPipeline) {
  const { token } = await createToken(new Platform(testPipeline.addresses), '000000001');
  const generateLines = (count: number) =>
    Array.from(generateWorkloadOrders(createWorkload(), count, 1), (order) => JSON.stringify(order));
  for (const name of ['producer', 'gateway'] as const) {
    const url = testPipeline.addresses[name];
    const headers = `Authorization: Bearer ${token}\r\n`;
    await postOrders('', url, generateLines(40_000), undefined, headers);
    await postOrders(`${name}, single orders`, url, generateLines(60_000), undefined, headers);
    await postOrders(`${name}, batches of 500`, url, generateLines(300_000), 500, headers);
  }
  await waitUntil(async () =>
    assert.equal((await requestJson('GET', `${testPipeline.addresses.producer}/readyz`)).body.backlog.records, 0),
  );
}

function toCsv(orders: Order[]) {
  const fields = [
    'businessId',
    'regionId',
    'stateId',
    'outletId',
    'orderId',
    'orderTime',
    'kind',
    'currency',
    'discount',
  ];
  const rows = orders.flatMap((order) =>
    order.products.map(({ name, quantity, price }) =>
      [...fields.map((field) => order[field] ?? ''), name, quantity, price].join(),
    ),
  );
  return formatCsv([[...fields.slice(0, -1), 'orderDiscount', 'name', 'quantity', 'price']]) + rows.join('\n');
}

async function measureImports(testPipeline: TestPipeline, count: number) {
  await postOrders(
    `the batch endpoint, ${formatMeasurement(count)} orders`,
    testPipeline.addresses.producer,
    generateOrderLines(createWorkload(), count),
    500,
  );
  for (const format of ['ndjson', 'csv']) {
    const file = join(testPipeline.dataDirectory, `orders.${format}`);
    writeFileSync(
      file,
      format === 'csv'
        ? toCsv([...generateWorkloadOrders(createWorkload(), count)])
        : generateOrderLines(createWorkload(), count).join('\n'),
    );
    let peakRssMb = 0;
    const seconds = await measureSeconds(async () => {
      const { child, done } = startOlh(['import', file, '--url', testPipeline.addresses.console]);
      const samplingTimer = setInterval(
        () =>
          Promise.resolve()
            .then(() => {
              peakRssMb = getPeakRssMb(child.pid);
            })
            .catch(() => undefined),
        200,
      );
      assert.equal((await done.finally(() => clearInterval(samplingTimer))).status, 0);
    });
    console.log(
      `olh import, ${format}: ${formatMeasurement(count / seconds)} per second, peak ${formatMeasurement(peakRssMb)} MB`,
    );
  }
}

async function main() {
  const testPipeline = await startTestPipeline({
    with: ['gateway', 'inventory', 'activity'],
    overrideSpec: createEnvOverride({ OLH_RATE_LIMIT: '1000000' }),
  });
  try {
    for (const name of ['ingestor', 'lake', 'order-status', 'activity']) await testPipeline.getProcess(name).stop();
    await measureConsumers(testPipeline);
    await measureIntakeEndpoints(testPipeline);
    for (const count of [100_000, 1_000_000]) await measureImports(testPipeline, count);
  } finally {
    await testPipeline.stop();
  }
}

void main();
