-- Net sales by day. Regions, businesses and currencies are kept apart.
SELECT regionId, businessId, currency, orderDate, count(*) AS orders, sum(total) AS net
FROM delta.`/lake/orders`
GROUP BY ALL
ORDER BY ALL;
