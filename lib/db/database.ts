import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Kysely } from 'kysely';
import { type Migration, Migrator } from 'kysely/migration';
import { getErrorMessage, toError } from '../support/errors';
import { createSqliteDialect } from './sqlite-dialect';

/** The Kysely query builder that `read`, `transact` and migrations receive. */
export type Db<Tables> = Kysely<Tables>;

/** Migrations by name. Each runs once, in name order. A released migration must never change. */
export type Migrations = Record<string, Migration>;

type DbCallback<Tables, T> = (db: Db<Tables>) => Promise<T>;

interface Connection<Tables> {
  readonly sqlite: DatabaseSync;
  readonly kysely: Db<Tables>;
}

const PRAGMAS = ['journal_mode = WAL', 'synchronous = FULL', 'cache_size = -65536', 'temp_store = MEMORY'];

/** SQLite allows 32,766 bound parameters per statement, which is 16 per row. */
const ROWS_PER_STATEMENT = 2000;

/** SQLite's primary result codes for failures that are independent of the statement. */
const OUTAGE_CODES = {
  BUSY: 5,
  LOCKED: 6,
  NOMEM: 7,
  READONLY: 8,
  IOERR: 10,
  CORRUPT: 11,
  FULL: 13,
  CANTOPEN: 14,
  PROTOCOL: 15,
  NOTADB: 26,
};

/** A service's SQLite database. It is opened and migrated on first use. If that fails, the next use retries. */
export class Database<Tables> {
  private connection: Promise<Connection<Tables>> | undefined;

  constructor(
    private readonly path: string,
    private readonly migrations: Migrations,
  ) {}

  /** Runs `work` outside a transaction. */
  async read<T>(work: DbCallback<Tables, T>): Promise<T> {
    const { kysely } = await this.getConnection();
    return kysely.connection().execute(work);
  }

  /** Runs `work` in a write transaction, which is atomic, and durable once the promise resolves. */
  async transact<T>(work: DbCallback<Tables, T>): Promise<T> {
    return runInTransaction(await this.getConnection(), work);
  }

  private getConnection(): Promise<Connection<Tables>> {
    this.connection ??= this.openConnection().catch((error: unknown) => {
      this.connection = undefined;
      throw new DatabaseOpenError(`Cannot open database ${this.path}: ${getErrorMessage(error)}`);
    });
    return this.connection;
  }

  private async openConnection(): Promise<Connection<Tables>> {
    mkdirSync(dirname(this.path), { recursive: true });
    const sqlite = new DatabaseSync(this.path);
    try {
      for (const pragma of PRAGMAS) sqlite.exec(`PRAGMA ${pragma}`);
      const connection = { sqlite, kysely: new Kysely<Tables>({ dialect: createSqliteDialect(sqlite) }) };
      const provider = { getMigrations: () => Promise.resolve(this.migrations) };
      await runInTransaction(connection, async (db) => {
        const { error } = await new Migrator({ db, provider }).migrateToLatest();
        if (error) throw toError(error);
      });
      return connection;
    } catch (error) {
      sqlite.close();
      throw error;
    }
  }
}

class DatabaseOpenError extends Error {}

/**
 * Kysely's transactions are deferred: one that has read fails at its first write if another connection has written
 * since. `BEGIN IMMEDIATE` takes the write lock first.
 */
function runInTransaction<Tables, T>({ sqlite, kysely }: Connection<Tables>, work: DbCallback<Tables, T>): Promise<T> {
  return kysely.connection().execute(async (db) => {
    sqlite.exec('BEGIN IMMEDIATE');
    try {
      const result = await work(db);
      sqlite.exec('COMMIT');
      return result;
    } finally {
      // SQLite rolls back automatically after some errors, such as a full disk.
      if (sqlite.isTransaction) sqlite.exec('ROLLBACK');
    }
  });
}

/** Whether `error` is independent of the statement, as with a full disk or another process's lock. */
export function isDatabaseOutage(error: unknown): boolean {
  // The low byte of an extended result code is the primary result code.
  const { errcode = 0 } = error as { errcode?: number };
  return error instanceof DatabaseOpenError || Object.values(OUTAGE_CODES).includes(errcode & 0xff);
}

/** Executes one statement per chunk of `items`, to stay within SQLite's parameter limit, and returns all rows. */
export async function inBulk<Item, Row>(
  items: readonly Item[],
  buildStatement: (chunk: Item[]) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    const chunk = items.slice(start, start + ROWS_PER_STATEMENT);
    rows.push(await buildStatement(chunk).execute());
  }
  return rows.flat();
}
