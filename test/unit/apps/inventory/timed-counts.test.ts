import * as fc from 'fast-check';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { StockRepository } from '../../../../apps/inventory/stock-repository';
import { MIGRATIONS, type Tables } from '../../../../apps/inventory/tables';
import { Database } from '../../../../lib/db/database';
import { SAMPLE_ORDER } from '../../../../lib/order/schema';
import { DAY_MS } from '../../../../lib/support/units';
import { assertAsyncProperty } from '../../fixtures/properties';

const OUTLET = `${SAMPLE_ORDER.businessId}/${SAMPLE_ORDER.outletId}`;
const START = Date.parse('2026-06-11T00:00:00Z');

const directory = mkdtempSync(join(tmpdir(), 'olh-stock-'));
afterAll(() => rmSync(directory, { recursive: true }));

const openRepository = (path = ':memory:') => new StockRepository(new Database<Tables>(path, MIGRATIONS));

const createSale = (eventId: string, soldAt: number, quantities: Record<string, number>) => ({
  ...SAMPLE_ORDER,
  eventId,
  orderTime: new Date(soldAt).toISOString(),
  receivedAt: new Date(soldAt).toISOString(),
  products: Object.entries(quantities).map(([name, quantity]) => ({ name, quantity, price: 1 })),
});

test('stock is the latest count minus the sales since, in any arrival order and with any retries', async () => {
  const NAMES = ['a', 'b\0"'];
  const event = fc.record({
    isCount: fc.boolean(),
    names: fc.subarray(NAMES, { minLength: 1 }),
    quantity: fc.integer({ min: 1, max: 9 }),
  });
  // An event's index is its time in seconds. The first is a count of every product.
  const scenario = fc.array(event, { maxLength: 8 }).chain((rest) => {
    const events = [{ isCount: true, names: NAMES, quantity: 0 }, ...rest];
    const indexes = [...events.keys(), ...events.keys()];
    return fc.tuple(fc.constant(events), fc.shuffledSubarray(indexes, { minLength: indexes.length }));
  });
  await assertAsyncProperty(
    fc.asyncProperty(scenario, async ([events, arrivals]) => {
      const expected: Record<string, number> = {};
      for (const { isCount, names, quantity } of events) {
        for (const name of names) expected[name] = isCount ? 1000 + quantity : expected[name] - quantity;
      }

      const repository = openRepository();
      // Without a level for each product, a sale could be rejected for an unknown product.
      await repository.recordDelivery(
        OUTLET,
        'first',
        NAMES.map((name) => ({ name, quantity: 1000 })),
        START - 1000,
      );
      for (const index of arrivals) {
        const { isCount, names, quantity } = events[index];
        const time = START + index * 1000;
        if (isCount) {
          const lines = names.map((name) => ({ name, stock: 1000 + quantity }));
          await repository.recordCountAsOf(OUTLET, lines, time);
        } else {
          const quantities = Object.fromEntries(names.map((name) => [name, quantity]));
          await repository.reserveOrders([createSale(String(index), time, quantities)], START);
        }
      }
      expect(Object.fromEntries((await repository.listStock(OUTLET)).map(({ name, stock }) => [name, stock]))).toEqual(
        expected,
      );
    }),
  );
});

test('a count from before an expired movement gets 422, and a retry of any age is still accepted', async () => {
  const repository = openRepository();
  const lines = [{ name: 'Tea', stock: 10 }];
  await repository.recordCountAsOf(OUTLET, lines, START);
  await repository.reserveOrders([createSale('old', START + 2000, { Tea: 1 })], START + 2000);
  await repository.reserveOrders([createSale('new', START + 8 * DAY_MS, { Tea: 2 })], START + 8 * DAY_MS);

  await expect(repository.recordCountAsOf(OUTLET, lines, START + 1000)).rejects.toMatchObject({ status: 422 });
  await repository.recordCountAsOf(OUTLET, lines, START);
  expect(await repository.listStock(OUTLET)).toEqual([{ name: 'Tea', stock: 7 }]);
  await repository.recordCountAsOf(OUTLET, lines, START + 3000);
  expect(await repository.listStock(OUTLET)).toEqual([{ name: 'Tea', stock: 8 }]);
});

test('a database of the first release retains its stock, and rejects a count from before its migration', async () => {
  const path = join(directory, 'inventory.sqlite');
  await new Database(path, { '001 first tables': MIGRATIONS['001 first tables'] }).read(() => Promise.resolve());
  new DatabaseSync(path).exec(`
    INSERT INTO outlets VALUES ('${OUTLET}', ${START});
    INSERT INTO stock VALUES ('${OUTLET}', '"Tea"', 4000, ${START});
    INSERT INTO decisions VALUES ('sold', 'APPROVED', NULL)`);

  const repository = openRepository(path);
  const lines = [{ name: 'Tea', stock: 9 }];
  await expect(repository.recordCountAsOf(OUTLET, lines, START + 1000)).rejects.toMatchObject({ status: 422 });
  await repository.recordCountAsOf(OUTLET, lines, START - 1000);
  await repository.reserveOrders([createSale('sold', START, { Tea: 2 }), createSale('new', START, { Tea: 1 })]);
  expect(await repository.listStock(OUTLET)).toEqual([{ name: 'Tea', stock: 3 }]);
  await repository.recordCountAsOf(OUTLET, lines, Date.now() + 1);
  expect(await repository.listStock(OUTLET)).toEqual(lines);
});
