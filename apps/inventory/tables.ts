import { sql } from 'kysely';
import type { Db, Migrations } from '../../lib/db/database';
import type { StockDecision } from '../../lib/topics/stock-results';
import type { StockLevel } from './reservation';

/** `outlet` is `{businessId}/{outletId}`, and times are in milliseconds. */
export interface Tables {
  outlets: { outlet: string; trackedSince: number };
  /** `name` is a JSON string, since SQLite's text functions stop at a NUL. */
  stock: StockLevel & { outlet: string; name: string };
  deliveries: { outlet: string; deliveryId: string; digest: string };
  decisions: StockDecision & { eventId: string };
  /** One sale or delivery. `changes` is JSON: `[name, signed thousandths][]`. */
  movements: { outlet: string; occurredAt: number; recordedAt: number; changes: string };
  /** `movements` has all of the outlet's movements that occurred after `incompleteUntil`. */
  movementGaps: { outlet: string; incompleteUntil: number };
}

/** The `movementGaps` key for the time before `movements` existed. */
export const ALL_OUTLETS = '*';

export const getOutletKey = ({ businessId, outletId }: Record<'businessId' | 'outletId', string>): string =>
  `${businessId}/${outletId}`;

export const MIGRATIONS: Migrations = {
  '001 first tables': {
    async up({ schema }: Db<unknown>) {
      const options = sql`strict, without rowid`;
      await schema
        .createTable('outlets')
        .addColumn('outlet', 'text', (column) => column.primaryKey())
        .addColumn('trackedSince', 'integer')
        .modifyEnd(options)
        .execute();
      await schema
        .createTable('stock')
        .addColumn('outlet', 'text')
        .addColumn('name', 'text')
        .addColumn('thousandths', 'integer', (column) => column.notNull().check(sql`thousandths >= 0`))
        .addColumn('countedAt', 'integer')
        .addPrimaryKeyConstraint('stockKey', ['outlet', 'name'])
        .modifyEnd(options)
        .execute();
      await schema
        .createTable('deliveries')
        .addColumn('outlet', 'text')
        .addColumn('deliveryId', 'text')
        .addColumn('digest', 'text')
        .addPrimaryKeyConstraint('deliveriesKey', ['outlet', 'deliveryId'])
        .modifyEnd(options)
        .execute();
      await schema
        .createTable('decisions')
        .addColumn('eventId', 'text', (column) => column.primaryKey())
        .addColumn('result', 'text')
        .addColumn('reason', 'text')
        .modifyEnd(options)
        .execute();
    },
  },
  '002 timed counts': {
    async up(db: Db<unknown>) {
      const statements = [
        sql`ALTER TABLE stock ADD COLUMN lastCountAt integer`,
        sql`ALTER TABLE stock ADD COLUMN lastCountThousandths integer`,
        sql`UPDATE stock SET lastCountAt = countedAt`,
        sql`CREATE TABLE movements (
          outlet text NOT NULL, occurredAt integer NOT NULL, recordedAt integer NOT NULL, changes text NOT NULL
        ) STRICT`,
        sql`CREATE INDEX movementsByOutlet ON movements (outlet, occurredAt)`,
        sql`CREATE INDEX movementsByAge ON movements (recordedAt)`,
        sql`CREATE TABLE movementGaps (outlet text PRIMARY KEY, incompleteUntil integer NOT NULL) STRICT, WITHOUT ROWID`,
        sql`INSERT INTO movementGaps SELECT ${ALL_OUTLETS}, ${Date.now()}
          WHERE EXISTS (SELECT 1 FROM decisions) OR EXISTS (SELECT 1 FROM deliveries)`,
      ];
      for (const statement of statements) await statement.execute(db);
    },
  },
};
