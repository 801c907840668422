import type { OrderIds } from '../../lib/order/schema';

/** Command-line options that supply what an import file does not state. Most properties are named after their flags. */
export interface ParseOptions {
  /** Default ids, for orders that lack them. */
  readonly ids: Partial<OrderIds>;
  readonly timeZone?: string;
  readonly dateOrder?: DateOrder;
  readonly decimalMark?: DecimalMark;
  readonly padIds?: boolean;
  /** Maps a field name to the CSV header of its column. */
  readonly column?: ReadonlyMap<string, string>;
}

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export const DECIMAL_MARKS = ['.', ','] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

/** The fields that a rejects file adds to each order. They are dropped when that file is imported. */
export const LINE_FIELD = 'importLine';
export const REASON_FIELD = 'importReason';

/**
 * Rejects one order without stopping the import. The summary groups orders by message, so a message omits the invalid
 * value, which the rejects file shows next to it.
 */
export class OrderRejectedError extends Error {}

export interface ParsedOrder {
  readonly order: Record<string, unknown>;
  /** The order's original JSON text, if it can be sent unchanged. */
  readonly json?: string;
}

/** One order in an import file. It is parsed on demand, so that a parse error rejects only this order. */
export interface OrderEntry {
  readonly line: number;
  /** @throws OrderRejectedError or InvalidOrderError */
  parse(): ParsedOrder;
  /** Returns the order's lines for the rejects file. */
  formatRejection(reason: string): string;
}

/** An open import file, in any supported format. */
export interface OrderFile {
  readonly rejectsExtension: string;
  /** The first lines of the rejects file. They depend on format detection, so read them only after the first entry. */
  readonly rejectsHeader: string;
  readonly entries: AsyncIterable<readonly OrderEntry[]>;
}
