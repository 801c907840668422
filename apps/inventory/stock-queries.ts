import { type Db, inBulk } from '../../lib/db/database';
import type { OutletStock } from './reservation';
import type { Tables } from './tables';

/** Loads the stock of the named products, by outlet. Outlets that have no stock are omitted. */
export async function loadOutletStocks(
  db: Db<Tables>,
  productNamesByOutlet: ReadonlyMap<string, Iterable<string>>,
): Promise<Map<string, OutletStock>> {
  const outlets = await inBulk([...productNamesByOutlet.keys()], (chunk) =>
    db.selectFrom('outlets').selectAll().where('outlet', 'in', chunk),
  );
  const stockByOutlet = new Map<string, OutletStock>();
  for (const { outlet, trackedSince } of outlets) {
    const names = [...new Set(productNamesByOutlet.get(outlet))].map((name) => JSON.stringify(name));
    const rows = await inBulk(names, (chunk) =>
      db.selectFrom('stock').selectAll().where('outlet', '=', outlet).where('name', 'in', chunk),
    );
    const levels = new Map(
      rows.map(({ name, thousandths, countedAt, lastCountAt, lastCountThousandths }) => [
        JSON.parse(name) as string,
        { thousandths, countedAt, lastCountAt, lastCountThousandths },
      ]),
    );
    stockByOutlet.set(outlet, { trackedSince, levels });
  }
  return stockByOutlet;
}

export async function saveOutletStocks(db: Db<Tables>, stockByOutlet: ReadonlyMap<string, OutletStock>): Promise<void> {
  const outlets = [...stockByOutlet].map(([outlet, { trackedSince }]) => ({ outlet, trackedSince }));
  await inBulk(outlets, (chunk) => db.replaceInto('outlets').values(chunk));
  const rows = [...stockByOutlet].flatMap(([outlet, { levels }]) =>
    [...levels].map(([name, level]) => ({ outlet, name: JSON.stringify(name), ...level })),
  );
  await inBulk(rows, (chunk) => db.replaceInto('stock').values(chunk));
}
