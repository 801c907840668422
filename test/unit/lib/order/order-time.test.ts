import * as fc from 'fast-check';
import { parseOrderTime } from '../../../../lib/order/order-time';
import { assertProperty } from '../../fixtures/properties';

test.each([
  '2027-03-09T19:45:10Z',
  '2027-03-09T19:45:10+05:45',
  '2027-03-09T19:45:10-00:00',
  '2027-03-09T19:45:10.500Z',
  '2027-03-09T19:45:10.123456789-08:00',
  '2027-03-09t19:45:10z',
  '2028-02-29T00:00:00Z',
  '2000-02-29T00:00:00Z',
  '0001-01-01T00:00:00Z',
  '9999-12-31T23:59:59+14:00',
  '2016-12-31T23:59:60Z',
  '2017-01-01T05:29:60+05:30',
])('%s is RFC 3339, and is stored as sent', (text) => {
  expect(parseOrderTime(text)?.stored).toBe(text);
});

test.each([
  ['no seconds', '2027-03-09T19:45Z', '2027-03-09T19:45:00Z'],
  ['an offset without a colon', '2027-03-09T19:45:10.120-0330', '2027-03-09T19:45:10.120-03:30'],
  ['an offset in hours', '2027-03-09T19:45:10+09', '2027-03-09T19:45:10+09:00'],
  ['a space for the T', '2027-03-09 19:45:10+00:00', '2027-03-09T19:45:10+00:00'],
  ['a decimal comma', '2027-03-09T19:45:10,25Z', '2027-03-09T19:45:10.25Z'],
  ['no separators', '20270309T194510+0100', '2027-03-09T19:45:10+01:00'],
])('a time with %s is normalized, and keeps its offset', (_, text, stored) => {
  expect(parseOrderTime(text)?.stored).toBe(stored);
});

test.each([
  ['no characters', ''],
  ['no time of day', '2027-03-09'],
  ['no offset', '2027-03-09T19:45:10'],
  ['no minutes', '2027-03-09T19Z'],
  ['a zone name', '2027-03-09T19:45:10 CET'],
  ['the day first', '09-03-2027T19:45:10Z'],
  ['an unpadded month', '2027-3-09T19:45:10Z'],
  ['year 0', '0000-03-09T19:45:10Z'],
  ['month 0', '2027-00-09T19:45:10Z'],
  ['month 13', '2027-13-09T19:45:10Z'],
  ['day 0', '2027-03-00T19:45:10Z'],
  ['29 February of a common year', '2027-02-29T19:45:10Z'],
  ['29 February of 2100', '2100-02-29T19:45:10Z'],
  ['hour 24', '2027-03-09T24:00:00Z'],
  ['minute 60', '2027-03-09T19:60:10Z'],
  ['second 61', '2016-12-31T23:59:61Z'],
  ['a leap second that is not at midnight UTC', '2016-12-31T23:59:60+01:00'],
  ['an offset of 24 hours', '2027-03-09T19:45:10+24:00'],
  ['an offset of 60 minutes', '2027-03-09T19:45:10+01:60'],
  ['a point without a fraction', '2027-03-09T19:45:10.Z'],
  ['a space before it', ' 2027-03-09T19:45:10Z'],
  ['a newline after it', '2027-03-09T19:45:10Z\n'],
  ['Arabic digits', '٢٠٢٧-03-09T19:45:10Z'],
])('a time with %s is rejected', (_, text) => {
  expect(parseOrderTime(text)).toBeUndefined();
});

test('all representations of a time have the same canonical form', () => {
  const representations = [
    '19:45Z',
    '19:45:00.000z',
    '1945+00',
    '19:45:00-00:00',
    `19:45:00.${'0'.repeat(200_000)}+0000`,
  ];
  const canonicalForms = representations.map((time) => parseOrderTime(`2027-03-09T${time}`)?.canonical);
  expect(new Set(canonicalForms)).toEqual(new Set(['2027-03-09T19:45:00.@0']));
});

test('one instant at two offsets is two different times', () => {
  expect(parseOrderTime('2027-03-09T19:45:00+01:00')?.canonical).toBe('2027-03-09T19:45:00.@60');
  expect(parseOrderTime('2027-03-09T18:45:00Z')?.canonical).toBe('2027-03-09T18:45:00.@0');
});

test('a date is valid exactly when it exists in the calendar', () => {
  const padMonth = (month: number) => String(month).padStart(2, '0');
  for (const year of [1900, 2000, 2027, 2028]) {
    for (let month = 1; month <= 12; month++) {
      const days = [28, 29, 30, 31, 32];
      const accepted = days.filter((day) => parseOrderTime(`${year}-${padMonth(month)}-${day}T00:00Z`));
      expect(accepted).toEqual(days.filter((day) => new Date(Date.UTC(year, month - 1, day)).getUTCDate() === day));
    }
  }
});

test('normalization preserves the local time and the offset, and is idempotent', () => {
  const dateArbitrary = fc.date({ min: new Date('0001-01-01Z'), max: new Date('9999-12-31Z'), noInvalidDate: true });
  assertProperty(
    fc.property(dateArbitrary, fc.constantFrom('Z', '+05:45', '-09:30', '+14:00'), (date, zone) => {
      const local = date.toISOString().slice(0, -1);
      const time = parseOrderTime(local.replace(/[-:]/g, '') + zone.replace(':', ''));
      expect(time?.stored).toBe(local + zone);
      expect(parseOrderTime(local + zone)).toEqual(time);
    }),
  );
});
