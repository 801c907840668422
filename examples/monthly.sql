SELECT businessId, currency, orderMonth, count(*) AS orders, sum(total) AS net
FROM orders GROUP BY ALL ORDER BY ALL;
