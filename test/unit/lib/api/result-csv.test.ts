import * as fc from 'fast-check';
import { toCsv } from '../../../../lib/api/result-csv';
import { trimDecimalZeros } from '../../../../lib/support/format';
import { formatCsv, escapeFormula } from '../../../../lib/support/spreadsheet';
import { assertProperty } from '../../fixtures/properties';

test.each([
  ['=SUM(A1)', "'=SUM(A1)"],
  ['  +1', "'  +1"],
  ['-x', "'-x"],
  ['\t@x', `"\t'@x"`],
  ['tea;=1', `"tea;'=1"`],
  ['a-b, "c"', '"a-b, ""c"""'],
  ['', '""'],
  [null, ''],
])('in CSV, the text %j is %s', (text, cell) => {
  expect(toCsv({ columns: [{ name: 'a', type: 'VARCHAR' }], rows: [[text]] })).toBe(`a\n${cell}\n`);
});

test('results are encoded exactly as formatCsv encodes them', () => {
  const textArbitrary = fc.string({ unit: fc.constantFrom(...'a=-,;"\' \t\r\n\\é') });
  assertProperty(
    fc.property(textArbitrary, fc.array(fc.tuple(fc.option(textArbitrary), fc.option(fc.double()))), (name, rows) => {
      const columns = [
        { name, type: 'VARCHAR' },
        { name: 'n', type: 'DOUBLE' },
      ];
      const cells = rows.map(([cell, number]) => [
        cell && escapeFormula(cell),
        number === null ? null : String(number),
      ]);
      expect(toCsv({ columns, rows })).toBe(formatCsv([[escapeFormula(name), 'n'], ...cells]));
    }),
  );
});

test.each([
  ['580.0000000', '580.00'],
  ['0.1230000', '0.123'],
  ['100', '100'],
  ['1.0000001', '1.0000001'],
])('%s is shown as %s', (decimal, expected) => {
  expect(trimDecimalZeros(decimal)).toBe(expected);
});
