import { hash, randomUUID } from 'node:crypto';
import type { OrderTime } from './order-time';
import type { Order } from './schema';

// The eventId is a stored format. docs/formats.md specifies it, and test vectors detect any change to it.

const SALE_HASH_DIGITS = 12;

/** The key for an order that has no key field, such as the Idempotency-Key header plus the order's index. */
export interface IdempotencyKey {
  readonly source: 'header' | 'log' | 'order';
  readonly value: string;
}

/** Returns a version 8 UUID. Its last group is a hash of the sale, and the rest is a hash of the key and the sale. */
export function computeEventId(order: Order, time: OrderTime, idempotencyKey?: IdempotencyKey): string {
  const saleHash = hashSale(order, time);
  const deriveId = (source: string, key: string | number): string =>
    toUuid(hash('sha256', `${saleHash}:${source}:${key}`), saleHash);

  if (order.orderId != null) return deriveId('order', order.orderId);
  if (order.clientEventId != null) return deriveId('client', order.clientEventId);
  if (order.eventId != null) {
    const suppliedId = String(order.eventId).toLowerCase();
    const isIdOfThisSale = isEventId(suppliedId) && suppliedId.endsWith(saleHash.slice(0, SALE_HASH_DIGITS));
    return isIdOfThisSale ? suppliedId : deriveId('client', order.eventId);
  }
  return idempotencyKey ? deriveId(idempotencyKey.source, idempotencyKey.value) : toUuid(generateRandomHex(), saleHash);
}

export const isEventId = (text: string): boolean =>
  /^[0-9a-f]{8}-[0-9a-f]{4}-8[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(text);

function hashSale(order: Order, time: OrderTime): string {
  const { businessId, regionId, stateId, outletId, kind, discount, products } = order;
  let sale = `${businessId}|${regionId}|${stateId}|${outletId}|${time.canonical}|${kind ?? 'sale'}|${discount ?? 0}`;
  for (const product of products) {
    // The length prefix keeps the encoding unambiguous when a name contains "|".
    sale += `|${product.name.length}|${product.name}|${product.quantity}|${product.price}|${product.discount ?? 0}`;
  }
  return hash('sha256', sale);
}

/** Returns 20 random hexadecimal digits: the first and last groups of a random UUID, which have no fixed bits. */
function generateRandomHex(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(24);
}

function toUuid(keyHash: string, saleHash: string): string {
  const variant = '89ab'.charAt(parseInt(keyHash.charAt(15), 16) % 4);
  const groups = [
    keyHash.slice(0, 8),
    keyHash.slice(8, 12),
    `8${keyHash.slice(12, 15)}`,
    variant + keyHash.slice(16, 19),
  ];
  groups.push(saleHash.slice(0, SALE_HASH_DIGITS));
  // `join` creates a flat string. A template literal would retain all of its parts while the order is queued.
  return groups.join('-');
}
