export const SQL_EXAMPLES = {
  'Sales by day': 'SELECT orderDate, currency, sum(total) AS net\nFROM orders GROUP BY ALL ORDER BY ALL',
  'Best sellers':
    "SELECT name, currency, sum(amount) AS sales\nFROM order_items WHERE kind = 'sale'\nGROUP BY ALL ORDER BY sales DESC LIMIT 10",
  'Busiest hours': 'SELECT hour(localTime) AS hour, count(*) AS orders\nFROM orders GROUP BY ALL ORDER BY hour',
  'Refunds by outlet':
    "SELECT businessId, outletId, count(*) FILTER (kind = 'refund') AS refunds\nFROM orders GROUP BY ALL ORDER BY refunds DESC LIMIT 10",
  'Orders by status': 'SELECT status, count(*) AS orders\nFROM order_status GROUP BY ALL ORDER BY orders DESC',
};
