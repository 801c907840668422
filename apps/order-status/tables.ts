import { type Generated, sql } from 'kysely';
import type { OrderStatus } from '../../lib/api/order-status';
import type { Db, Migrations } from '../../lib/db/database';

export interface Tables {
  statuses: OrderStatus & { id: Generated<number> };
  /** A block is a range of ids. `fileName` is random, so that a new database never overwrites an old one's files. */
  blocks: { block: number; fileName: string; changes: number; exportedChanges: number };
}

export const MIGRATIONS: Migrations = {
  '001 first tables': {
    async up({ schema }: Db<unknown>) {
      const textColumns = ['eventId', 'regionId', 'businessId', 'stateId', 'outletId', 'status', 'reason', 'updatedAt'];
      const statuses = schema.createTable('statuses').addColumn('id', 'integer', (column) => column.primaryKey());
      await textColumns
        .reduce((table, name) => table.addColumn(name as 'id', 'text'), statuses)
        .modifyEnd(sql`strict`)
        .execute();
      await schema.createIndex('byEventId').unique().on('statuses').column('eventId').execute();
      await schema
        .createIndex('pending')
        .on('statuses')
        .column('updatedAt')
        .where(sql.ref('status'), '=', 'PENDING')
        .execute();
      await schema
        .createTable('blocks')
        .addColumn('block', 'integer', (column) => column.primaryKey())
        .addColumn('fileName', 'text')
        .addColumn('changes', 'integer')
        .addColumn('exportedChanges', 'integer')
        .modifyEnd(sql`strict`)
        .execute();
    },
  },
};

export const STATUS_FIELDS = [
  'eventId',
  'status',
  'reason',
  'regionId',
  'businessId',
  'stateId',
  'outletId',
  'updatedAt',
] as const;
