import { ID_DIGITS, type IdField } from '../../lib/order/schema';
import { OrderRejectedError, type ParseOptions } from './entry';

/**
 * Validates an id, after applying the default for an empty `text`, and zero-pads it if `padIds` is set.
 * @throws OrderRejectedError
 */
export function parseId(field: IdField, text: string, { ids, padIds }: ParseOptions): string {
  const id = text || ids[field];
  const digitCount = ID_DIGITS[field];
  if (id === undefined) {
    throw new OrderRejectedError(`${field} is missing. Set a default with --${field.slice(0, -'Id'.length)} ID`);
  }
  if (!/^\d+$/.test(id) || id.length > digitCount) {
    assertNotScientificNotation(field, id);
    throw new OrderRejectedError(`${field} must be ${digitCount} digits`);
  }
  if (id.length === digitCount || padIds) return id.padStart(digitCount, '0');
  throw new OrderRejectedError(
    `${field} has fewer than ${digitCount} digits. If it has lost its leading zeros, --pad-ids restores them`,
  );
}

/** A spreadsheet displays a long number as 1.23457E+11, and exports the displayed value. */
export function assertNotScientificNotation(field: string, text: string): void {
  if (!/^\d([.,]\d+)?E\+\d+$/.test(text)) return;
  throw new OrderRejectedError(
    `${field} has lost digits to a spreadsheet's scientific notation. Export the column as text`,
  );
}
