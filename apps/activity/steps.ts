import { isUtf8 } from 'node:buffer';
import type { ActivityLine } from '../../lib/api/activity';
import type { KafkaRecord, RecordOrigin } from '../../lib/kafka/record';
import type { StoredOrder } from '../../lib/order/schema';
import { OrderReader } from '../../lib/topics/business-orders';
import type { Account } from '../../lib/topics/new-accounts';
import { parseStoredLine } from '../../lib/order/stored-line';

// The topology's steps. Each is a pure function.

const MAX_MESSAGE_LENGTH = 500;

export interface RawRecord {
  readonly regionId: string;
  readonly origin: RecordOrigin;
  readonly record: KafkaRecord;
}

export interface OrderEvent {
  readonly origin: RecordOrigin;
  readonly order: StoredOrder;
}

export interface ParseError {
  readonly origin: RecordOrigin;
  readonly reason: string;
}

export interface ParseResult {
  readonly events: readonly OrderEvent[];
  readonly accounts: readonly Account[];
  readonly errors: readonly ParseError[];
}

export function parseRecord({ regionId, origin, record }: RawRecord): ParseResult {
  const decoded = new OrderReader({ regionId, ...origin }).read(record);
  if (!decoded.line) return { events: [], accounts: [], errors: [{ origin, reason: decoded.reason }] };
  const order = parseStoredLine(decoded.line);
  const { businessId, outletId } = order;
  return {
    events: [{ origin, order }],
    accounts: [
      { businessId, origin },
      { businessId, outletId, origin },
    ],
    errors: [],
  };
}

/** Encodes `bytes` losslessly: as text in the field `name` if they are valid UTF-8, or else in `${name}Base64`. */
function encodeField(name: string, bytes: Buffer | null): object {
  if (!bytes) return { [name]: null };
  return isUtf8(bytes) ? { [name]: bytes.toString() } : { [`${name}Base64`]: bytes.toString('base64') };
}

export function toArchiveLine({ origin, record: { key, value, headers } }: RawRecord): string {
  const encodedHeaders = headers.map((header) => ({ key: header.key, ...encodeField('value', header.value) }));
  const payload = [encodeField('key', key), encodeField('value', value), { headers: encodedHeaders }];
  return `${JSON.stringify(Object.assign({}, origin, ...payload))}\n`;
}

export const describeArchived = ({ origin, record }: RawRecord): ActivityLine => ({
  type: 'archived',
  message: `${record.value?.length ?? 0} bytes`,
  origin,
});

export const describeEvent = ({ origin, order: { kind, eventId, outletId, products } }: OrderEvent): ActivityLine => ({
  type: 'event',
  message: `${kind ?? 'sale'} ${eventId} at outlet ${outletId}, ${products.length} ${products.length === 1 ? 'product' : 'products'}`,
  origin,
});

export const describeError = ({ origin, reason }: ParseError): ActivityLine => ({
  type: 'error',
  message: reason.slice(0, MAX_MESSAGE_LENGTH),
  origin,
});

export const describeAccount = ({ businessId, outletId, origin }: Account): ActivityLine =>
  outletId
    ? { type: 'new-outlet', message: `outlet ${outletId} of business ${businessId}`, origin }
    : { type: 'new-business', message: `business ${businessId}`, origin };
