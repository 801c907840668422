import { isDeepStrictEqual } from 'node:util';
import { ID_FIELDS } from '../../../lib/order/schema';
import { OrderRejectedError, type ParseOptions } from '../entry';
import { parseId } from '../ids';
import { parseNumber } from '../numbers';
import { parseDateTime, resolveOrderTime } from '../times';
import { type ColumnLayout, getCell, KEY_COLUMNS, REQUIRED_PRODUCT_COLUMNS } from './columns';
import type { CsvRow } from './rows';

/**
 * Builds one order from its rows, each of which is a product.
 * @throws OrderRejectedError
 */
export function buildOrder(
  rows: readonly CsvRow[],
  layout: ColumnLayout,
  options: ParseOptions,
): Record<string, unknown> {
  const { fieldIndexes } = layout;
  const [, firstCells = []] = rows[0] ?? [];
  const order: Record<string, unknown> = {};

  /** Reads an order-level field. It may be set on any of the rows, but must have the same value on each of those. */
  function readOrderField(
    name: string,
    index: number | undefined,
    parseCell: (text: string) => unknown = String,
  ): unknown {
    if (index === undefined) return undefined;
    const values = new Set(rows.flatMap(([, cells]) => (cells[index] ? [parseCell(cells[index])] : [])));
    if (values.size > 1) throw new OrderRejectedError(`${name} differs between the rows of one order`);
    return [...values][0];
  }

  for (const field of ID_FIELDS) order[field] = parseId(field, getCell(layout, firstCells, field), options);
  // The rows may format the same time differently. Every format must be valid, and the first is used.
  const timeTexts = new Set(rows.map(([, cells]) => getCell(layout, cells, 'orderTime')));
  const orderTimes = [...timeTexts].map((text) => resolveOrderTime(parseDateTime(text), options));
  order.orderTime = orderTimes[0];
  for (const field of [...KEY_COLUMNS, 'receivedAt'] as const)
    order[field] = readOrderField(field, fieldIndexes[field]);
  order.kind = readOrderField('kind', fieldIndexes.kind, (text) => text.toLowerCase());
  if (order.kind === 'refund' && rows.some(([, cells]) => !getCell(layout, cells, 'kind'))) {
    throw new OrderRejectedError("kind is refund on only some of the order's rows. A refund must be a separate order");
  }
  order.currency = readOrderField('currency', fieldIndexes.currency, (text) => text.toUpperCase());
  order.discount = readOrderField('orderDiscount', fieldIndexes.orderDiscount, (text) =>
    parseNumber('orderDiscount', text, options.decimalMark),
  );

  const products = rows.map((row) => buildProduct(row, layout, options));
  if (!layout.isDiscountUnambiguous && hasRepeatedDiscount(products)) {
    throw new OrderRejectedError(
      'discount is ambiguous: it is the same on every row. Pass --column orderDiscount=discount if it applies to the order, or --column discount=discount if it applies to each product',
    );
  }
  order.products = products;
  for (const { name, index, isOrderField } of layout.customColumns) {
    if (isOrderField) addCustomField(order, name, readOrderField(name, index));
  }
  return order;
}

function buildProduct([line, cells]: CsvRow, layout: ColumnLayout, options: ParseOptions): Record<string, unknown> {
  if (getCell(layout, cells, 'quantity').startsWith('-')) {
    throw new OrderRejectedError(
      `quantity on line ${line} must be greater than 0. For a refund, set the kind column to refund`,
    );
  }
  const product: Record<string, unknown> = { name: getCell(layout, cells, 'name') };
  for (const field of ['quantity', 'price', 'discount'] as const) {
    const text = getCell(layout, cells, field);
    product[field] = text ? parseNumber(field, text, options.decimalMark) : undefined;
  }
  for (const { name, index, isOrderField } of layout.customColumns) {
    if (!isOrderField) addCustomField(product, name, cells[index]);
  }
  return product;
}

const hasRepeatedDiscount = (products: readonly Record<string, unknown>[]): boolean =>
  products.length > 1 && products.every(({ discount }) => discount && discount === products[0]?.discount);

function addCustomField(target: Record<string, unknown>, name: string, value: unknown): void {
  if (!value) return;
  if (Object.hasOwn(target, name)) {
    throw new OrderRejectedError(`the column "${name}" conflicts with a field that another column sets. Rename it`);
  }
  // Assignment would not create a property named __proto__.
  Object.defineProperty(target, name, { value, enumerable: true });
}

/** Separates identical sales that have no key, which grouping merges into one order with repeating rows. */
export function splitIdenticalOrders(rows: readonly CsvRow[], layout: ColumnLayout): (readonly CsvRow[])[] {
  const [, firstCells = []] = rows[0] ?? [];
  const hasKey = KEY_COLUMNS.some((field) => getCell(layout, firstCells, field));
  return hasKey ? [rows] : splitIntoRepetitions(rows, layout);
}

/** Whether an order's rows repeat across a repeated header, as they do when overlapping exports are concatenated. */
export function isDuplicatedByConcatenation(
  rows: readonly CsvRow[],
  layout: ColumnLayout,
  headerLines: readonly number[],
): boolean {
  const firstLine = rows[0]?.[0] ?? 0;
  const lastLine = rows.at(-1)?.[0] ?? 0;
  const isContiguous = lastLine - firstLine < rows.length;
  return (
    !isContiguous &&
    splitIntoRepetitions(rows, layout).length > 1 &&
    headerLines.some((line) => firstLine < line && line < lastLine)
  );
}

/** Splits `rows` into repetitions of the shortest repeating sequence of products: A B A B gives [A B] and [A B]. */
function splitIntoRepetitions(rows: readonly CsvRow[], layout: ColumnLayout): CsvRow[][] {
  const products = rows.map(([, cells]) => REQUIRED_PRODUCT_COLUMNS.map((field) => getCell(layout, cells, field)));
  const isPeriod = (length: number): boolean =>
    rows.length % length === 0 &&
    products.every((product, index) => isDeepStrictEqual(product, products[index % length]));
  let period = 1;
  while (!isPeriod(period)) period++;
  return Array.from({ length: rows.length / period }, (_, index) => rows.slice(index * period, (index + 1) * period));
}
