import * as fc from 'fast-check';
import { formatCsv } from '../../../../../lib/support/spreadsheet';
import { parseImportFile } from '../../../fixtures/imports';
import { assertAsyncProperty, jsonSyntaxTextArbitrary } from '../../../fixtures/properties';

const HEADER = 'businessId,regionId,stateId,outletId,orderId,orderTime,name,quantity,price';
const ID_CELLS = '000000001,091,110022,00000000001';
const ORDER_IDS = { businessId: '000000001', regionId: '091', stateId: '110022', outletId: '00000000001' };
const ORDER_TIME = '2026-06-13T10:30:00+05:30';
const VALID_CSV = [
  HEADER,
  `${ID_CELLS},1,${ORDER_TIME},Tea,2,20.50`,
  `${ID_CELLS},2,${ORDER_TIME},Crème,0.25,1200`,
  `${ID_CELLS},1,${ORDER_TIME},Bun,1,5`,
].join('\n');
const EXPECTED_ORDERS = [
  {
    ...ORDER_IDS,
    orderId: '1',
    orderTime: ORDER_TIME,
    products: [
      { name: 'Tea', quantity: 2, price: 20.5 },
      { name: 'Bun', quantity: 1, price: 5 },
    ],
  },
  { ...ORDER_IDS, orderId: '2', orderTime: ORDER_TIME, products: [{ name: 'Crème', quantity: 0.25, price: 1200 }] },
];
const SEMICOLON_CSV = VALID_CSV.replaceAll(',', ';').replaceAll('.', ',');
const INDIA_OPTIONS = { timeZone: 'Asia/Kolkata' };

test.each<[string, string | Buffer, object?]>([
  ['the default format', VALID_CSV],
  ['semicolons, decimal commas, a byte order mark and CRLF', `\uFEFF${SEMICOLON_CSV.replaceAll('\n', '\r\n')}\r\n`],
  ['tabs', VALID_CSV.replaceAll(',', '\t')],
  ['CR line endings', VALID_CSV.replaceAll('\n', '\r')],
  ['upper-case headers with spaces', VALID_CSV.replace(HEADER, HEADER.replaceAll('Id', ' ID').toUpperCase())],
  ['a title and empty rows', `Sales, June\n,,,\n${VALID_CSV.replaceAll('\n', '\n\n,,,,\n')}`],
  ['every cell quoted', VALID_CSV.replace(/[^,\n]+/g, '"$&"').replaceAll('\n', '\r\n')],
  ['a repeated header', VALID_CSV.replace('1200\n', `1200\n${HEADER}\n`)],
  ['a thousands separator and a currency symbol', SEMICOLON_CSV.replace('1200', '1.200,00 €')],
  ['Windows-1252', Buffer.from(VALID_CSV, 'latin1'), { encoding: 'windows-1252' }],
  ['ids without leading zeros', VALID_CSV.replaceAll(ID_CELLS, '1,91,110022,1'), { padIds: true }],
  ['day-first dates', VALID_CSV.replaceAll(ORDER_TIME, '13/06/2026 10:30'), INDIA_OPTIONS],
  ['a month-first date in one row', VALID_CSV.replace(ORDER_TIME, '6/13/26 10:30:00 AM'), INDIA_OPTIONS],
  ['month names', VALID_CSV.replaceAll(ORDER_TIME, '13-Jun-2026 10:30 +05:30')],
  ['a mapped column', VALID_CSV.replace('name', 'Item'), { column: new Map([['name', 'item']]) }],
])('a file with %s yields the same orders', async (_, contents, options = {}) => {
  expect(await parseImportFile(contents, options)).toMatchObject({ orders: EXPECTED_ORDERS, reasons: [] });
});

test.each<[string, RegExp, object?]>([
  [VALID_CSV.replaceAll(ID_CELLS, '1,91,110022,1'), /leading zeros, --pad-ids/],
  [VALID_CSV.replaceAll('00000000001', '1.23457E+10'), /scientific notation/],
  [VALID_CSV.replaceAll(ORDER_TIME, '11/06/2026 10:30'), /ambiguous.*--date-order/, INDIA_OPTIONS],
  [VALID_CSV.replaceAll('+05:30', ''), /no offset.*--time-zone/],
  [VALID_CSV.replaceAll(ORDER_TIME, '2026-10-25 01:30'), /occurs twice/, { timeZone: 'Europe/London' }],
  [VALID_CSV.replaceAll(ORDER_TIME, '2026-03-29 01:30'), /does not exist/, { timeZone: 'Europe/London' }],
  [`${HEADER}\n${ID_CELLS},1,${ORDER_TIME},Tea,1,1`.replaceAll(',', ';') + ',250', /ambiguous.*--decimal-mark/],
  [
    `${HEADER},discount\n${ID_CELLS},1,${ORDER_TIME},Tea,1,9,2\n${ID_CELLS},1,${ORDER_TIME},Bun,1,9,2`,
    /ambiguous.*orderDiscount/,
  ],
  [`${VALID_CSV}\n${VALID_CSV}`, /appears twice/],
  [
    `${HEADER},kind\n${ID_CELLS},,${ORDER_TIME},TV,1,900,\n${ID_CELLS},,${ORDER_TIME},Tea,1,10,refund`,
    /refund on only some/,
  ],
  [`${HEADER},note\n${ID_CELLS},1,${ORDER_TIME},TV,1,1,250,\n${ID_CELLS},1,${ORDER_TIME},Tea,1,10,`, /more cells/],
  [
    `${HEADER}\n${ID_CELLS},1,${ORDER_TIME},TV,1,1\n${ID_CELLS.slice(0, -11)},1,${ORDER_TIME},Tea,1,10`,
    /outletId is blank/,
    { ids: { outletId: '00000000002' } },
  ],
  [
    `${HEADER},currency\n${ID_CELLS},1,${ORDER_TIME},Tea,1,9,EUR\n${ID_CELLS},1,${ORDER_TIME},Bun,1,9,INR`,
    /currency differs/,
  ],
])('an ambiguous or inconsistent order is rejected with a reason (%#)', async (contents, reason, options = {}) => {
  const { orders, reasons } = await parseImportFile(contents, options);
  expect([orders, reasons[0]]).toEqual([[], expect.stringMatching(reason)]);
});

