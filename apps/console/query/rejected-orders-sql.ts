// SQL that finds the orders which a report counts separately: rejected sales, and the refunds of those sales.

/** A ticket is the set of orders with one `orderId` at one outlet. POS clients reuse ids, so matching also uses the day. */
const TICKET_COLUMNS = 'regionId, businessId, outletId, orderId';

/**
 * Returns common table expressions, of which the last is `rejected_orders(eventId)`. They ignore the report's date
 * filters, which can separate a refund from its sale.
 *
 * Window functions hold their input in memory, so `ticket_orders` is limited to the days on which a ticket has both a
 * rejected sale and a refund. A hash collision only adds orders to it, and does not change the result.
 * @param reportDaySql The expression for the day to which the report assigns an order.
 */
export function createRejectedOrdersSql(reportDaySql: string): string {
  const usesOrderDate = reportDaySql === 'orderDate';
  const dayExpressions = usesOrderDate ? ['orderDate'] : ['orderDate', reportDaySql];
  const keys = dayExpressions.map((daySql) => `hash(${TICKET_COLUMNS}, ${daySql})`);
  const createKeyFilterSql = (table: string): string => keys.map((key) => `${key} IN (FROM ${table})`).join(' OR ');
  return `
    rejected_sales AS (
      SELECT eventId FROM order_status WHERE status = 'REJECTED'
    ),
    rejected_keys AS (
      SELECT unnest([${keys.join(', ')}]) FROM orders
      WHERE eventId IN (FROM rejected_sales)
    ),
    refund_keys AS (
      SELECT unnest([${keys.join(', ')}]) FROM orders
      WHERE kind = 'refund' AND (${createKeyFilterSql('rejected_keys')})
    ),
    ticket_orders AS (
      SELECT eventId, ${TICKET_COLUMNS}, kind, total, orderTime, receivedAt, orderDate, ${reportDaySql} AS reportDay,
        eventId IN (FROM rejected_sales) AS isRejectedSale
      FROM orders
      WHERE orderId IS NOT NULL AND (${createKeyFilterSql('refund_keys')})
    ),
    rejected_orders AS (
      FROM rejected_sales
      UNION ALL
      ${usesOrderDate ? REJECTED_REFUNDS_BY_ORDER_DATE_SQL : REJECTED_REFUNDS_BY_REPORT_DAY_SQL}
    )`;
}

/**
 * Returns a query for whether each refund belongs to a rejected sale, based on its ticket's sales with the same value
 * of `dayColumn`. `isRejected` is NULL if there are no such sales.
 *
 * These refunds must not exceed the rejected total, and must directly follow a rejected sale if the ticket also has an
 * accepted sale. Any other refund returns money that the report has counted.
 */
const createRefundClassificationSql = (dayColumn: 'orderDate' | 'reportDay'): string => `
  SELECT eventId,
    CASE
      WHEN rejectedTotal IS NULL THEN if(hasAcceptedSale, false, NULL)
      ELSE isCandidate AND sum(-total) FILTER (isCandidate)
        OVER (PARTITION BY ${TICKET_COLUMNS}, ${dayColumn} ORDER BY orderTime, eventId) <= rejectedTotal
    END AS isRejected
  FROM (
    SELECT *,
      sum(total) FILTER (isRejectedSale) OVER ticket AS rejectedTotal,
      bool_or(kind = 'sale' AND NOT isRejectedSale) OVER ticket AS hasAcceptedSale,
      last_value(if(kind = 'sale', isRejectedSale, NULL) IGNORE NULLS) OVER history AS followsRejectedSale,
      coalesce((followsRejectedSale OR NOT hasAcceptedSale) AND -total <= rejectedTotal, false) AS isCandidate
    FROM ticket_orders
    WINDOW ticket AS (PARTITION BY ${TICKET_COLUMNS}, ${dayColumn}),
      history AS (ticket ORDER BY orderTime, kind DESC, receivedAt, eventId)
  )
  WHERE kind = 'refund'`;

const REJECTED_REFUNDS_BY_ORDER_DATE_SQL = `
  SELECT eventId
  FROM (${createRefundClassificationSql('orderDate')})
  WHERE isRejected`;

/** A refund whose ticket has no sale on the same report day is matched by `orderDate` instead. */
const REJECTED_REFUNDS_BY_REPORT_DAY_SQL = `
  SELECT eventId
  FROM (${createRefundClassificationSql('reportDay')}) AS by_report_day
  JOIN (${createRefundClassificationSql('orderDate')}) AS by_order_date USING (eventId)
  WHERE coalesce(by_report_day.isRejected, by_order_date.isRejected)`;
