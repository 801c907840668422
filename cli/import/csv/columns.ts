import { ID_FIELDS } from '../../../lib/order/schema';
import { LINE_FIELD, type ParseOptions, REASON_FIELD } from '../entry';
import { type CsvDialect, parseCsv } from './rows';

/** The header in `--column FIELD=-`, which declares that the file has no column for the field. */
const NO_COLUMN = '-';
/** Matches normalized headers that probably identify an order, such as "Bill No". */
const ORDER_ID_HEADER_PATTERN =
  /^(id|(bill|ticket|receipt|invoice|order|transaction|txn|check|sale)(no|nr|num|number|id|ref)?)$/;
const ORDER_PREFIX_PATTERN = /^order\./i;
const DELIMITERS = [',', ';', '\t', '|'];
const MAX_SAMPLED_ROWS = 100;
const MAX_PRINTED_HEADER_LENGTH = 300;

export const REQUIRED_PRODUCT_COLUMNS = ['name', 'quantity', 'price'] as const;
const REQUIRED_COLUMNS = ['orderTime', ...REQUIRED_PRODUCT_COLUMNS] as const;
export const KEY_COLUMNS = ['orderId', 'eventId', 'clientEventId'] as const;
export const ORDER_COLUMNS = ['kind', 'currency', 'orderDiscount', 'receivedAt'] as const;
export const CSV_FIELDS = [...ID_FIELDS, ...REQUIRED_COLUMNS, 'discount', ...KEY_COLUMNS, ...ORDER_COLUMNS] as const;
export type CsvField = (typeof CSV_FIELDS)[number] | typeof LINE_FIELD | typeof REASON_FIELD;

type FieldIndexes = Partial<Record<CsvField, number>>;
type ColumnMapping = NonNullable<ParseOptions['column']>;

/** A column that maps to no known field, and is imported as a custom field. */
interface CustomColumn {
  readonly name: string;
  readonly index: number;
  /** True if the header starts with `order.`. Otherwise the field belongs to the product. */
  readonly isOrderField: boolean;
}

export interface ColumnLayout {
  readonly dialect: CsvDialect;
  readonly header: readonly string[];
  /** The header's cell count, or the rows' median cell count if that is greater. */
  readonly rowWidth: number;
  readonly fieldIndexes: Readonly<FieldIndexes>;
  readonly customColumns: readonly CustomColumn[];
  /** Whether the header or `--column` establishes that `discount` applies to the product rather than the order. */
  readonly isDiscountUnambiguous: boolean;
}

/** Headers are compared without regard to case, whitespace or punctuation. */
export const normalizeHeader = (header: string): string => header.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]/gu, '');

/** Returns the cell of `field`, or an empty string if the file or the row has none. */
export const getCell = ({ fieldIndexes }: ColumnLayout, cells: readonly string[], field: CsvField): string =>
  cells[fieldIndexes[field] ?? -1] ?? '';

/** Detects the delimiter and the header: the first row with every required column. Title rows may precede it. */
export function detectColumnLayout(head: string, { column: mapping = new Map() }: ParseOptions): ColumnLayout {
  const newline = head.includes('\n') ? '\n' : '\r';
  let bestMatch = { header: [] as string[], missingFields: [...REQUIRED_COLUMNS] as CsvField[] };
  for (const delimiter of DELIMITERS) {
    const dialect = { delimiter, newline } as const;
    const rows = parseCsv(head, dialect, false).data.slice(0, MAX_SAMPLED_ROWS);
    for (const [rowIndex, cells] of rows.entries()) {
      const header = cells.map((cell) => cell.trim());
      const fieldIndexes = findFieldIndexes(header, mapping);
      const missingFields = REQUIRED_COLUMNS.filter((field) => fieldIndexes[field] === undefined);
      if (missingFields.length === 0) {
        const rowWidth = computeRowWidth(header, rows.slice(rowIndex + 1));
        return { dialect, rowWidth, ...analyzeHeader(header, fieldIndexes, mapping) };
      }
      const isBetterMatch =
        missingFields.length < bestMatch.missingFields.length ||
        (missingFields.length === bestMatch.missingFields.length && header.length > bestMatch.header.length);
      if (isBetterMatch) bestMatch = { header, missingFields };
    }
  }
  throw createMissingColumnsError(bestMatch.header, bestMatch.missingFields);
}

