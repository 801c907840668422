import { quoteLiteral } from '../db/duckdb';
import { toDuckDbType, TABLE_SCHEMA } from './schema';

/** Returns a subquery for the rows of the data files at `localPaths`, whose directories give the partition columns. */
export function createScanSql(localPaths: readonly string[]): string {
  if (localPaths.length === 0) {
    const nullColumns = TABLE_SCHEMA.fields.map(({ name, type }) => `NULL::${toDuckDbType(type)} AS ${name}`);
    return `(SELECT ${nullColumns.join(', ')} WHERE false)`;
  }
  // Spark writes timestamps as INT96, which DuckDB reads without a time zone. They are in UTC, as is the connection.
  const columns = TABLE_SCHEMA.fields.map(({ name, type }) =>
    type === 'timestamp' ? `${name}::timestamptz AS ${name}` : name,
  );
  const pathList = localPaths.map(quoteLiteral).join(', ');
  // `hive_types_autocast` would convert the ids in the directory names to numbers.
  return `(SELECT ${columns.join(', ')} FROM read_parquet([${pathList}], hive_partitioning = true, hive_types_autocast = false))`;
}

/** Returns a subquery for the rows of segments, which are local Parquet files with every column of the table. */
export function createSegmentScanSql(localPaths: readonly string[]): string {
  if (localPaths.length === 0) return createScanSql([]);
  return `(FROM read_parquet([${localPaths.map(quoteLiteral).join(', ')}], hive_partitioning = false))`;
}

/**
 * Returns the expression for quantity × price of the struct named `product`. The cast forces 128-bit arithmetic:
 * DuckDB multiplies two decimals of at most 18 digits in 64 bits, which could overflow.
 */
export const createGrossSql = (product: string): string => `${product}.quantity::decimal(19,3) * ${product}.price`;

export const SIGN_SQL = "(CASE kind WHEN 'refund' THEN -1 ELSE 1 END)::tinyint";

/** Returns the statements that create the `orders` and `order_items` views over the subquery `rowsSql`. */
export const createOrderViewsSql = (rowsSql: string): string => `
  CREATE OR REPLACE VIEW orders AS
  SELECT * REPLACE (extra::json AS extra), make_timestamp(epoch_us(orderTime) + utcOffsetMinutes * 60000000::bigint) AS localTime
  FROM ${rowsSql};

  CREATE OR REPLACE VIEW order_items AS
  SELECT * EXCLUDE (product), product.name, product.quantity, product.price, product.discount,
    ${SIGN_SQL} * (${createGrossSql('product')} - product.discount) AS amount, product.extra::json AS extra
  FROM (
    SELECT * EXCLUDE (products, discount, gross, total, extra),
      generate_subscripts(products, 1) AS position, unnest(products) AS product
    FROM orders
  )`;
