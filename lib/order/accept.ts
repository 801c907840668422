import { parseExactJson } from './exact-json';
import { type ValidationError, InvalidOrderError, OrderTooLargeError } from './validation-error';
import { computeEventId, type IdempotencyKey } from './event-id';
import { MAX_VALIDATION_ERRORS, MAX_LINE_BYTES, MAX_ORDER_BYTES } from './limits';
import { type OrderTime, parseOrderTime } from './order-time';
import { hasKeyField, isObject, type Order, type StoredOrder } from './schema';
import { toStoredLineInPlace } from './stored-line';
import { validateOrderSchema } from './validate';

const RECEIVED_AT_PATTERN = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const utf8Decoder = new TextDecoder('utf-8', { fatal: true });

/** A validated order, with its eventId and its serialized form. */
export interface AcceptedOrder {
  readonly eventId: string;
  readonly businessId: string;
  readonly regionId: string;
  readonly stateId: string;
  /** The value of the Kafka record. It is also the line in HDFS, without the trailing newline. */
  readonly line: Buffer;
}

export interface RequestContext {
  /** The time of intake, in the format of `Date.toISOString`. */
  readonly receivedAt: string;
  readonly idempotencyKey?: IdempotencyKey;
  /** Called only for an order that has neither a key field nor an `idempotencyKey`. */
  readonly findFallbackKey?: (order: Readonly<Record<string, unknown>>) => IdempotencyKey | undefined;
  /** May add fields to the parsed order before validation. Returns any additional validation errors. */
  readonly enrich?: (order: Record<string, unknown>, context: RequestContext) => ValidationError[];
}

/**
 * Decodes `bytes` and strips a byte order mark.
 * @throws InvalidOrderError if `bytes` is not valid UTF-8.
 */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return utf8Decoder.decode(bytes);
  } catch {
    throw new InvalidOrderError([{ field: '', message: 'is not valid UTF-8' }]);
  }
}

/**
 * Validates an order's JSON, computes its eventId and serializes it. Every stored order passes through this function.
 * @throws InvalidOrderError
 */
export function acceptOrder(text: string, context: RequestContext): AcceptedOrder {
  const order = parseOrder(text, context);
  assignStoredFields(order, context);
  const { eventId, businessId, regionId, stateId } = order;
  const line = toStoredLineInPlace(order);
  if (line.length > MAX_LINE_BYTES) {
    throw createTooLargeError(`is larger than ${MAX_LINE_BYTES / 1024} KiB once its numbers are written in full`);
  }
  return { eventId, businessId, regionId, stateId, line };
}

const isValidReceivedAt = (value: unknown): value is string =>
  typeof value === 'string' && RECEIVED_AT_PATTERN.test(value) && new Date(value).toJSON() === value;

const createTooLargeError = (message: string): Error => new OrderTooLargeError([{ field: '', message }]);

function parseOrder(text: string, context: RequestContext): Order {
  // A UTF-16 code unit takes at most 3 bytes in UTF-8, so the bytes of a short text need not be counted.
  if (text.length * 3 > MAX_ORDER_BYTES && Buffer.byteLength(text) > MAX_ORDER_BYTES) {
    throw createTooLargeError(`is larger than ${MAX_ORDER_BYTES / 1024} KiB`);
  }
  const { value, validationErrors } = parseExactJson(text);
  if (context.enrich && isObject(value)) validationErrors.push(...context.enrich(value, context));
  for (const schemaError of validateOrderSchema(value)) {
    if (!validationErrors.some(({ field }) => field === schemaError.field)) validationErrors.push(schemaError);
  }
  if (validationErrors.length > 0) throw new InvalidOrderError(validationErrors.slice(0, MAX_VALIDATION_ERRORS));
  return value as Order;
}

/** Mutates `order`, because copying it would add about 10% to the cost of accepting an order. */
function assignStoredFields(order: Order, context: RequestContext): asserts order is StoredOrder {
  const time = parseOrderTime(order.orderTime) as OrderTime;
  const idempotencyKey = hasKeyField(order) ? undefined : (context.idempotencyKey ?? context.findFallbackKey?.(order));
  const eventId = computeEventId(order, time, idempotencyKey);
  const isRepost = order.eventId != null && String(order.eventId).toLowerCase() === eventId;
  const firstReceivedAt = isRepost && isValidReceivedAt(order.receivedAt) ? order.receivedAt : undefined;

  const validationErrors: ValidationError[] = [];
  if (!isRepost && order.eventId != null) {
    preserveClientField(order, 'eventId', 'clientEventId', validationErrors);
  }
  if (firstReceivedAt === undefined && order.receivedAt != null) {
    preserveClientField(order, 'receivedAt', 'clientReceivedAt', validationErrors);
  }
  if (validationErrors.length > 0) throw new InvalidOrderError(validationErrors);

  order.eventId = eventId;
  order.receivedAt = firstReceivedAt ?? context.receivedAt;
  order.orderTime = time.stored;
}

/** Copies the client's value of `field`, which is about to be overwritten, to `targetField`. */
function preserveClientField(order: Order, field: string, targetField: string, errors: ValidationError[]): void {
  if (order[targetField] == null || order[targetField] === order[field]) {
    order[targetField] = order[field];
  } else {
    errors.push({ field: `/${field}`, message: `would be stored as ${targetField}, which is given too; remove one` });
  }
}
