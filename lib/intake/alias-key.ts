import type { IdempotencyKey } from '../order/event-id';
import { isKeyValue } from '../order/schema';

// These rules are part of the eventId, which is a stored format: docs/formats.md describes them.

const ALIAS_NAME_PATTERN = /^[ _-]*order[ _-]*id[ _-]*$/i;

/**
 * Returns the key in a custom field that is another spelling of `orderId`, such as `order_id`. It hashes as `orderId`
 * does, so a client that corrects the spelling between retries gets the same eventId. If there are several such fields,
 * the one whose name sorts first is used, since a retry may serialize its fields in another order.
 */
export function findAliasKey(order: Readonly<Record<string, unknown>>): IdempotencyKey | undefined {
  const [name] = Object.keys(order)
    .filter((field) => ALIAS_NAME_PATTERN.test(field) && isKeyValue(order[field]))
    .sort();
  return name === undefined ? undefined : { source: 'order', value: String(order[name]) };
}
