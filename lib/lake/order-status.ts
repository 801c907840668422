import { quoteLiteral } from '../db/duckdb';

// The order status files are a stored format, which docs/inventory.md describes.

export const STATUS_ROOT = '/lake/order_status';

export const STATUS_COLUMNS = {
  eventId: 'varchar',
  regionId: 'varchar',
  businessId: 'varchar',
  stateId: 'varchar',
  outletId: 'varchar',
  status: 'varchar',
  reason: 'varchar',
  updatedAt: 'timestamptz',
};

/** Returns the statement that creates the `order_status` view over the Parquet files at `localPaths`. */
export function createStatusViewSql(localPaths: readonly string[]): string {
  if (localPaths.length === 0) {
    const nullColumns = Object.entries(STATUS_COLUMNS).map(([name, type]) => `NULL::${type} AS ${name}`);
    return `CREATE OR REPLACE VIEW order_status AS SELECT ${nullColumns.join()} WHERE false`;
  }
  const pathList = localPaths.map(quoteLiteral).join();
  return `CREATE OR REPLACE VIEW order_status AS FROM read_parquet([${pathList}], hive_partitioning = false)`;
}
