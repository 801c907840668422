import { LRUCache } from 'lru-cache';
import { parseOrderTime } from '../../lib/order/order-time';
import { type DateOrder, OrderRejectedError, type ParseOptions } from './entry';

const MONTH_NAMES = 'january february march april may june july august september october november december'.split(' ');

const DATE_PATTERN = /(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})/;
const TIME_PATTERN = /(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)?\s?([ap]m)?/;
const OFFSET_PATTERN = /(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?/;
const DATE_TIME_PATTERN = new RegExp(
  `^${DATE_PATTERN.source}[t, ]+${TIME_PATTERN.source}\\s?(${OFFSET_PATTERN.source})$`,
  'i',
);

/** A parsed date and time, before its date order and time zone are resolved. */
export interface DateTimeParts {
  readonly year: string;
  /** Two digits: the month or, if `dependsOnDateOrder`, possibly the day. */
  readonly firstDatePart: string;
  /** Two digits: the day or, if `dependsOnDateOrder`, possibly the month. */
  readonly secondDatePart: string;
  /** Whether the format allows both day-first and month-first dates, as 03/04/2026 does. */
  readonly dependsOnDateOrder: boolean;
  /** `HH:mm:ss`, with any fraction of a second. */
  readonly time: string;
  /** The UTC offset, or an empty string if the text has none. */
  readonly offset: string;
}

const padTwoDigits = (value: string | number): string => String(value).padStart(2, '0');

const isNumeric = (datePart: string): boolean => /\d/.test(datePart);

const createInvalidTimeError = (): Error =>
  new OrderRejectedError('orderTime must be a valid date and time, such as 2026-06-11T10:30:00+05:30');

/**
 * Parses the common spreadsheet formats, such as `13/06/2026 10:30`, `6/13/26 10:30:00 AM` and `13-Jun-2026 10:30`.
 * @throws OrderRejectedError
 */
export function parseDateTime(text: string): DateTimeParts {
  const match = DATE_TIME_PATTERN.exec(text) ?? DATE_TIME_PATTERN.exec(parseOrderTime(text)?.stored ?? '');
  if (!match) throw createInvalidTimeError();
  const [
    ,
    left = '',
    middle = '',
    right = '',
    hour = '',
    minute = '',
    second = '00',
    fraction = '',
    meridiem,
    zone,
    offset = 'Z',
  ] = match;
  const time = `${to24Hour(hour, meridiem)}:${minute}:${second}${fraction.replace(',', '.')}`;
  const createParts = (
    year: string,
    firstPart: string,
    secondPart: string,
    dependsOnDateOrder = false,
  ): DateTimeParts => ({
    year: year.length === 2 ? `20${year}` : year,
    firstDatePart: normalizeDatePart(firstPart),
    secondDatePart: normalizeDatePart(secondPart),
    dependsOnDateOrder,
    time,
    offset: zone ? offset : '',
  });
  // 2026-06-13
  if (/^\d{4}$/.test(left)) return createParts(left, middle, right);
  // 13-Jun-2026
  if (!isNumeric(middle)) return createParts(right, middle, left);
  // Jun 13, 2026 or 13/06/2026
  return createParts(right, left, middle, isNumeric(left));
}

function to24Hour(hourText: string, meridiem: string | undefined): string {
  if (!meridiem) return padTwoDigits(hourText);
  const hour = Number(hourText);
  if (hour < 1 || hour > 12) throw createInvalidTimeError();
  return padTwoDigits((hour % 12) + (meridiem.toLowerCase() === 'pm' ? 12 : 0));
}

/** Converts a day, a month number or a month name to two digits. An unknown name gives the invalid month `00`. */
function normalizeDatePart(datePart: string): string {
  if (isNumeric(datePart)) return padTwoDigits(datePart);
  return padTwoDigits(MONTH_NAMES.findIndex((month) => month.startsWith(datePart.toLowerCase())) + 1);
}

/** Returns the date order if the date itself determines it, because exactly one part is greater than 12. */
export function detectDateOrder({
  firstDatePart,
  secondDatePart,
  dependsOnDateOrder,
}: DateTimeParts): DateOrder | undefined {
  const isFirstPartDay = firstDatePart > '12';
  const isSecondPartDay = secondDatePart > '12';
  if (!dependsOnDateOrder || isFirstPartDay === isSecondPartDay) return undefined;
  return isFirstPartDay ? 'dmy' : 'mdy';
}

/**
 * Returns the `orderTime` for `parts`, with a UTC offset, by applying the date order and the time zone.
 * @throws OrderRejectedError
 */
export function resolveOrderTime(
  parts: DateTimeParts,
  { dateOrder = detectDateOrder(parts), timeZone }: ParseOptions,
): string {
  const { year, firstDatePart, secondDatePart, dependsOnDateOrder, time, offset } = parts;
  if (dependsOnDateOrder && !dateOrder && firstDatePart !== secondDatePart && firstDatePart <= '12') {
    throw new OrderRejectedError(
      'orderTime is ambiguous: the date could be day-first or month-first. Pass --date-order dmy or mdy',
    );
  }
  const isDayFirst = dependsOnDateOrder && dateOrder === 'dmy';
  const monthAndDay = isDayFirst ? `${secondDatePart}-${firstDatePart}` : `${firstDatePart}-${secondDatePart}`;
  const localTime = `${year}-${monthAndDay}T${time}`;
  if (!parseOrderTime(localTime + (offset || 'Z'))) throw createInvalidTimeError();
  if (offset) return localTime + offset;
  if (!timeZone) {
    throw new OrderRejectedError('orderTime has no offset. Pass its time zone, such as --time-zone Asia/Kolkata');
  }
  return localTime + resolveOffset(localTime, timeZone);
}

/**
 * Offsets by time zone and quarter hour, since offset transitions fall on quarter hours. A time zone lookup costs more
 * than all other processing of an order.
 */
const offsetCache = new LRUCache<string, string[]>({ max: 100_000 });

/** Returns no offset for a local time that a transition skips, and two for one that a transition repeats. */
function findPossibleOffsets(localTime: Temporal.PlainDateTime, timeZone: string): string[] {
  const candidates = (['earlier', 'later'] as const).map((disambiguation) =>
    localTime.toZonedDateTime(timeZone, { disambiguation }),
  );
  const matches = candidates.filter((candidate) => candidate.toPlainDateTime().equals(localTime));
  // Local mean times, before about 1900, have seconds in their offset, which RFC 3339 can't express.
  return [...new Set(matches.map(({ offset }) => offset.slice(0, '+00:00'.length)))];
}

function resolveOffset(localTime: string, timeZone: string): string {
  const minuteIndex = 'yyyy-MM-ddTHH:'.length;
  const minute = Number(localTime.slice(minuteIndex, minuteIndex + 2));
  const quarterHour = localTime.slice(0, minuteIndex) + padTwoDigits(Math.floor(minute / 15) * 15);
  const cacheKey = timeZone + quarterHour;
  let offsets = offsetCache.get(cacheKey);
  if (!offsets) {
    offsets = findPossibleOffsets(Temporal.PlainDateTime.from(quarterHour), timeZone);
    offsetCache.set(cacheKey, offsets);
  }

  const [offset, otherOffset] = offsets;
  if (offset === undefined) {
    throw new OrderRejectedError(
      `orderTime does not exist in ${timeZone}, because the clocks were set forward. Add its offset`,
    );
  }
  if (otherOffset) {
    throw new OrderRejectedError(
      `orderTime occurs twice in ${timeZone}, because the clocks were set back. Add the offset ${offset} or ${otherOffset}`,
    );
  }
  return offset;
}
