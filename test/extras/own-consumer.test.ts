import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { EXAMPLE_CONSUMER_PATH, withExampleConsumer } from '../support/example-consumer';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { waitUntil } from '../support/wait-until';

test("the documentation contains the example's exact source", () => {
  expect(readFileSync('docs/own-consumer.md', 'utf8')).toContain(readFileSync(EXAMPLE_CONSUMER_PATH, 'utf8'));
});

test('the example stores each refund once', async () => {
  const platform = getSharedPlatform();
  const refund = createOrder(generateBusinessId(), { orderId: 1, kind: 'refund', outletId: '00000077777' });
  const [eventId, , , lastEventId] = await platform.postWithRetry([
    refund,
    refund,
    { ...refund, kind: 'sale' },
    { ...refund, orderId: 2 },
  ]);
  await withExampleConsumer(platform, ({ dataDirectory }) =>
    waitUntil(
      () => {
        const rows = new DatabaseSync(join(dataDirectory, 'refunds.sqlite'))
          .prepare('SELECT eventId FROM refunds WHERE outletId = ? ORDER BY rowid')
          .all(refund.outletId);
        expect(rows).toEqual([{ eventId }, { eventId: lastEventId }]);
      },
      60_000,
      500,
    ),
  );
});
