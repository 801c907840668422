import { MAX_SAFE_DIGITS } from '../../lib/order/exact-json';
import { type DecimalMark, OrderRejectedError } from './entry';

/** Number syntax by decimal mark. Digits may be grouped in threes or, with a point, as in India (1,00,000). */
const NUMBER_PATTERNS: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^(?<integer>-?(?:\d*|[1-9]\d{0,2}([,'’\s])(?:\d{2,3}\2)*\d{3}))(?:\.(?<fraction>\d+))?$/,
  ',': /^(?<integer>-?(?:\d*|[1-9]\d{0,2}([.'’\s])(?:\d{3}\2)*\d{3}))(?:,(?<fraction>\d+))?$/,
};

const stripCurrencySymbol = (text: string): string => text.replace(/^\p{Sc}\s?|\s?\p{Sc}$/u, '');

/** Returns the decimal mark with which `text` parses, or undefined if it parses with both or neither. */
export function detectDecimalMark(text: string): DecimalMark | undefined {
  const numberText = stripCurrencySymbol(text);
  const parsesWithPoint = NUMBER_PATTERNS['.'].test(numberText);
  const parsesWithComma = NUMBER_PATTERNS[','].test(numberText);
  if (parsesWithPoint === parsesWithComma) return undefined;
  return parsesWithPoint ? '.' : ',';
}

/**
 * Parses a number that may have a currency symbol and thousands separators.
 * @param defaultMark The decimal mark for an ambiguous number such as 1.234.
 * @throws OrderRejectedError
 */
export function parseNumber(field: string, text: string, defaultMark: DecimalMark | undefined): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const decimalMark = detectDecimalMark(text) ?? defaultMark;
  const match = NUMBER_PATTERNS[decimalMark ?? '.'].exec(stripCurrencySymbol(text));
  const { integer = '', fraction = '' } = match?.groups ?? {};
  const integerDigits = integer.replace(/\D/g, '');
  const allDigits = integerDigits + fraction;
  if (allDigits === '') throw new OrderRejectedError(`${field} must be a number`);
  if (!decimalMark && /[.,]/.test(text)) {
    throw new OrderRejectedError(
      `${field} is ambiguous: its separator could be a decimal mark or a thousands separator. Pass --decimal-mark . or --decimal-mark ,`,
    );
  }
  if (/[1-9]/.test(allDigits.slice(MAX_SAFE_DIGITS))) {
    throw new OrderRejectedError(`${field} has more than ${MAX_SAFE_DIGITS} digits`);
  }
  return Number(`${integer.startsWith('-') ? '-' : ''}${integerDigits}.${fraction}`);
}