test.each<[string | Buffer, RegExp]>([
  [VALID_CSV.replace('price', 'Rate'), /no column for price.*Rate\n.*--column price=/],
  [VALID_CSV.replace('orderId', 'Bill No'), /--column "orderId=Bill No"/],
  [VALID_CSV.replace('price', 'price,Price'), /two columns/],
  [VALID_CSV.replace('Tea', '"Tea'), /Line 2 has a quote/],
  [Buffer.from(VALID_CSV, 'latin1'), /--encoding/],
  ['\n', /empty/],
])('a file that cannot be parsed fails the whole import (%#)', async (contents, message) => {
  await expect(parseImportFile(contents)).rejects.toThrow(message);
});

test.each([
  ['an invalid time', `${ID_CELLS},1,2026-06-31T10:30+05:30,Bun,1,5`],
  ['an invalid id', `x${ID_CELLS},1,${ORDER_TIME},Bun,1,5`],
  ['an unquoted comma', `${ID_CELLS},1,${ORDER_TIME},Bun, large,1,5`],
])('a row with %s causes its whole order to be rejected', async (_, row) => {
  const { orders, rejects } = await parseImportFile(VALID_CSV.replace(/.*Bun.*/, row));
  expect([orders, rejects.match(/^\d+/gm)]).toEqual([[EXPECTED_ORDERS[1]], ['2', '4']]);
});

test('one value does not determine the format, and a rejects file is parsed in the format of the original', async () => {
  const buildCsv = (...rows: string[][]) =>
    [HEADER, ...rows.map(([date, price], index) => `${ID_CELLS},${index},${date} 10:30,Tea,1,"${price}"`)].join('\n');
  expect((await parseImportFile(buildCsv(['14/06/2026', '1'], ['04/03/2026', '1']), INDIA_OPTIONS)).reasons).toEqual([
    expect.stringContaining('--date-order'),
  ]);
  const { rejects } = await parseImportFile(
    buildCsv(['14/06/2026', '2,50'], ['15/06/2026', '2,50'], ['04/03/2026', '1.250']),
  );
  const ambiguousRowCsv = rejects.replace(/.*"2,50"\n/g, '');
  expect((await parseImportFile(ambiguousRowCsv, INDIA_OPTIONS)).orders).toMatchObject([
    { orderTime: '2026-03-04T10:30:00+05:30', products: [{ price: 1250 }] },
  ]);
});

test('a totals row is rejected ambiguousRowCsv, and an orphan product row also rejects the adjacent order', async () => {
  expect(await parseImportFile(`${VALID_CSV}\nTotal,,,,,,,3.25,346`)).toMatchObject({
    orders: EXPECTED_ORDERS,
    reasons: [expect.any(String)],
  });
  expect((await parseImportFile(`${VALID_CSV}\n,,,,,,Jam,1,2`)).orders).toEqual([EXPECTED_ORDERS[1]]);
});

test('repeating rows without a key become one order per repetition', async () => {
  const buildCsv = (...names: string[]) =>
    [HEADER, ...names.map((name) => `${ID_CELLS},,${ORDER_TIME},${name},1,5`)].join('\n');
  const getProductCounts = async (text: string) =>
    (await parseImportFile(text)).orders.map(({ products }) => products.length);
  expect([
    await getProductCounts(buildCsv('Tea', 'Bun', 'Tea', 'Bun')),
    await getProductCounts(buildCsv('Tea', 'Bun', 'Tea')),
  ]).toEqual([[2, 2], [3]]);
});

test('unknown columns become custom fields of the product or the order', async () => {
  const { orders } = await parseImportFile(
    `${HEADER},sku,order.table,__proto__\n${ID_CELLS},1,${ORDER_TIME},Tea,1,5,007,12,x`,
  );
  expect(JSON.stringify(orders)).toContain('"sku":"007","__proto__":"x"}],"table":"12"');
});

test('any product name round-trips through the rejects file, where it is never a formula', async () => {
  const nameArbitrary = fc
    .tuple(fc.constantFrom('x', '=', "'=", '-', '@'), jsonSyntaxTextArbitrary)
    .map((parts) => `${parts.join('')}x`);
  await assertAsyncProperty(
    fc.asyncProperty(
      fc.array(nameArbitrary, { minLength: 1, maxLength: 5 }),
      fc.constantFrom(',', ';', '\t'),
      async (productNames, delimiter) => {
        const rows = productNames.map((name) => [...ID_CELLS.split(','), '1', '2026-06-13 10:30', name, '1', '5']);
        const { rejects } = await parseImportFile(formatCsv([HEADER.split(','), ...rows], delimiter));
        expect(rejects).not.toMatch(new RegExp(`${delimiter}"?[=@]x*${delimiter}1`));
        expect((await parseImportFile(rejects, INDIA_OPTIONS)).orders[0].products.map(({ name }) => name)).toEqual(
          productNames,
        );
      },
    ),
  );
});
