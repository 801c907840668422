import * as fc from 'fast-check';
import { parseNumber } from '../../../../cli/import/numbers';
import { assertProperty } from '../../fixtures/properties';

const LOCALES = [
  ['en-US', '.'],
  ['en-IN', '.'],
  ['de-CH', '.'],
  ['de-DE', ','],
  ['fr-FR', ','],
] as const;

test('a locale-formatted number round-trips, and an ambiguous one is rejected unless the decimal mark is given', () => {
  assertProperty(
    fc.property(
      fc.nat(2e9),
      fc.constantFrom(1, 100, 1000, 10_000),
      fc.constantFrom(...LOCALES),
      (units, scale, [locale, mark]) => {
        const text = (units / scale).toLocaleString(locale, { maximumFractionDigits: 4 });
        expect(parseNumber('price', text, mark)).toBe(units / scale);
        const isAmbiguous = /^[1-9]\d{0,2}[.,]\d{3}$/.test(text);
        if (isAmbiguous) expect(() => parseNumber('price', text, undefined)).toThrow(/ambiguous/);
        else expect(parseNumber('price', text, undefined)).toBe(units / scale);
      },
    ),
  );
});

test.each(['abc', '1,2,3', '1.2.3', '-', '1e3', '(5)', '0x10', '1.00000000000000000001'])('%s is rejected', (text) => {
  expect(() => parseNumber('price', text, '.')).toThrow(/price/);
});
