import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { startBundle } from '../support/olh';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const { producer, console: consoleUrl, ingestors } = platform.addresses;

describe.each([
  ['producer', producer, '/api/v1/orders'],
  ['ingestor', ingestors[0], '/api/v1/status'],
  ['console', consoleUrl, '/api/v1/files'],
])('the %s', (name, url, apiPath) => {
  test('serves its health, metrics and API description', async () => {
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    await waitUntil(async () =>
      expect(await (await fetch(`${url}/readyz`)).json()).toMatchObject({ ready: true, problems: [] }),
    );
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^olh_ready [01]$/m);
    expect((await (await fetch(`${url}/openapi.json`)).json()).paths).toHaveProperty([apiPath]);
  });

  test('exits on invalid settings, and names each of them', async () => {
    const { status, stdout } = await startBundle(`apps/${name}`, [], { OLH_PORT: 'eighty', OLH_LOG_LEVEL: 'loud' })
      .done;
    expect(status).toBe(2);
    expect(JSON.parse(stdout).msg).toMatch(/OLH_PORT.*OLH_LOG_LEVEL/);
  });
});

test('logs are JSON, and contain no order contents', async () => {
  const order = createOrder(generateBusinessId(), {
    products: [{ name: 'Confidential Curry', quantity: 1, price: 1 }],
  });
  await platform.postOrder(order);
  await platform.postOrder('{"name": Confidential Curry}');
  await platform.kafka.produceMessages(order.businessId, [{ key: '110022', value: 'Confidential Curry' }]);

  const logDirectory = join(process.env.OLH_TEST_DATA_DIR, 'logs');
  await waitUntil(() => {
    const files = readdirSync(logDirectory).filter((file) => /^(producer|ingestor|console)/.test(file));
    const logs = files.map((file) => readFileSync(join(logDirectory, file), 'utf8')).join('');
    const entries = logs.match(/^\{.*/gm).map((line) => JSON.parse(line));
    expect(entries).toContainEqual(expect.objectContaining({ level: 'warn', topic: order.businessId }));
    expect(logs).not.toContain('Confidential');
  });
});

test('the console rejects a public host name, to prevent DNS rebinding', async () => {
  const status = await new Promise((resolve) => {
    get(`${consoleUrl}/api/v1/files`, { agent: false, headers: { host: 'example.com' } }, (response) =>
      resolve(response.resume().statusCode),
    );
  });
  expect(status).toBe(403);
});

test("the status and the metrics compare the NameNode's objects with the capacity of its default heap", async () => {
  const { count, capacity } = (await platform.getStatus()).hdfs.nameNodeObjects;
  expect(count).toBeGreaterThan(0);
  // The manual states 740,000 day files, of three objects each.
  expect(capacity / 3 / 740_000).toBeCloseTo(1, 1);
  expect(await platform.readMetric(platform.addresses.ingestors[0], 'olh_hdfs_objects_capacity')).toBe(capacity);
  expect((await platform.runOlh('status')).stdout).toContain('at 0% of its capacity');
});

test('every alert rule reads metrics that exist, and has a runbook', async () => {
  const readRepositoryFile = (path) => readFileSync(join(__dirname, '../..', path), 'utf8');
  const rules = readRepositoryFile('monitoring/alerts.yml');
  const { services } = await platform.getStatus();
  const apps = services.filter(({ name }) => !/kafka|node/.test(name));
  const metricsTexts = await Promise.all(apps.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));

  for (const metric of rules.match(/olh_\w+/g)) expect(metricsTexts.join()).toContain(`\n${metric} `);
  for (const [, alert] of rules.matchAll(/alert: (\w+)/g)) {
    expect(readRepositoryFile('docs/operations.md')).toContain(`### ${alert}\n`);
  }
});
