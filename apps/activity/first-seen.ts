import { getCursorKey } from '../../lib/consumer/fetcher';
import { type Database, inBulk } from '../../lib/db/database';
import { type Account, formatAccountKey } from '../../lib/topics/new-accounts';
import type { Tables } from './tables';

const formatPosition = ({ origin }: Account): string => `${getCursorKey(origin)}/${origin.offset}`;

/**
 * Returns the accounts whose origin is the record in which they were first seen. If that record is redelivered, its
 * accounts are returned again, so a crash before the next step loses nothing.
 */
export function filterFirstSeen(database: Database<Tables>, accounts: readonly Account[]): Promise<Account[]> {
  const candidateRows = [...Map.groupBy(accounts, formatAccountKey)].map(([account, [first]]) => ({
    account,
    firstSeen: formatPosition(first as Account),
  }));
  return database.transact(async (db) => {
    await inBulk(candidateRows, (chunk) => db.insertInto('accounts').orIgnore().values(chunk));
    const keys = candidateRows.map(({ account }) => account);
    const rows = await inBulk(keys, (chunk) => db.selectFrom('accounts').selectAll().where('account', 'in', chunk));
    const firstPositions = new Map(rows.map((row) => [row.account, row.firstSeen]));
    return accounts.filter((account) => firstPositions.get(formatAccountKey(account)) === formatPosition(account));
  });
}
