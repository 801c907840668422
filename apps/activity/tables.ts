import { sql } from 'kysely';
import type { Db, Migrations } from '../../lib/db/database';
import type { Watermark } from '../../lib/kafka/watermark';

/** A `source` is `{topicId}/{partition}`. */
export interface Tables {
  /** The position of the record in which each account was first seen, as `{source}/{offset}`. */
  accounts: { account: string; firstSeen: string };
  /** The archive holds each source's records up to this watermark. */
  archived: Watermark & { source: string };
  /** The archive's open file, if there is one. Bytes after `length` are uncommitted. */
  segment: { path: string; length: number; owner: string };
}

export const MIGRATIONS: Migrations = {
  '001 first tables': {
    async up({ schema }: Db<unknown>) {
      const createKeyedTable = (table: string, key: string): ReturnType<typeof schema.createTable<string>> =>
        schema
          .createTable(table)
          .addColumn(key, 'text', (column) => column.primaryKey())
          .modifyEnd(sql`strict, without rowid`);
      await createKeyedTable('accounts', 'account').addColumn('firstSeen', 'text').execute();
      await createKeyedTable('archived', 'source').addColumn('nextOffset', 'integer').execute();
      await createKeyedTable('segment', 'path').addColumn('length', 'integer').addColumn('owner', 'text').execute();
    },
  },
  '002 timestamps of archived records': {
    up: ({ schema }: Db<unknown>) => schema.alterTable('archived').addColumn('maxTimestamp', 'integer').execute(),
  },
};
