import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { readJsonItems } from '../../../../cli/import/json-items';
import { SAMPLE_ORDER } from '../../../../lib/order/schema';
import { parseImportFile } from '../../fixtures/imports';
import { assertAsyncProperty, jsonArbitrary } from '../../fixtures/properties';

const ORDER_JSON = JSON.stringify(SAMPLE_ORDER);
const SERIALIZERS = [
  (values) => values.map((value) => JSON.stringify(value)).join('\r\n\n'),
  (values) => values.map((value) => JSON.stringify(value, null, 2)).join('\n'),
  (values) => JSON.stringify(values),
  (values) => JSON.stringify(values, null, 2),
];

test('each JSON layout yields its values and line numbers, for any chunk chunkLength', async () => {
  const objectsArbitrary = fc.array(
    jsonArbitrary.map((value) => ({ value })),
    { minLength: 1, maxLength: 4 },
  );
  await assertAsyncProperty(
    fc.asyncProperty(
      objectsArbitrary,
      fc.constantFrom(...SERIALIZERS),
      fc.integer({ min: 1, max: 20 }),
      async (values, serialize, chunkLength) => {
        const text = serialize(values);
        const chunks = Readable.from(text.match(new RegExp(`[^]{1,${chunkLength}}`, 'g')));
        const items = (await Array.fromAsync(readJsonItems(text, chunks))).flat();
        expect(items.map((item) => JSON.parse(item.text))).toEqual(values);
        for (const item of items) expect(text.split('\n')[item.line - 1]).toContain(item.text.split('\n')[0]);
      },
    ),
  );
});

test('options supply missing ids and a time zone, but do not override existing values', async () => {
  const { outletId, ...incompleteOrder } = { ...SAMPLE_ORDER, orderTime: '2026-06-11T10:30:00' };
  const options = { ids: { outletId, regionId: '044' }, timeZone: 'Asia/Kolkata' };
  expect((await parseImportFile(JSON.stringify(incompleteOrder), options)).orders).toEqual([SAMPLE_ORDER]);
  expect(
    (await parseImportFile(JSON.stringify(incompleteOrder).replace('250', '250.00000000000000001'), options)).reasons,
  ).toEqual([expect.stringMatching(/cannot hold/)]);
});

test('a malformed line does not affect other lines, and is imported once corrected in the rejects file', async () => {
  const { orders, rejects } = await parseImportFile(`${ORDER_JSON}\n${ORDER_JSON.slice(0, -1)}\n${ORDER_JSON}`);
  expect([orders.length, rejects]).toEqual([
    2,
    expect.stringMatching(/^\{"importLine":2,"importReason":"the order is not valid JSON","businessId"/),
  ]);
  expect((await parseImportFile(rejects)).rejects).toBe(rejects.replace(':2,', ':1,'));
  expect((await parseImportFile(`${rejects.trim()}}`)).orders).toEqual([SAMPLE_ORDER]);
});

test('a truncated file causes an error', async () => {
  await expect(parseImportFile(`[${ORDER_JSON},`)).rejects.toThrow(/never closed/);
  await expect(parseImportFile(gzipSync(ORDER_JSON).subarray(0, 50))).rejects.toThrow(/truncated/);
});
