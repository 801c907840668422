// The log of recent sales and deliveries, which are applied to a stock count that arrives late.
import { sql } from 'kysely';
import { type Db, inBulk } from '../../lib/db/database';
import { toEpochMs } from '../../lib/order/order-time';
import type { Product, StoredOrder } from '../../lib/order/schema';
import { Problem } from '../../lib/http/problem';
import { DAY_MS } from '../../lib/support/units';
import { toThousandths } from './reservation';
import { ALL_OUTLETS, getOutletKey, type Tables } from './tables';

const RETENTION_DAYS = 7;
/** Bounds the work in one transaction. It exceeds the orders per round, so rows are deleted faster than added. */
const MAX_DELETED_ROWS = 10_000;

export type Movement = Omit<Tables['movements'], 'recordedAt'>;

type ProductQuantity = Pick<Product, 'name' | 'quantity'>;

const encodeChanges = (lines: readonly ProductQuantity[], sign: 1 | -1): string =>
  JSON.stringify(lines.map(({ name, quantity }) => [name, sign * toThousandths(quantity)]));

export function toSaleMovement(order: StoredOrder): Movement {
  const soldAt = toEpochMs(order.orderTime);
  const receivedAt = Date.parse(order.receivedAt);
  // A sale that is dated in the future would otherwise be subtracted from every count until then.
  const occurredAt = receivedAt < soldAt ? receivedAt : soldAt;
  return { outlet: getOutletKey(order), occurredAt, changes: encodeChanges(order.products, -1) };
}

export const toDeliveryMovement = (
  outlet: string,
  lines: readonly ProductQuantity[],
  occurredAt: number,
): Movement => ({
  outlet,
  occurredAt,
  changes: encodeChanges(lines, 1),
});

/** Appends `movements`, and deletes those recorded more than `RETENTION_DAYS` before `now`. */
export async function recordMovements(db: Db<Tables>, movements: readonly Movement[], now: number): Promise<void> {
  await inBulk(movements, (chunk) =>
    db.insertInto('movements').values(chunk.map((movement) => ({ ...movement, recordedAt: now }))),
  );
  const expiredRows = sql`
    SELECT rowid FROM movements WHERE recordedAt < ${now - RETENTION_DAYS * DAY_MS}
    ORDER BY recordedAt, rowid LIMIT ${sql.lit(MAX_DELETED_ROWS)}`;
  await sql`
    INSERT INTO movementGaps SELECT outlet, occurredAt FROM movements WHERE rowid IN (${expiredRows})
    ON CONFLICT (outlet) DO UPDATE SET incompleteUntil = max(incompleteUntil, excluded.incompleteUntil)`.execute(db);
  await sql`DELETE FROM movements WHERE rowid IN (${expiredRows})`.execute(db);
}

/**
 * @returns Each product's net change in thousandths, from `countedAt` inclusive.
 * @throws Problem 422 if some of those movements are not in the log.
 */
export async function sumMovementsSince(
  db: Db<Tables>,
  outlet: string,
  countedAt: number,
): Promise<Map<string, number>> {
  const gap = await db
    .selectFrom('movementGaps')
    .select('incompleteUntil')
    .where('outlet', 'in', [outlet, ALL_OUTLETS])
    .orderBy('incompleteUntil', 'desc')
    .executeTakeFirst();
  if (gap && countedAt <= gap.incompleteUntil) {
    throw new Problem(
      422,
      `Nothing was changed: /countedAt must be after ${new Date(gap.incompleteUntil).toISOString()}, because earlier sales and deliveries are not retained. Count the stock again.`,
    );
  }
  // `->` returns the name as JSON, as the `stock` table stores it.
  const { rows } = await sql<{ nameJson: string; thousandths: number }>`
    SELECT change.value -> 0 AS nameJson, total(change.value ->> 1) AS thousandths
    FROM movements, json_each(changes) AS change
    WHERE outlet = ${outlet} AND occurredAt >= ${countedAt} GROUP BY nameJson`.execute(db);
  return new Map(rows.map(({ nameJson, thousandths }) => [JSON.parse(nameJson) as string, thousandths]));
}
