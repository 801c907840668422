import * as fc from 'fast-check';
import { PartitionCursor, type InFlightBatch } from '../../../../lib/consumer/partition-cursor';
import { MIB } from '../../../../lib/support/units';
import { assertProperty } from '../../fixtures/properties';

const createCursor = () => new PartitionCursor('000000314', 'topic-id', 0, { offset: 100, leaderEpoch: 1 });

const fetchTenRecords = (cursor: PartitionCursor, { byteCount = 1, timestamp = 0, leaderEpoch = 1 } = {}) =>
  cursor.beginBatch({ nextOffset: cursor.offset + 10, leaderEpoch, byteCount, timestamp }, 0);

test('a cursor starts at the committed offset, with no lag', () => {
  expect(createCursor()).toMatchObject({ offset: 100, processedOffset: 100, lag: 0, backoff: undefined });
});

test('the processed offset advances only when all earlier batches are processed', () => {
  const cursor = createCursor();
  const first = fetchTenRecords(cursor);
  const second = fetchTenRecords(cursor);
  const third = fetchTenRecords(cursor);
  second.release();
  expect(cursor).toMatchObject({ offset: 130, processedOffset: 100 });
  first.release();
  expect(cursor.processedOffset).toBe(120);
  third.release();
  expect(cursor).toMatchObject({ processedOffset: 130, bufferedBytes: 0 });
});

test('a rewind returns to the processed leader epoch, and a new epoch at the same offset is committed', () => {
  const cursor = createCursor();
  fetchTenRecords(cursor, { leaderEpoch: 2 }).release();
  fetchTenRecords(cursor, { leaderEpoch: 3 }).cancel('HDFS is unavailable', 0);
  expect(cursor).toMatchObject({ offset: 110, leaderEpoch: 2 });
  cursor.seek(100, 1);
  expect(cursor.hasUncommittedProgress).toBe(false);
  cursor.seek(100, 4);
  expect(cursor.hasUncommittedProgress).toBe(true);
});

test('cancelling one batch cancels all in-flight batches, and rewinds to the processed offset', () => {
  const cursor = createCursor();
  fetchTenRecords(cursor).release();
  const earlier = fetchTenRecords(cursor);
  const later = fetchTenRecords(cursor);
  later.cancel('HDFS is unavailable', 5);
  expect(earlier.isCancelled()).toBe(true);
  earlier.release();
  later.release();
  expect(cursor).toMatchObject({
    offset: 110,
    processedOffset: 110,
    backoff: { cause: 'HDFS is unavailable', since: 5 },
  });
});

test('a late failure of a cancelled batch does not affect the retry', () => {
  const cursor = createCursor();
  const first = fetchTenRecords(cursor);
  const second = fetchTenRecords(cursor);
  first.cancel('first', 0);
  const retry = fetchTenRecords(cursor);
  second.cancel('second', 1);
  expect(retry.isCancelled()).toBe(false);
  expect(cursor.backoff).toEqual({ cause: 'first', since: 0, failureCount: 1 });
});

test('a seek also moves the processed offset', () => {
  const cursor = createCursor();
  const batch = fetchTenRecords(cursor);
  cursor.seek(500);
  batch.release();
  expect(cursor).toMatchObject({ offset: 500, processedOffset: 500, lag: 0 });
});

test('a partition stops fetching at 3 MiB, until a batch is released', () => {
  const cursor = createCursor();
  fetchTenRecords(cursor, { byteCount: 3 * MIB - 1 });
  expect(cursor.isFetchable(0)).toBe(true);
  const last = fetchTenRecords(cursor);
  expect(cursor.isFetchable(0)).toBe(false);
  last.release();
  expect(cursor.isFetchable(0)).toBe(true);
});

test('a partition in backoff fetches one batch at a time, until one is processed', () => {
  const cursor = createCursor();
  cursor.backOff('HDFS is unavailable', 0);
  const retry = fetchTenRecords(cursor);
  expect(cursor.isFetchable(1000)).toBe(false);
  retry.release();
  expect(cursor.backoff).toBeUndefined();
  fetchTenRecords(cursor);
  expect(cursor.isFetchable(1000)).toBe(true);
});

test.each([
  [1, 50],
  [2, 100],
  [6, 1600],
  [7, 3000],
  [2000, 3000],
])('after %i failures the backoff is %i ms', (failureCount, backoffMs) => {
  const cursor = createCursor();
  for (let count = 0; count < failureCount; count++) cursor.backOff('HDFS is unavailable', 7);
  expect([cursor.isFetchable(7 + backoffMs - 1), cursor.isFetchable(7 + backoffMs)]).toEqual([false, true]);
});

test('a backoff retains its start time, and reports the latest cause', () => {
  const cursor = createCursor();
  cursor.backOff('first', 10);
  cursor.backOff('second', 20);
  expect(cursor.backoff).toEqual({ cause: 'second', since: 10, failureCount: 2 });
});

test.each([
  ['clears the backoff if there is no lag', 100, undefined],
  ['does not clear the backoff while there is lag', 110, 'no leader'],
])('an empty fetch %s', (_, endOffset, cause) => {
  const cursor = createCursor();
  cursor.endOffset = endOffset;
  cursor.backOff('no leader', 0);
  cursor.clearBackoffIfCaughtUp();
  expect(cursor.backoff?.cause).toBe(cause);
});

test('lag and its age follow the oldest unprocessed batch', () => {
  const cursor = createCursor();
  cursor.endOffset = 120;
  const first = fetchTenRecords(cursor, { timestamp: 1000 });
  const second = fetchTenRecords(cursor, { timestamp: 2000 });
  expect([cursor.lag, cursor.oldestTimestamp]).toEqual([20, 1000]);
  first.release();
  expect([cursor.lag, cursor.oldestTimestamp]).toEqual([10, 2000]);
  second.release();
  expect([cursor.lag, cursor.oldestTimestamp]).toEqual([0, undefined]);
});

test('for any sequence of completions and failures, the processed offset never decreases or passes an unhandled record', () => {
  const stepArbitrary = fc.tuple(fc.constantFrom('fetch', 'fetch', 'finish', 'finish', 'fail'), fc.nat());
  assertProperty(
    fc.property(fc.array(stepArbitrary, { maxLength: 40, size: 'max' }), (steps) => {
      const cursor = createCursor();
      const inFlight: { startOffset: number; batch: InFlightBatch }[] = [];
      const handled = new Set<number>();
      for (const [action, randomIndex] of steps) {
        const previousOffset = cursor.processedOffset;
        if (action === 'fetch' || inFlight.length === 0) {
          inFlight.push({ startOffset: cursor.offset, batch: fetchTenRecords(cursor) });
        } else {
          const { startOffset, batch } = inFlight.splice(randomIndex % inFlight.length, 1)[0]!;
          if (action === 'fail') batch.cancel('failed', 0);
          if (!batch.isCancelled()) handled.add(startOffset);
          batch.release();
        }
        let firstUnhandled = 100;
        while (handled.has(firstUnhandled)) firstUnhandled += 10;
        if (cursor.processedOffset < previousOffset || cursor.processedOffset > firstUnhandled) return false;
      }
      expect(cursor.bufferedBytes).toBe(inFlight.length);
      for (const { batch } of inFlight) batch.release();
      expect(cursor.processedOffset).toBe(cursor.offset);
      return true;
    }),
  );
});
