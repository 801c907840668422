import { sql } from 'kysely';
import type { OrderStatus } from '../../lib/api/order-status';
import { type Database, inBulk } from '../../lib/db/database';
import { ROWS_PER_BLOCK, markBlocksChanged } from './export-tracker';
import { STATUS_FIELDS, type Tables } from './tables';

/** Stores each order's status. An order and its result may arrive in either order, and any number of times. */
export class OrderStatusRepository {
  constructor(private readonly database: Database<Tables>) {}

  findStatus(eventId: string): Promise<OrderStatus | undefined> {
    return this.database.read((db) =>
      db.selectFrom('statuses').select(STATUS_FIELDS).where('eventId', '=', eventId).executeTakeFirst(),
    );
  }

  /** Upserts `statuses`. Only `PENDING` and `FAILED` can be overwritten, and never by `PENDING`. */
  saveStatuses(statuses: readonly OrderStatus[]): Promise<void> {
    return this.database.transact(async (db) => {
      const changedRows = await inBulk(statuses, (chunk) =>
        db
          .insertInto('statuses')
          .values(chunk)
          .onConflict((conflict) =>
            conflict
              .column('eventId')
              .doUpdateSet((row) => ({
                status: row.ref('excluded.status'),
                reason: row.ref('excluded.reason'),
                updatedAt: row.ref('excluded.updatedAt'),
              }))
              .where('statuses.status', 'in', ['PENDING', 'FAILED'])
              .where('excluded.status', '!=', 'PENDING'),
          )
          .returning('id'),
      );
      await markBlocksChanged(db, changedRows);
    });
  }

  /** Sets up to `ROWS_PER_BLOCK` orders that have been `PENDING` since before `cutoff` to `FAILED`. */
  failOverdueOrders(cutoff: Date, reason: string): Promise<void> {
    return this.database.transact(async (db) => {
      const overdueIds = db
        .selectFrom('statuses')
        .select('id')
        // SQLite uses the partial index only for a literal, not for a bound parameter.
        .where('status', '=', sql.lit('PENDING'))
        .where('updatedAt', '<', cutoff.toISOString())
        .limit(ROWS_PER_BLOCK);
      const changedRows = await db
        .updateTable('statuses')
        .set({ status: 'FAILED', reason, updatedAt: new Date().toISOString() })
        .where('id', 'in', overdueIds)
        .returning('id')
        .execute();
      await markBlocksChanged(db, changedRows);
    });
  }
}
