import { getDayFilePath } from './paths';
import { type OrderIds, SAMPLE_ORDER, type StoredOrder } from './schema';

// A stored line starts with fixed-width fields, so that the ingestor can route and deduplicate it without parsing JSON.

export const toStoredLine = (order: StoredOrder): Buffer => toStoredLineInPlace({ ...order });

/**
 * Like `toStoredLine`, but leaves `order` unusable: it sets the fixed-width fields to undefined, which is faster than
 * copying the other fields.
 */
export function toStoredLineInPlace(order: StoredOrder): Buffer {
  const { eventId, receivedAt, businessId, regionId, stateId, outletId, orderTime } = order;
  const rest: Partial<StoredOrder> = order;
  rest.eventId = undefined;
  rest.receivedAt = undefined;
  rest.businessId = undefined;
  rest.regionId = undefined;
  rest.stateId = undefined;
  rest.outletId = undefined;
  rest.orderTime = undefined;
  const ids = `"businessId":"${businessId}","regionId":"${regionId}","stateId":"${stateId}","outletId":"${outletId}"`;
  const prefix = `{"eventId":"${eventId}","receivedAt":"${receivedAt}",${ids},"orderTime":"${orderTime}"`;
  return Buffer.from(`${prefix},${JSON.stringify(rest).slice(1)}`);
}

/** The field offsets are derived from this line, so that they always match the serializer. */
const SAMPLE_LINE = toStoredLine({
  ...SAMPLE_ORDER,
  eventId: '0'.repeat(36),
  receivedAt: new Date(0).toISOString(),
}).toString();

type ByteRange = readonly [start: number, end: number];

function findValueRange(field: string): ByteRange {
  const prefix = `"${field}":"`;
  const start = SAMPLE_LINE.indexOf(prefix) + prefix.length;
  return [start, SAMPLE_LINE.indexOf('"', start)];
}

const EVENT_ID_RANGE = findValueRange('eventId');
const RECEIVED_AT_RANGE = findValueRange('receivedAt');
const BUSINESS_ID_RANGE = findValueRange('businessId');
const REGION_ID_RANGE = findValueRange('regionId');
const STATE_ID_RANGE = findValueRange('stateId');
const OUTLET_ID_RANGE = findValueRange('outletId');
const [DATE_START] = findValueRange('orderTime');
const DATE_END = DATE_START + 'yyyy-MM-dd'.length;

/** The byte offset of the eventId in a stored line. */
export const [EVENT_ID_OFFSET] = EVENT_ID_RANGE;

export interface Destination {
  readonly businessId: string;
  readonly regionId: string;
  readonly path: string;
}

/** Returns the day file to which a stored line belongs. */
export function getDestination(line: Buffer): Destination {
  const prefix = line.toString('latin1', 0, DATE_END);
  const ids = {
    businessId: prefix.slice(...BUSINESS_ID_RANGE),
    regionId: prefix.slice(...REGION_ID_RANGE),
    stateId: prefix.slice(...STATE_ID_RANGE),
  };
  return { businessId: ids.businessId, regionId: ids.regionId, path: getDayFilePath(ids, prefix.slice(DATE_START)) };
}

/** A stored line with the ids from its fixed-width fields. */
export interface IdentifiedLine extends OrderIds {
  readonly eventId: string;
  readonly line: Buffer;
}

/** Reads the ids of a trusted stored line, without validating it. The result is assignable to `AcceptedOrder`. */
export function readLineIds(line: Buffer): IdentifiedLine {
  const readField = (range: ByteRange): string => line.toString('latin1', ...range);
  return {
    eventId: readField(EVENT_ID_RANGE),
    businessId: readField(BUSINESS_ID_RANGE),
    regionId: readField(REGION_ID_RANGE),
    stateId: readField(STATE_ID_RANGE),
    outletId: readField(OUTLET_ID_RANGE),
    line,
  };
}

export const parseStoredLine = (line: Buffer): StoredOrder => JSON.parse(line.toString()) as StoredOrder;

export const getReceivedAtMs = (line: Buffer): number => Date.parse(line.toString('latin1', ...RECEIVED_AT_RANGE));

export const readOrderTime = (line: Buffer): string =>
  line.toString('latin1', DATE_START, line.indexOf('"', DATE_START));

/** The byte offsets that determine the destination. Those that differ most often are compared first. */
const DESTINATION_OFFSETS = Uint8Array.from(
  [STATE_ID_RANGE, [DATE_START, DATE_END], BUSINESS_ID_RANGE, REGION_ID_RANGE].flatMap(([start, end]) =>
    Array.from({ length: end - start }, (_, index) => end - 1 - index),
  ),
);

export function haveSameDestination(line: Buffer, other: Buffer): boolean {
  for (let index = 0; index < DESTINATION_OFFSETS.length; index++) {
    const offset = DESTINATION_OFFSETS[index] as number;
    if (line[offset] !== other[offset]) return false;
  }
  return true;
}

/** Whether the line at `start` begins with `{"eventId":"`, as every stored line does. */
export function startsWithEventId(bytes: Buffer, start: number): boolean {
  for (let index = 0; index < EVENT_ID_OFFSET; index++) {
    if (bytes[start + index] !== SAMPLE_LINE.charCodeAt(index)) return false;
  }
  return true;
}
