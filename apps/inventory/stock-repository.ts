import { hash } from 'node:crypto';
import { type Database, type Db, inBulk } from '../../lib/db/database';
import type { StoredOrder } from '../../lib/order/schema';
import { Problem } from '../../lib/http/problem';
import type { StockDecision } from '../../lib/topics/stock-results';
import { type Movement, recordMovements, sumMovementsSince, toDeliveryMovement, toSaleMovement } from './movements';
import { type StockLevel, reserveStock, toThousandths } from './reservation';
import { loadOutletStocks, saveOutletStocks } from './stock-queries';
import { getOutletKey, type Tables } from './tables';

const MAX_STOCK = 1e11;

export interface StockLine {
  readonly name: string;
  readonly stock: number;
}

export interface DeliveryLine {
  readonly name: string;
  readonly quantity: number;
}

/** Reads and updates the stock. Each update runs in one transaction. */
export class StockRepository {
  constructor(private readonly database: Database<Tables>) {}

  /** Returns a decision for each order, in sequence. A duplicate gets its stored decision and decrements no stock. */
  reserveOrders(orders: readonly StoredOrder[], now = Date.now()): Promise<StockDecision[]> {
    return this.database.transact(async (db) => {
      const eventIds = orders.map(({ eventId }) => eventId);
      const storedDecisions = await inBulk(eventIds, (chunk) =>
        db.selectFrom('decisions').selectAll().where('eventId', 'in', chunk),
      );
      const decisionsByEventId = new Map<string, StockDecision>(storedDecisions.map((row) => [row.eventId, row]));
      const stockByOutlet = await loadOutletStocks(db, groupProductNamesByOutlet(orders));
      const newDecisions: Tables['decisions'][] = [];
      const movements: Movement[] = [];
      const decisions = orders.map((order) =>
        decisionsByEventId.getOrInsertComputed(order.eventId, () => {
          const decision = reserveStock(order, stockByOutlet.get(getOutletKey(order)));
          newDecisions.push({ eventId: order.eventId, ...decision });
          // Untracked sales are recorded too, because a count that arrives later can be dated before them.
          if (order.kind !== 'refund' && decision.result !== 'REJECTED') movements.push(toSaleMovement(order));
          return decision;
        }),
      );
      await inBulk(newDecisions, (chunk) => db.insertInto('decisions').values(chunk));
      await saveOutletStocks(db, stockByOutlet);
      await recordMovements(db, movements, now);
      return decisions;
    });
  }

  async listStock(outlet: string): Promise<StockLine[]> {
    const rows = await this.database.read((db) =>
      db.selectFrom('stock').selectAll().where('outlet', '=', outlet).orderBy('name').execute(),
    );
    return rows.map(({ name, thousandths }) => ({ name: JSON.parse(name) as string, stock: thousandths / 1000 }));
  }

  /** Sets the stock as of `now`. */
  recordCount(outlet: string, lines: readonly StockLine[], now: number): Promise<void> {
    const countedAt = truncateToSecond(now);
    return this.database.transact((db) =>
      updateLevels(db, outlet, lines, countedAt, ({ stock }, level) => ({
        thousandths: toThousandths(stock),
        countedAt,
        // It must supersede a timed count from a client whose clock is slightly ahead.
        lastCountAt: Math.max(now, (level?.lastCountAt ?? 0) + 1),
        lastCountThousandths: toThousandths(stock),
      })),
    );
  }

