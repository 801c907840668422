import { quoteLiteral } from '../db/duckdb';
import { AMOUNT_TYPE, PRICE_TYPE, QUANTITY_TYPE } from './schema';
import { createGrossSql, SIGN_SQL } from './views';
import { getIdPattern } from '../order/schema';

// The two structures are in the format of DuckDB's `from_json`.
const PRODUCT_STRUCTURE = { name: 'varchar', quantity: QUANTITY_TYPE, price: PRICE_TYPE, discount: PRICE_TYPE };
const REQUIRED_FIELDS = ['eventId', 'receivedAt', 'regionId', 'businessId', 'stateId', 'outletId', 'orderTime'];
const OPTIONAL_FIELDS = ['orderId', 'kind', 'currency'];
const ORDER_STRUCTURE = {
  ...Object.fromEntries([...REQUIRED_FIELDS, ...OPTIONAL_FIELDS].map((field) => [field, 'varchar'])),
  discount: PRICE_TYPE,
  products: [PRODUCT_STRUCTURE],
};

/** Returns an expression for the JSON object `jsonSql` without the keys of `knownFields`. It is NULL if none remain. */
function createCustomFieldsSql(jsonSql: string, knownFields: object): string {
  const removalPatch = JSON.stringify(Object.fromEntries(Object.keys(knownFields).map((field) => [field, null])));
  return `nullif(json_merge_patch(${jsonSql}, ${quoteLiteral(removalPatch)})::varchar, '{}')`;
}

const createPresenceCountSql = (field: string): string => `(${field} IS NOT NULL)::int`;

/** Extracting custom fields is the slowest step, so it is skipped unless a line has more keys than known fields. */
const HAS_CUSTOM_FIELDS_SQL = `
  (strlen(line) - strlen(replace(line, '":', ''))) // 2 > ${REQUIRED_FIELDS.length + 1}
    + ${[...OPTIONAL_FIELDS, 'discount'].map((field) => createPresenceCountSql(`o.${field}`)).join(' + ')}
    + list_sum(list_transform(o.products, lambda p: 3 + ${createPresenceCountSql('p.discount')}))`;

/**
 * Returns a query that converts a local file of stored lines to table rows, with an additional `isValid` column.
 * It parses `orderTime` by substring, because DuckDB's cast rejects leap seconds and a lower-case "t".
 */
export const createRowsSql = (localPath: string): string => `
  WITH parsed AS (
    SELECT json AS line, from_json(json, ${quoteLiteral(JSON.stringify(ORDER_STRUCTURE))}) AS o
    FROM read_ndjson_objects(${quoteLiteral(localPath)}, ignore_errors = true, maximum_object_size = 4194304)
  ), split AS (
    SELECT line, o, ${HAS_CUSTOM_FIELDS_SQL} AS hasCustomFields, o.orderTime AS time,
      CASE WHEN time[-1:] IN ('Z', 'z') THEN '' ELSE time[-6:] END AS zone,
      CASE zone WHEN '' THEN 0 ELSE try_cast(zone[:3] AS int) * 60 + try_cast(zone[1] || zone[5:] AS int) END AS utcOffsetMinutes,
      try_cast(time[:10] AS date) AS orderDate,
      epoch_us(try_cast(time[:10] || ' ' || time[12:16] || ':00' AS timestamp)) AS minuteMicros,
      (try_cast(time[18:least(strlen(time) - greatest(strlen(zone), 1), 26)] AS decimal(16,6)) * 1000000)::bigint AS micros,
      CASE WHEN hasCustomFields THEN list_transform(json_extract(line, '$.products[*]'), lambda p: ${createCustomFieldsSql('p', PRODUCT_STRUCTURE)}) END AS productExtras
    FROM parsed
  ), typed AS (
    SELECT o.eventId, make_timestamptz(epoch_us(try_cast(o.receivedAt AS timestamp))) AS receivedAt,
      o.regionId, o.businessId, o.stateId, o.outletId, o.orderId,
      make_timestamptz(minuteMicros + CASE WHEN micros >= 60000000 THEN 59999999 ELSE micros END - utcOffsetMinutes * 60000000::bigint) AS orderTime,
      utcOffsetMinutes, orderDate, time[:7] AS orderMonth, coalesce(o.kind, 'sale') AS kind, o.currency,
      list_transform(o.products, lambda p, i: {
        name: p.name, quantity: p.quantity, price: p.price, discount: coalesce(p.discount, 0)::${PRICE_TYPE}, extra: productExtras[i]
      }) AS products,
      coalesce(o.discount, 0)::${PRICE_TYPE} AS discount,
      list_transform(o.products, lambda p: ${createGrossSql('p')}) AS grossAmounts,
      CASE WHEN hasCustomFields THEN ${createCustomFieldsSql('line', ORDER_STRUCTURE)} END AS extra
    FROM split
  )
  SELECT * EXCLUDE (grossAmounts, extra),
    (${SIGN_SQL} * list_sum(grossAmounts))::${AMOUNT_TYPE} AS gross,
    (${SIGN_SQL} * (list_sum(grossAmounts) - list_sum(list_transform(products, lambda p: p.discount)) - discount))::${AMOUNT_TYPE} AS total,
    extra,
    coalesce(
      ${REQUIRED_FIELDS.map((field) => `${field} IS NOT NULL`).join(' AND ')} AND kind IN ('sale', 'refund') AND len(grossAmounts) > 0 AND list_count(grossAmounts) = len(grossAmounts)
        AND regexp_matches(regionId, ${quoteLiteral(getIdPattern('regionId'))}) AND regexp_matches(businessId, ${quoteLiteral(getIdPattern('businessId'))})
        AND regexp_full_match(orderMonth, '[0-9]{4}-[0-9]{2}'),
      false
    ) AS isValid
  FROM typed`;
