import { fillTimeGaps } from '../../../web/pages/sales-gaps';

test.each([
  ['day', ['2028-02-28', '2028-03-01', '2028-03-02'], '2028-02-28=5 2028-02-29=0 2028-03-01=5 2028-03-02=5'],
  ['day', ['0226-06-01', '2026-06-01'], '0226-06-01=5 …=0 2026-06-01=5'],
  ['hour', [9, 12], '9=5 10=0 11=0 12=5'],
] as const)('by %s, %j is charted as %s', (by, groups, expected) => {
  const rows = groups.map((group) => ({ [by]: group, net: 5 }));
  expect(
    fillTimeGaps(by, rows)
      .map((row) => `${row[by]}=${row.net}`)
      .join(' '),
  ).toBe(expected);
});
