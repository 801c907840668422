import { HdfsClient } from '../../lib/hdfs/client';
import { startOlh } from '../support/olh';
import { createOrder, generateBusinessId, getExpectedDayFilePath } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();

async function runVerify(businessId: string) {
  const { status, stdout } = await platform.runOlh('verify', '--json', '--business', businessId);
  return { status, ...JSON.parse(stdout) };
}

async function ingestThreeOrders() {
  const businessId = generateBusinessId();
  const orders = [1, 2, 3].map((orderId) => createOrder(businessId, { orderId, note: 'as sent' }));
  await platform.postWithRetry(orders);
  const lines = (await platform.waitForDayFile(orders[0], 3)).map((line) => `${JSON.stringify(line)}\n`);
  return { businessId, orders, lines };
}

test('retries and dead letters are not violations', async () => {
  const { businessId, orders } = await ingestThreeOrders();
  await platform.postWithRetry(orders.map((order) => ({ ...order, note: 'as retried' })));
  await platform.kafka.produceMessages(businessId, [{ key: '110022', value: 'never an order' }]);

  await waitUntil(async () =>
    expect(await runVerify(businessId)).toMatchObject({
      status: 0,
      ok: true,
      records: 7,
      landed: 3,
      deadLetters: 1,
      onTheirWay: 0,
    }),
  );
});

test.each([
  ['missing', ([line1, , line3]) => line1 + line3],
  ['doubled', ([line1, line2, line3]) => line1 + line2 + line3 + line2],
  ['altered', ([line1, line2, line3]) => line1 + line2.replace('250', '25') + line3],
  ['altered', ([line1, line2, line3]) => line1 + line2.replace('as sent', 'edited') + line3],
  ['torn', ([line1, line2, line3]) => `${line1 + line2}half a li\n${line3}`],
])('the violation "%s" is reported with its day file (%#)', async (violation, corruptFile) => {
  const { businessId, orders, lines } = await ingestThreeOrders();
  await platform.waitUntilCommitted(businessId, 3);
  await platform.hdfs.sendRequest(
    'PUT',
    getExpectedDayFilePath(orders[0]),
    'CREATE',
    { overwrite: true },
    corruptFile(lines),
  );

  const { status, findings } = await runVerify(businessId);
  expect(status).toBe(1);
  expect(findings).toContainEqual({
    breach: violation,
    where: expect.stringContaining(getExpectedDayFilePath(orders[0])),
  });
});

test('the table must have every line of an idle day file, but not of an old one that is open again', async () => {
  const { businessId, orders, lines } = await ingestThreeOrders();
  const path = getExpectedDayFilePath(orders[0]);
  const backdateFile = () => platform.hdfs.sendRequest('PUT', path, 'SETTIMES', { modificationtime: 1000 });
  await waitUntil(async () => expect(await runVerify(businessId)).toMatchObject({ ok: true, tableRows: 3 }));

  const hdfs = new HdfsClient(platform.addresses.nameNodes, 'hadoop');
  const writer = await waitUntil(() => hdfs.openForAppend(path));
  await backdateFile();
  // The line has no journal entry, so the table never receives it.
  await writer.write([Buffer.from(lines[0].replace(/"eventId":"\w{8}/, '"eventId":"00000000'))]);
  await writer.sync();
  expect(await runVerify(businessId)).toMatchObject({ ok: true, landed: 3, tableRows: 3 });

  await writer.close();
  await backdateFile();
  expect(await runVerify(businessId)).toMatchObject({ status: 1, missing: 1, tableRows: 3 });
});

test('a slow audit prints its progress to stderr, and only the result to stdout', async () => {
  const { businessId } = await ingestThreeOrders();
  const lake = (await platform.getStatus()).services.find(({ name }) => name === 'lake');
  process.kill(lake.pid, 'SIGSTOP');
  const { output, done } = startOlh([
    'verify',
    '--json',
    '--business',
    businessId,
    '--url',
    platform.addresses.console,
  ]);
  try {
    await waitUntil(() => expect(output.stderr).toContain('Audited 1 of 1 topics and partitions, 1 day file reads\n'));
  } finally {
    process.kill(lake.pid, 'SIGCONT');
  }
  expect(JSON.parse((await done).stdout)).toMatchObject({ ok: true, landed: 3 });
});

test('a blocked order counts as pending, and status reports the cause', async () => {
  const { businessId, orders } = await ingestThreeOrders();
  const setQuota = (storagespacequota) =>
    platform.hdfs.sendRequest('PUT', `/orders/091/${businessId}`, 'SETQUOTA', { storagespacequota });
  await setQuota(1);
  try {
    await platform.postWithRetry([{ ...orders[0], orderId: 4 }]);
    expect(await runVerify(businessId)).toMatchObject({ status: 0, landed: 3, onTheirWay: 1 });

    const [ingestor] = platform.addresses.ingestors;
    await waitUntil(async () => {
      const blockedBusinesses = [{ businessId, cause: expect.stringContaining('Quota') }];
      expect(await (await fetch(`${ingestor}/readyz`)).json()).toMatchObject({
        lag: 1,
        waits: blockedBusinesses,
        hdfs: { freeBytes: expect.any(Number) },
      });
      expect(await (await fetch(`${ingestor}/metrics`)).text()).toMatch(
        /^olh_consumer_wait\{topic="\d+",cause=".*Quota.*"\} 1$/m,
      );
      expect(await platform.runOlh('status')).toMatchObject({
        status: 1,
        stdout: expect.stringMatching(/is blocked: .*Quota/),
      });
    });
    expect(await platform.readMetric(ingestor, 'olh_consumer_oldest_record_seconds')).toBeGreaterThan(0);
    expect(await platform.readMetric(ingestor, 'olh_kafka_free_bytes')).toBeGreaterThan(0);
  } finally {
    await setQuota(-1);
  }
  await platform.waitForDayFile(orders[0], 4);
});
