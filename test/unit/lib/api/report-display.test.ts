import { formatReportAmount } from '../../../../lib/api/report-display';

test.each([
  ['1009999999979800000000101.0000', '1,009,999,999,979,800,000,000,101.00'],
  ['1.0050', '1.01'],
  ['-1.0050', '-1.01'],
  ['999.9950', '1,000.00'],
  ['-0.0049', '0.00'],
])('an average basket of %s is shown as %s', (averageBasket, expected) => {
  expect(formatReportAmount('averageBasket', { averageBasket })).toBe(expected);
});
