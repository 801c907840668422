import * as fc from 'fast-check';
import { parseLineEventId, DeduplicationIndex } from '../../../../../apps/ingestor/sink/deduplication-index';
import { toStoredLine } from '../../../../../lib/order/stored-line';
import { createNumberedEventId, createStoredOrder } from '../../../fixtures/orders';
import { assertProperty } from '../../../fixtures/properties';
import { toLinePages } from '../../../fixtures/records';

const createLine = (number: number) => toStoredLine(createStoredOrder(number, { note: 'crêpe' }));
const createFileText = (...numbers: number[]) => numbers.map((number) => `${createLine(number)}\n`).join('');

function createIndex(text: string) {
  const index = new DeduplicationIndex();
  index.loadLines(Buffer.from(text));
  return index;
}

function addOrders(index: DeduplicationIndex, ...batches: number[][]) {
  const pendingAppend = index.addNewLines(batches.flatMap((numbers) => toLinePages(numbers.map(createLine))));
  return { ...pendingAppend, bytes: Buffer.concat(pendingAppend.chunks) };
}

test('new lines are added in order, without duplicates', () => {
  const { bytes, lineCount } = addOrders(createIndex(createFileText(1, 2)), [5, 2, 3, 5], [1, 3, 4]);
  expect([bytes.toString(), lineCount]).toEqual([createFileText(5, 3, 4), 3]);
});

test('a retry adds nothing, though its other fields differ', () => {
  expect(
    createIndex(createFileText(1)).addNewLines(toLinePages([toStoredLine(createStoredOrder(1, { attempt: 2 }))]))
      .chunks,
  ).toEqual([]);
});

test('rollBack restores the eventIds and the length', () => {
  const index = createIndex(createFileText(1));
  index.rollBack(addOrders(index, [1, 2]));
  expect(addOrders(index, [1, 2]).bytes.toString()).toBe(createFileText(2));
  expect(index.length).toBe(Buffer.byteLength(createFileText(1, 2)));
});

test('orders in an externally reformatted file are still deduplicated', () => {
  const reformattedLine = JSON.stringify(createStoredOrder(1), null, 1).replaceAll('\n', '');
  const text = `${reformattedLine}\r\n\nnot an order\n${createFileText(2)}`;
  const index = createIndex(text);
  expect(addOrders(index, [1, 2, 3]).bytes.toString()).toBe(createFileText(3));
  expect(index.length).toBe(Buffer.byteLength(text + createFileText(3)));
});

test('despite duplicates, lost responses and restarts, the file holds each order once, in order of arrival', () => {
  const writeArbitrary = fc.tuple(
    fc.array(fc.nat(25), { maxLength: 5 }),
    fc.constantFrom('acknowledged', 'responseLost', 'restart'),
  );
  assertProperty(
    fc.property(fc.array(writeArbitrary), (writes) => {
      let file = Buffer.alloc(0);
      let index = new DeduplicationIndex();
      for (const [numbers, outcome] of writes) {
        const pendingAppend = addOrders(index, numbers);
        file = Buffer.concat([file, pendingAppend.bytes]);
        if (outcome === 'responseLost') index.rollBack(pendingAppend);
        if (outcome === 'restart') index = new DeduplicationIndex();
        index.loadLines(file.subarray(index.length));
      }
      expect(file.toString()).toBe(createFileText(...new Set(writes.flatMap(([numbers]) => numbers))));
    }),
  );
});

test('parseLineEventId returns the eventId of a complete order', () => {
  expect(parseLineEventId(createLine(7))).toBe(createNumberedEventId(7));
});

test.each([
  ['a torn line', createLine(7).toString().slice(0, -1)],
  ['an empty line', ''],
  ['null', 'null'],
  ['an object with no eventId', '{}'],
  ["an eventId that is not the platform's", '{"eventId":"mine"}'],
])('parseLineEventId returns undefined for %s', (_, text) => {
  expect(parseLineEventId(Buffer.from(text))).toBeUndefined();
});
