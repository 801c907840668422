import { sql } from 'kysely';
import { Database, isDatabaseOutage, type Migrations } from '../../../../lib/db/database';

const MIGRATIONS: Migrations = {
  first: {
    async up(db) {
      await sql`CREATE TABLE notes (text)`.execute(db);
    },
  },
};

test('a full disk is an outage that rolls back the transaction, and writes succeed once there is free space', async () => {
  const database = new Database<{ notes: { text: string } }>(':memory:', MIGRATIONS);
  const insertNotes = () =>
    database.transact(async (db) => {
      for (const text of ['small', 'x'.repeat(500_000)]) await db.insertInto('notes').values({ text }).execute();
    });
  await database.read((db) => sql`PRAGMA max_page_count = 20`.execute(db));
  expect(await insertNotes().catch(isDatabaseOutage)).toBe(true);
  await database.read((db) => sql`PRAGMA max_page_count = 2000`.execute(db));
  await insertNotes();
  expect(await database.read((db) => db.selectFrom('notes').selectAll().execute())).toHaveLength(2);
  expect(await database.transact((db) => sql`SELECT nonsense`.execute(db)).catch(isDatabaseOutage)).toBe(false);
});
