import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { getErrorMessage } from '../support/errors';

export type { DuckDBConnection };

/** Returns `text` as an SQL string literal. */
export const quoteLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export interface DuckDbLimits {
  readonly memoryMb: number;
  /** The directory for data that exceeds `memoryMb`. Without it, a query that needs more memory fails. */
  readonly spillDirectory?: string;
}

/** Runs `callback` on a new connection to the same database, so that it can run concurrently with other queries. */
export type ConnectionRunner = <T>(callback: (db: DuckDBConnection) => Promise<T>) => Promise<T>;

/** Runs `callback` on a new in-memory database, which never downloads extensions, and then closes the database. */
export async function withDuckDb<T>(
  { memoryMb, spillDirectory = '' }: DuckDbLimits,
  callback: (db: DuckDBConnection, withConnection: ConnectionRunner) => Promise<T>,
): Promise<T> {
  const instance = await DuckDBInstance.create(':memory:', {
    memory_limit: `${memoryMb}MiB`,
    temp_directory: spillDirectory,
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  });
  const withConnection: ConnectionRunner = async (useConnection) => {
    const db = await instance.connect();
    try {
      return await useConnection(db);
    } finally {
      db.closeSync();
    }
  };
  return withConnection(async (db) => {
    await db.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
    return callback(db, withConnection);
  }).finally(() => instance.closeSync());
}

export const isOutOfMemory = (error: unknown): boolean => getErrorMessage(error).includes('Out of Memory Error');

/** Runs `sql` and returns its rows as JSON values, in which decimals and 64-bit integers are exact strings. */
export async function queryRows<Row>(db: DuckDBConnection, sql: string): Promise<Row[]> {
  return (await db.runAndReadAll(sql)).getRowObjectsJson() as Row[];
}
