import * as fc from 'fast-check';
import { encodeBatch } from '../../../../../lib/kafka/protocol/batch-encoder';
import { packRecords, PartitionAccumulator } from '../../../../../lib/kafka/producer/accumulator';
import { KIB, MIB } from '../../../../../lib/support/units';
import { assertProperty } from '../../../fixtures/properties';
import { createRecord } from '../../../fixtures/records';

const PARTITION = 2;

/** Creates a batch with one record per character. */
const createBatch = (characters: string, { bytes = 100, deadline = 1000 } = {}) => ({
  records: [...characters].map(createRecord),
  bytes,
  deadline,
  mayBeStored: false,
  acknowledge: jest.fn(),
  expire: jest.fn(),
  reject: jest.fn(),
  split: jest.fn(),
});

function createAccumulator(...batches: ReturnType<typeof createBatch>[]) {
  const accumulator = new PartitionAccumulator({ name: '000000314' }, PARTITION);
  for (const batch of batches) accumulator.push(batch);
  return accumulator;
}

const takeValues = (accumulator: PartitionAccumulator) =>
  accumulator
    .takeBatch()
    .map(({ value }) => value)
    .join('');

describe('packing', () => {
  const zeros = Buffer.alloc(2 * MIB);
  const createItem = (size: number, id: number) => ({
    id,
    record: { ...createRecord(''), value: zeros.subarray(0, size) },
  });

  test.each([
    ['no records produce no chunk', [], []],
    ['records that fit share a chunk', [400, 400, 400], [2, 1]],
    ['a record larger than a batch gets its own chunk', [1, 2000, 1], [1, 1, 1]],
  ])('%s', (_, sizesKib, expectedCounts) => {
    const chunks = packRecords(sizesKib.map((size, id) => createItem(size * KIB, id)));
    expect(chunks.map(({ items }) => items.length)).toEqual(expectedCounts);
  });

  test("records keep their order, and each chunk encodes to less than the broker's 1 MiB", () => {
    assertProperty(
      fc.property(fc.array(fc.nat(900 * KIB), { maxLength: 4 }), (sizes) => {
        const chunks = packRecords(sizes.map(createItem));
        expect(chunks.flatMap(({ items }) => items.map(({ id }) => id))).toEqual([...sizes.keys()]);
        for (const { items } of chunks) {
          const records = items.map(({ record }) => record);
          expect(encodeBatch(records, 0).length).toBeLessThan(MIB);
        }
      }),
    );
  });
});

test('pending batches are sent together, and each is acknowledged with its own first offset', () => {
  const first = createBatch('abc');
  const second = createBatch('d');
  const accumulator = createAccumulator(first, second);
  expect(takeValues(accumulator)).toBe('abcd');
  expect(accumulator.isEmpty).toBe(false);
  accumulator.acknowledge(40);
  expect(first.acknowledge.mock.calls).toEqual([[PARTITION, 40]]);
  expect(second.acknowledge.mock.calls).toEqual([[PARTITION, 43]]);
  expect(accumulator.isEmpty).toBe(true);
});

test('only one batch is in flight at a time', () => {
  const accumulator = createAccumulator(createBatch('a'));
  takeValues(accumulator);
  accumulator.push(createBatch('b'));
  expect(accumulator.isReady(0)).toBe(false);
  accumulator.acknowledge(0);
  expect(accumulator.isReady(0)).toBe(true);
});

test('an accumulator is ready only if it has a batch and retryAt has passed', () => {
  expect(createAccumulator().isReady(0)).toBe(false);
  const accumulator = createAccumulator(createBatch('a'));
  accumulator.retryAt = 50;
  expect([accumulator.isReady(49), accumulator.isReady(50)]).toEqual([false, true]);
});

test('takeBatch stops at the first batch that does not fit, and takes an oversized one alone', () => {
  const sizesKib = { a: 480, b: 480, c: 1, d: 2000, e: 1 };
  const accumulator = createAccumulator(
    ...Object.entries(sizesKib).map(([character, size]) => createBatch(character, { bytes: size * KIB })),
  );
  const sentValues = [];
  while (!accumulator.isEmpty) {
    sentValues.push(takeValues(accumulator));
    accumulator.acknowledge(0);
  }
  expect(sentValues).toEqual(['ab', 'c', 'd', 'e']);
});

test('a requeued batch is sent before later batches', () => {
  const accumulator = createAccumulator(createBatch('a'), createBatch('b'));
  takeValues(accumulator);
  accumulator.push(createBatch('c'));
  accumulator.requeue('no leader', false);
  expect(takeValues(accumulator)).toBe('abc');
});

test('mayBeStored stays true once a broker may have received the batch', () => {
  const batch = createBatch('a');
  const accumulator = createAccumulator(batch);
  const history = [false, true, false].map((mayBeStored) => {
    takeValues(accumulator);
    accumulator.requeue('failed', mayBeStored);
    return batch.mayBeStored;
  });
  expect(history).toEqual([false, true, true]);
});

test('a queued batch expires with the last error message, and is never sent', () => {
  const expired = createBatch('a', { deadline: 10 });
  const unexpired = createBatch('b', { deadline: 11 });
  const accumulator = createAccumulator(expired, unexpired);
  takeValues(accumulator);
  accumulator.requeue('no leader', false);
  accumulator.expire(10);
  expect(expired.expire.mock.calls).toEqual([['no leader']]);
  expect(expired.mayBeStored).toBe(false);
  expect(unexpired.expire).not.toHaveBeenCalled();
  expect(takeValues(accumulator)).toBe('b');
});

test('an expired in-flight batch may be stored, and still counts toward the offsets of later batches', () => {
  const expired = createBatch('ab', { deadline: 10 });
  const unexpired = createBatch('c');
  const accumulator = createAccumulator(expired, unexpired);
  takeValues(accumulator);
  accumulator.expire(10);
  expect(expired.expire).toHaveBeenCalledTimes(1);
  expect([expired.mayBeStored, unexpired.mayBeStored]).toEqual([true, false]);
  accumulator.acknowledge(40);
  expect(unexpired.acknowledge.mock.calls).toEqual([[PARTITION, 42]]);
});