function createMissingColumnsError(header: readonly string[], missingFields: readonly CsvField[]): Error {
  const [firstMissingField = ''] = missingFields;
  const headerText = header.join(', ').slice(0, MAX_PRINTED_HEADER_LENGTH);
  const timeHint = firstMissingField === 'orderTime' ? ' The date and the time must be in one column.' : '';
  return new Error(
    `The file has no column for ${missingFields.join(', ')}. The most likely header is: ${headerText}\n` +
      `If a column has another name, map it with --column ${firstMissingField}=HEADER.${timeHint}`,
  );
}

/** Returns the normalized headers that are recognized for `field`, in order of precedence. */
function getDefaultHeaders(field: CsvField): string[] {
  const isProductField = ['name', 'quantity', 'price', 'discount'].includes(field);
  if (isProductField) return [`product${field}`, `products${field}`, field];
  return [normalizeHeader(field), normalizeHeader(`order${field}`)];
}

function findFieldIndexes(header: readonly string[], mapping: ColumnMapping): FieldIndexes {
  const normalizedHeaders = header.map(normalizeHeader);
  const mappedHeaders = [...mapping.values()].map(normalizeHeader);
  const fieldIndexes: FieldIndexes = {};
  for (const field of [...CSV_FIELDS, LINE_FIELD, REASON_FIELD] as const) {
    const mappedHeader = mapping.get(field);
    if (mappedHeader === NO_COLUMN) continue;
    const candidates =
      mappedHeader === undefined
        ? getDefaultHeaders(field).filter((name) => !mappedHeaders.includes(name))
        : [normalizeHeader(mappedHeader)];
    fieldIndexes[field] = candidates.map((name) => normalizedHeaders.indexOf(name)).find((index) => index >= 0);
  }
  return fieldIndexes;
}

/** Rows can be wider than the header, because some programs end every row except the header with a delimiter. */
function computeRowWidth(header: readonly string[], rows: readonly string[][]): number {
  const sortedWidths = rows
    .filter((cells) => cells.some((cell) => cell.trim()))
    .map(({ length }) => length)
    .sort((a, b) => a - b);
  const medianWidth = sortedWidths[Math.floor((sortedWidths.length - 1) / 2)] ?? 0;
  return Math.max(header.length, medianWidth);
}

/** Finds the custom columns, and throws if the header conflicts with `mapping` or is ambiguous. */
function analyzeHeader(
  header: readonly string[],
  fieldIndexes: FieldIndexes,
  mapping: ColumnMapping,
): Omit<ColumnLayout, 'dialect' | 'rowWidth'> {
  for (const [field, name] of mapping) {
    if (fieldIndexes[field as CsvField] === undefined && name !== NO_COLUMN) {
      throw new Error(`The file has no column "${name}", which --column maps to ${field}.`);
    }
  }

  const normalizedHeaders = header.map(normalizeHeader);
  const usedIndexes = new Set(Object.values(fieldIndexes));
  const duplicateName = header.find((name, index) => {
    if (name === '') return false;
    const isExactDuplicate = header.indexOf(name) < index;
    const isVariantOfFieldHeader =
      !usedIndexes.has(index) && usedIndexes.has(normalizedHeaders.indexOf(normalizeHeader(name)));
    return isExactDuplicate || isVariantOfFieldHeader;
  });
  if (duplicateName !== undefined) throw new Error(`The file has two columns named "${duplicateName}".`);

  const customColumns = header
    .map((title, index) => ({
      name: title.replace(ORDER_PREFIX_PATTERN, '') || `column${index + 1}`,
      index,
      isOrderField: ORDER_PREFIX_PATTERN.test(title),
    }))
    .filter(({ index }) => !usedIndexes.has(index));

  const likelyOrderId = customColumns.find(({ name }) => ORDER_ID_HEADER_PATTERN.test(normalizeHeader(name)));
  const hasKeyColumn = KEY_COLUMNS.some((field) => fieldIndexes[field] !== undefined);
  if (likelyOrderId && !hasKeyColumn && !mapping.has('orderId')) {
    throw new Error(
      'The file has no orderId column, so sales with the same orderTime would be merged. ' +
        `If "${likelyOrderId.name}" identifies an order, pass --column "orderId=${likelyOrderId.name}"; ` +
        `otherwise pass --column orderId=${NO_COLUMN}`,
    );
  }

  const isDiscountUnambiguous =
    fieldIndexes.orderDiscount !== undefined ||
    mapping.has('discount') ||
    normalizedHeaders[fieldIndexes.discount ?? -1] !== 'discount';
  return { header, fieldIndexes, customColumns, isDiscountUnambiguous };
}
