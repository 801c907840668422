import type { REPORT_GROUPS } from '../../../lib/api/lake';
import { quoteLiteral } from '../../../lib/db/duckdb';
import { AMOUNT_TYPE } from '../../../lib/lake/schema';
import { createGrossSql, SIGN_SQL } from '../../../lib/lake/views';
import { isDate } from '../../../lib/order/order-time';
import { Problem } from '../../../lib/http/problem';
import { DAY_MS } from '../../../lib/support/units';
import { isTimeZone } from '../../../lib/support/time-zone';
import { createRejectedOrdersSql } from './rejected-orders-sql';

/** The upper bound on how far `timeZone` and `dayStarts` combined can move an order from its `orderDate`. */
const MAX_SHIFT_DAYS = 3;
/** In an order with more products than this, duplicate names are found by sorting instead of by linear search. */
const MAX_UNSORTED_PRODUCTS = 100;

export interface ReportOptions {
  readonly by: (typeof REPORT_GROUPS)[number];
  readonly regionId?: string | undefined;
  readonly businessId?: string | undefined;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  readonly timeZone?: string | undefined;
  readonly dayStarts: string;
  readonly acrossBusinesses: boolean;
  readonly acrossRegions: boolean;
}

/** @throws Problem 400 for values that match the endpoint's schema but are still invalid. */
export function validateReportOptions({ from, to, timeZone }: ReportOptions): void {
  for (const [name, date] of Object.entries({ from, to })) {
    if (date !== undefined && !isDate(date)) throw new Problem(400, `"${name}" must be a valid date; got ${date}.`);
  }
  if (from !== undefined && to !== undefined && from > to) {
    throw new Problem(400, `"from" (${from}) must not be after "to" (${to}).`);
  }
  if (timeZone !== undefined && !isTimeZone(timeZone)) {
    throw new Problem(
      400,
      `${timeZone} is not a time zone. "timeZone" must be an IANA name, such as Asia/Kolkata or UTC.`,
    );
  }
}

/** Whether the partitions of `orderMonth` can contain any of the report's orders. Only those are downloaded. */
export function isMonthInReport({ from, to }: ReportOptions, orderMonth: string): boolean {
  const firstDay = Date.parse(`${orderMonth}-01`);
  return (
    (from === undefined || Date.parse(from) <= firstDay + (31 + MAX_SHIFT_DAYS) * DAY_MS) &&
    (to === undefined || Date.parse(to) >= firstDay - MAX_SHIFT_DAYS * DAY_MS)
  );
}

/**
 * Returns the report's query. It does not filter by `regionId` or `businessId`, so the views must contain only the
 * orders of the report's scope. Rejected sales and their refunds count only towards `rejected`.
 */
export function createReportSql(options: ReportOptions, hasStatuses: boolean): string {
  const { by } = options;
  const scopeColumns = listScopeColumns(options).join(', ');
  const sortColumns = by === 'product' ? 'product IS NULL, net DESC, product' : by;
  // Aggregating into `subtotals` first lets the FILTER clauses run on a few rows instead of millions.
  const subtotalsSql =
    by === 'product'
      ? createProductSubtotalsSql(scopeColumns)
      : createOrderSubtotalsSql(scopeColumns, createGroupSql(by, options), by);

  return `
    WITH ${hasStatuses ? `${createRejectedOrdersSql(createDaySql(options))},` : ''}
    report_orders AS NOT MATERIALIZED (
      SELECT *, ${hasStatuses ? 'eventId IN (FROM rejected_orders)' : 'false'} AS isRejected
      FROM orders
      WHERE ${createDateFilterSql(options)}
    ),
    subtotals AS (${subtotalsSql}),
    totals AS (
      SELECT ${scopeColumns}, ${by},
        coalesce(sum(gross) FILTER (kind = 'sale' AND NOT isRejected), 0) AS gross,
        coalesce(sum(gross - total) FILTER (kind = 'sale' AND NOT isRejected), 0) AS discounts,
        coalesce(sum(-total) FILTER (kind = 'refund' AND NOT isRejected), 0) AS refunds,
        coalesce(sum(total) FILTER (NOT isRejected), 0) AS net,
        coalesce(sum(orders) FILTER (kind = 'sale' AND NOT isRejected), 0)::bigint AS orders,
        coalesce(sum(total) FILTER (isRejected), 0) AS rejected,
        coalesce(sum(orders) FILTER (kind = 'sale' AND isRejected), 0)::bigint AS rejectedOrders
      FROM subtotals
      GROUP BY ${scopeColumns}, ${by}
    )
    SELECT * ${hasStatuses ? '' : 'EXCLUDE (rejected, rejectedOrders)'}, ${AVERAGE_BASKET_SQL} AS averageBasket
    FROM totals
    ORDER BY ${scopeColumns}, ${sortColumns}`;
}

