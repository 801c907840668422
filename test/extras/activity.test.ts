import { verifyActivityRecords } from '../support/activity';
import { startOlh } from '../support/olh';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();

test('each simulated record, malformed or not, is archived once and logged once', async () => {
  const businessIds = ['000000001', '000000002'];
  expect(
    (await platform.runOlh('simulate', '--count', '2000', '--businesses', '2', '--malformed', '3', '--seed', '1'))
      .status,
  ).toBe(0);
  await platform.kafka.produceMessages(businessIds[0], [{ key: null, value: null }]);
  const entries = await verifyActivityRecords(platform, businessIds);
  expect(entries.filter(({ type }) => type === 'error')).toHaveLength(61);

  const { stdout } = await platform.runOlh('activity', '--summary', '--json', '--business', businessIds[1]);
  const businessEntries = entries.filter(({ origin }) => origin.topic === businessIds[1]);
  expect(JSON.parse(stdout)).toMatchObject({
    'new-business': 1,
    event: businessEntries.filter(({ type }) => type === 'event').length,
  });
  const accountKeys = (await platform.kafka.readMessages(['new-accounts']))
    .map(({ key }) => String(key))
    .filter((key) => key.startsWith('00000000'));
  expect(new Set(accountKeys).size).toBe(entries.filter(({ type }) => type.startsWith('new-')).length);
});

test('--follow prints new entries as they are logged', async () => {
  const businessId = generateBusinessId();
  const { child, output } = startOlh([
    'activity',
    '--follow',
    '--business',
    businessId,
    '--url',
    platform.addresses.console,
  ]);
  try {
    for (const orderId of [1, 2]) {
      const [eventId] = await platform.postWithRetry([createOrder(businessId, { orderId })]);
      await waitUntil(() => expect(output.stdout).toContain(`sale ${eventId} at outlet 00000000001, 2 products`));
    }
  } finally {
    child.kill();
  }
});
