import { PartitionCursor } from '../../../../lib/consumer/partition-cursor';
import { planFetch, selectFetchCandidates } from '../../../../lib/consumer/fetch-plan';
import { MIB } from '../../../../lib/support/units';

function createCursor(partition: number, { lag = 0, megabytes = 0, topic = 'topic' }) {
  const cursor = new PartitionCursor(topic, 'id', partition, { offset: 0, leaderEpoch: -1 });
  cursor.updateEndOffset(lag, 0);
  if (megabytes > 0) cursor.beginBatch({ nextOffset: 1, leaderEpoch: -1, byteCount: megabytes * MIB, timestamp: 0 }, 0);
  return cursor;
}

test('a fetch includes the first backlogged partition and all without a backlog, and has capacity for both', () => {
  const cursors = [10, 1e6, 0, 1e6, 3].map((lag, partition) => createCursor(partition, { lag }));
  const { positions, maxBytes } = planFetch(cursors, 12 * MIB);
  expect(positions.map(({ partition }) => partition)).toEqual([0, 1, 2, 4]);
  expect(maxBytes).toBeGreaterThan(positions[1].maxBytes);
});

test('a partition in backoff retries with a small fetch size', () => {
  const cursor = createCursor(0, { lag: 1e6 });
  cursor.backOff('quota exceeded', 0);
  expect(planFetch([cursor], 12 * MIB).positions[0].maxBytes).toBe(2 * MIB);
});

describe('selectFetchCandidates', () => {
  const createStalledCursors = (count: number) =>
    Array.from({ length: count }, (_, partition) => createCursor(partition, { megabytes: 12, topic: 'stalled' }));
  const idle = createCursor(0, { lag: 3, topic: 'idle' });
  const backlogged = createCursor(0, { lag: 1e6, topic: 'backlogged' });

  test('a few partitions that have been stalled for a second leave capacity for full fetches', () => {
    const cursors = [...createStalledCursors(5), idle, backlogged];
    expect(selectFetchCandidates(cursors, 12 * MIB, 1500)).toEqual({ cursors, maxPartitionBytes: 12 * MIB });
  });

  test.each([
    [2, 500, [idle]],
    [6, 60_000, [idle, backlogged]],
  ])('when %i partitions fill the buffer after %i ms, other topics get small fetches', (count, now, expected) => {
    const stalledTopicCursor = createCursor(count, { lag: 3, topic: 'stalled' });
    const cursors = [...createStalledCursors(count), stalledTopicCursor, idle, backlogged];
    expect(selectFetchCandidates(cursors, 12 * MIB, now)).toEqual({ cursors: expected, maxPartitionBytes: MIB / 4 });
  });

  test('nothing is fetched when the reserved capacity is also used', () => {
    expect(selectFetchCandidates([...createStalledCursors(12), idle], 12 * MIB, 60_000).cursors).toEqual([]);
  });
});
