import { parseExactJson } from '../../lib/order/exact-json';
import { parseOrderTime } from '../../lib/order/order-time';
import { ID_FIELDS, isObject } from '../../lib/order/schema';
import { InvalidOrderError } from '../../lib/order/validation-error';
import {
  LINE_FIELD,
  type OrderEntry,
  type OrderFile,
  OrderRejectedError,
  type ParsedOrder,
  type ParseOptions,
  REASON_FIELD,
} from './entry';
import { parseId } from './ids';
import { type JsonItem, readJsonItems } from './json-items';
import { parseDateTime, resolveOrderTime } from './times';

/** Matches the fields that an earlier import prepended to a line of its rejects file. */
const REJECTION_PREFIX_PATTERN = new RegExp(`^\\{"${LINE_FIELD}":\\d+,"${REASON_FIELD}":"(?:[^"\\\\]|\\\\.)*",`);

/** @param head The start of the text, which `chunks` also includes. */
export function createJsonOrderFile(head: string, chunks: AsyncIterable<string>, options: ParseOptions): OrderFile {
  const toEntry = (item: JsonItem): OrderEntry => ({
    line: item.line,
    parse: () => parseOrder(item.text, options),
    formatRejection: (reason) => formatRejectedItem(item, reason),
  });
  async function* readEntries(): AsyncGenerator<OrderEntry[]> {
    for await (const items of readJsonItems(head, chunks)) yield items.map(toEntry);
  }
  return { rejectsExtension: 'ndjson', rejectsHeader: '', entries: readEntries() };
}

function parseOrder(json: string, options: ParseOptions): ParsedOrder {
  const order = parseJsonObject(json);
  const arrayField = order.products === undefined && Object.keys(order).find((name) => Array.isArray(order[name]));
  if (arrayField) {
    throw new OrderRejectedError(
      `products is missing. If "${arrayField}" holds the orders, the file must contain only that array`,
    );
  }

  const overrides: Record<string, unknown> =
    LINE_FIELD in order ? { [LINE_FIELD]: undefined, [REASON_FIELD]: undefined } : {};
  for (const field of ID_FIELDS) {
    const value = order[field] ?? '';
    const id = parseId(field, typeof value === 'string' ? value : JSON.stringify(value), options);
    if (id !== value) overrides[field] = id;
  }
  if (typeof order.orderTime === 'string' && !parseOrderTime(order.orderTime)) {
    overrides.orderTime = resolveOrderTime(parseDateTime(order.orderTime), options);
  }
  if (Object.keys(overrides).length === 0) return { order, json };

  // Serializing the order again would hide errors in the original text, such as lost precision, from the producer.
  const { validationErrors } = parseExactJson(json);
  if (validationErrors.length > 0) throw new InvalidOrderError(validationErrors);
  return { order: { ...order, ...overrides } };
}

function parseJsonObject(json: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw new OrderRejectedError('the order is not valid JSON');
  }
  if (!isObject(value)) throw new OrderRejectedError('the order must be a JSON object');
  return value;
}

/** Prepends the line number and the reason by string concatenation, because the item may not be valid JSON. */
function formatRejectedItem({ line, text }: JsonItem, reason: string): string {
  const prefix = JSON.stringify({ [LINE_FIELD]: line, [REASON_FIELD]: reason }).slice(0, -'}'.length);
  const original = text.trimEnd().replace(/\r?\n/g, ' ').replace(REJECTION_PREFIX_PATTERN, '{');
  return `${prefix},${original.replace(/^\{/, '')}\n`;
}
