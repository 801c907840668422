import { randomBytes } from 'node:crypto';
import type { OrderStatus } from '../../lib/api/order-status';
import { type Database, type Db, inBulk } from '../../lib/db/database';
import { STATUS_FIELDS, type Tables } from './tables';

export const ROWS_PER_BLOCK = 10_000;

type Block = Tables['blocks'];

/** Statuses are exported to HDFS in blocks of consecutive rows. This tracks which blocks changed since their export. */
export class ExportTracker {
  constructor(private readonly database: Database<Tables>) {}

  /** Returns the blocks that have changed since their export, or whose file is not among `exportedFileNames`. */
  async listUnexported(exportedFileNames: ReadonlySet<string>): Promise<Block[]> {
    const blocks = await this.database.read((db) => db.selectFrom('blocks').selectAll().execute());
    return blocks.filter(
      ({ changes, exportedChanges, fileName }) => changes > exportedChanges || !exportedFileNames.has(fileName),
    );
  }

  readRows({ block }: Block): Promise<OrderStatus[]> {
    const firstId = block * ROWS_PER_BLOCK;
    const lastId = firstId + ROWS_PER_BLOCK - 1;
    return this.database.read((db) =>
      db
        .selectFrom('statuses')
        .select(STATUS_FIELDS)
        .where((row) => row.between('id', firstId, lastId))
        .execute(),
    );
  }

  async markExported({ block, changes }: Block): Promise<void> {
    await this.database.transact((db) =>
      db.updateTable('blocks').set({ exportedChanges: changes }).where('block', '=', block).execute(),
    );
  }
}

/** Increments the change count of each block that contains one of `rows`. */
export async function markBlocksChanged(db: Db<Tables>, rows: readonly { id: number }[]): Promise<void> {
  const blocks = [...new Set(rows.map(({ id }) => Math.floor(id / ROWS_PER_BLOCK)))].map((block) => ({
    block,
    fileName: `${String(block).padStart(6, '0')}-${randomBytes(6).toString('hex')}.parquet`,
    changes: 1,
    exportedChanges: 0,
  }));
  await inBulk(blocks, (chunk) =>
    db
      .insertInto('blocks')
      .values(chunk)
      .onConflict((conflict) =>
        conflict.column('block').doUpdateSet((row) => ({ changes: row('blocks.changes', '+', 1) })),
      ),
  );
}