  /**
   * Sets the stock as of `countedAt`, and applies the sales and deliveries since. A line changes nothing if it is a
   * retry, or if its product has a later count.
   * @throws Problem 422 if the movements since `countedAt` are no longer all retained.
   */
  recordCountAsOf(outlet: string, lines: readonly StockLine[], countedAt: number): Promise<void> {
    return this.database.transact(async (db) => {
      const stockByOutlet = await loadOutletStocks(db, new Map([[outlet, lines.map(({ name }) => name)]]));
      const newLines = lines.filter(({ name, stock }) => {
        const level = stockByOutlet.get(outlet)?.levels.get(name);
        if (level?.lastCountAt === countedAt) return level.lastCountThousandths !== toThousandths(stock);
        return countedAt > (level?.lastCountAt ?? -Infinity);
      });
      if (newLines.length === 0) return;
      const netChanges = await sumMovementsSince(db, outlet, countedAt);
      await updateLevels(db, outlet, newLines, countedAt, ({ name, stock }) => ({
        // Confirmed sales remain confirmed even if they exceed the count, so the stock is clamped at zero.
        thousandths: requireBelowMaxStock(Math.max(toThousandths(stock) + (netChanges.get(name) ?? 0), 0)),
        countedAt,
        lastCountAt: countedAt,
        lastCountThousandths: toThousandths(stock),
      }));
    });
  }

  /**
   * Adds `lines` to the stock. Idempotent by `deliveryId`.
   * @throws Problem 409 if `deliveryId` has been used with different lines.
   */
  recordDelivery(outlet: string, deliveryId: string, lines: readonly DeliveryLine[], now: number): Promise<void> {
    const encodedLines = lines.map(({ name, quantity }) => JSON.stringify([name, quantity]));
    const digest = hash('sha256', encodedLines.sort().join());
    return this.database.transact(async (db) => {
      const storedDelivery = await db
        .selectFrom('deliveries')
        .select('digest')
        .where((row) => row.and({ outlet, deliveryId }))
        .executeTakeFirst();
      if (storedDelivery?.digest === digest) return;
      if (storedDelivery) {
        throw new Problem(
          409,
          `Nothing was changed: deliveryId ${deliveryId} was already used with different products or quantities.`,
        );
      }
      await db.insertInto('deliveries').values({ outlet, deliveryId, digest }).execute();
      const emptyLevel: StockLevel = {
        thousandths: 0,
        countedAt: truncateToSecond(now),
        lastCountAt: null,
        lastCountThousandths: null,
      };
      await updateLevels(db, outlet, lines, truncateToSecond(now), ({ quantity }, level = emptyLevel) => ({
        ...level,
        thousandths: requireBelowMaxStock(level.thousandths + toThousandths(quantity)),
      }));
      await recordMovements(db, [toDeliveryMovement(outlet, lines, now)], now);
    });
  }
}

function groupProductNamesByOutlet(orders: readonly StoredOrder[]): Map<string, string[]> {
  const namesByOutlet = new Map<string, string[]>();
  for (const order of orders) {
    const names = namesByOutlet.getOrInsertComputed(getOutletKey(order), () => []);
    for (const { name } of order.products) names.push(name);
  }
  return namesByOutlet;
}

function requireBelowMaxStock(thousandths: number): number {
  if (thousandths < toThousandths(MAX_STOCK)) return thousandths;
  throw new Problem(422, `Nothing was changed: stock must be below 10^11, and would be ${thousandths / 1000}.`);
}

/** POS clients report whole seconds, and a sale just after a count must not appear to precede it. */
const truncateToSecond = (time: number): number => time - (time % 1000);

/** Replaces the stock level of each line's product with the result of `computeLevel`. */
async function updateLevels<Line extends { name: string }>(
  db: Db<Tables>,
  outlet: string,
  lines: readonly Line[],
  changedAt: number,
  computeLevel: (line: Line, previous: StockLevel | undefined) => StockLevel,
): Promise<void> {
  if (lines.length === 0) return;
  const stockByOutlet = await loadOutletStocks(db, new Map([[outlet, lines.map(({ name }) => name)]]));
  const { trackedSince = changedAt, levels = new Map<string, StockLevel>() } = stockByOutlet.get(outlet) ?? {};
  for (const line of lines) levels.set(line.name, computeLevel(line, levels.get(line.name)));
  stockByOutlet.set(outlet, { trackedSince: Math.min(trackedSince, changedAt), levels });
  await saveOutletStocks(db, stockByOutlet);
}
