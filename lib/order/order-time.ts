const DATE = /(\d{4})-?(\d\d)-?(\d\d)/;
const TIME = /(\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?/;
const OFFSET = /(?:[Zz]|([+-])(\d\d)(?::?(\d\d))?)/;
const ISO_8601 = new RegExp(`^${DATE.source}[Tt ]${TIME.source}${OFFSET.source}$`);
const RFC_3339 = /^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[+-]\d\d:\d\d)$/;
const MINUTES_PER_DAY = 24 * 60;

export interface OrderTime {
  /** The original text if it is valid RFC 3339. Otherwise, the same local time and offset in RFC 3339 format. */
  readonly stored: string;
  /** Identical for all representations of the same local time and offset. It is an input of the eventId. */
  readonly canonical: string;
}

/** A single-entry cache. Each `orderTime` is parsed twice in a row: for validation and then for storage. */
let lastResult: { readonly text: string; readonly time: OrderTime | undefined } | undefined;

/** Parses an ISO 8601 date and time with an offset, independently of the host's time zone and locale. */
export function parseOrderTime(text: string): OrderTime | undefined {
  if (lastResult?.text !== text) lastResult = { text, time: parseIso8601(text) };
  return lastResult.time;
}

function parseIso8601(text: string): OrderTime | undefined {
  const match = ISO_8601.exec(text);
  if (!match) return undefined;
  const {
    1: year = '',
    2: month = '',
    3: day = '',
    4: hour = '',
    5: minute = '',
    6: second = '00',
    7: fraction,
  } = match;
  const { 8: sign, 9: offsetHour = '00', 10: offsetMinute = '00' } = match;
  const offsetMinutes = (sign === '-' ? -1 : 1) * toMinutes(offsetHour, offsetMinute);

  // Fixed-width digit strings are compared lexicographically, which is faster than converting them to numbers.
  const isLeapSecond = second === '60' && (toMinutes(hour, minute) - offsetMinutes + 1) % MINUTES_PER_DAY === 0;
  const isValidTime = hour < '24' && minute < '60' && (second < '60' || isLeapSecond);
  const isValidOffset = offsetHour < '24' && offsetMinute < '60';
  if (!isValidDate(year, month, day) || !isValidTime || !isValidOffset) return undefined;

  const localTime = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
  const zone = sign === undefined ? 'Z' : `${sign}${offsetHour}:${offsetMinute}`;
  const fractionSuffix = fraction === undefined ? '' : `.${fraction}`;
  return {
    stored: RFC_3339.test(text) ? text : `${localTime}${fractionSuffix}${zone}`,
    canonical: `${localTime}.${trimTrailingZeros(fraction ?? '')}@${offsetMinutes}`,
  };
}

/** Whether `text` is a valid calendar date in the format `yyyy-MM-dd`. */
export const isDate = (text: string): boolean =>
  /^\d{4}-\d\d-\d\d$/.test(text) && parseOrderTime(`${text}T00:00Z`) !== undefined;

const toMinutes = (hour: string, minute: string): number => Number(hour) * 60 + Number(minute);

function isValidDate(year: string, month: string, day: string): boolean {
  if (year === '0000' || month === '00' || month > '12' || day === '00') return false;
  return day <= '28' || new Date(`${year}-${month}-${day}`).getUTCDate() === Number(day);
}

/** Uses a loop, because /0+$/ takes quadratic time on a long run of zeros. */
function trimTrailingZeros(digits: string): string {
  let end = digits.length;
  while (end > 0 && digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

/** Converts a stored `orderTime` to Unix time in milliseconds. A leap second maps to the preceding second. */
export const toEpochMs = (orderTime: string): number => Date.parse(orderTime.toUpperCase().replace(':60', ':59'));