/**
 * `(gross - discounts) / orders`, rounded half away from zero to 4 decimals. It uses integers, because DuckDB divides
 * decimals as doubles. Removing the decimal point scales the amount by 10^7, which as a multiplication would overflow
 * a decimal from 10^24.
 */
const AVERAGE_BASKET_SQL = `
  (replace((gross - discounts)::${AMOUNT_TYPE}::varchar, '.', '')::hugeint + sign(gross - discounts) * 500 * orders)
    // (1000 * nullif(orders, 0)) * 0.0001`;

const createOrderSubtotalsSql = (scopeColumns: string, groupSql: string, groupName: string): string => `
  SELECT ${scopeColumns}, ${groupSql} AS ${groupName}, kind, isRejected,
    sum(gross) AS gross, sum(total) AS total, count(*) AS orders
  FROM report_orders
  GROUP BY ALL`;

/**
 * - `chunked_orders` has the same rows as `report_orders`. DuckDB evaluates a list function on 2,048 rows at a time,
 *   which takes gigabytes for long orders. Expanding each order to one row per 16 products and keeping only the first
 *   limits a chunk to about 32,768 products.
 * - `isFirstOfName` counts an order once for a name that it has several times. The linear search is quadratic overall,
 *   but faster than sorting for short orders.
 * - An order-level discount belongs to no product. It gets a row whose `product` is null, so that the totals match.
 */
const createProductSubtotalsSql = (scopeColumns: string): string => `
  WITH chunked_orders AS (
    FROM (SELECT *, unnest(range(len(products) // 16 + 1)) AS copyIndex FROM report_orders)
    WHERE copyIndex = 0
  ),
  sorted_orders AS (
    SELECT * REPLACE (if(len(products) > ${MAX_UNSORTED_PRODUCTS}, list_sort(products), products) AS products)
    FROM chunked_orders
  ),
  items AS (
    SELECT ${scopeColumns}, kind, isRejected, unnest(products) AS item,
      unnest(list_transform(names, lambda name, i:
        if(len(names) > ${MAX_UNSORTED_PRODUCTS}, i = 1 OR names[i - 1] <> name, list_position(names, name) = i)
      )) AS isFirstOfName
    FROM (SELECT *, list_transform(products, lambda p: p.name) AS names FROM sorted_orders)
  )
  SELECT ${scopeColumns}, item.name AS product, kind, isRejected,
    sum(${createGrossSql('item')}) AS gross,
    ${SIGN_SQL} * (sum(${createGrossSql('item')}) - sum(item.discount)) AS total,
    sum(isFirstOfName::int) AS orders
  FROM items
  GROUP BY ${scopeColumns}, product, kind, isRejected
  UNION ALL
  SELECT ${scopeColumns}, NULL, kind, isRejected, 0, ${SIGN_SQL} * -sum(discount)::${AMOUNT_TYPE}, 0
  FROM report_orders
  WHERE discount > 0
  GROUP BY ${scopeColumns}, kind, isRejected`;

/** Lists the grouping columns that precede `by`. Amounts in different currencies are never added. */
function listScopeColumns({ acrossRegions, acrossBusinesses }: ReportOptions): string[] {
  const columns = [];
  if (!acrossRegions) columns.push('regionId');
  if (!acrossBusinesses) columns.push('businessId');
  return [...columns, 'currency'];
}

function createGroupSql(by: Exclude<ReportOptions['by'], 'product'>, options: ReportOptions): string {
  switch (by) {
    case 'day':
      return createDaySql(options);
    case 'hour':
      return `hour(${createLocalTimeSql(options)})`;
    case 'state':
      return 'stateId';
    case 'outlet':
      return 'outletId';
  }
}

const createLocalTimeSql = ({ timeZone }: ReportOptions): string =>
  timeZone === undefined ? 'localTime' : `timezone(${quoteLiteral(timeZone)}, orderTime)`;

/** Returns the expression for the day to which the report assigns an order. */
function createDaySql(options: ReportOptions): string {
  const { timeZone, dayStarts } = options;
  if (timeZone === undefined && dayStarts === '00:00') return 'orderDate';
  return `(${createLocalTimeSql(options)} - ${quoteLiteral(`${dayStarts}:00`)}::interval)::date`;
}

function createDateFilterSql(options: ReportOptions): string {
  const daySql = createDaySql(options);
  const conditions = [];
  if (options.from) conditions.push(`${daySql} >= ${quoteLiteral(options.from)}`);
  if (options.to) conditions.push(`${daySql} <= ${quoteLiteral(options.to)}`);
  return conditions.length > 0 ? conditions.join(' AND ') : 'true';
}
