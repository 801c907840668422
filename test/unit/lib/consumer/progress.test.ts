import { PartitionCursor } from '../../../../lib/consumer/partition-cursor';
import { computeProgress } from '../../../../lib/consumer/progress';

const NOW = 100_000;

function createLaggingCursor(topic: string, lag: number, timestamp = NOW) {
  const cursor = new PartitionCursor(topic, 'topic-id', 0, { offset: 0, leaderEpoch: -1 });
  cursor.endOffset = lag;
  cursor.beginBatch({ nextOffset: lag, leaderEpoch: -1, byteCount: 1, timestamp }, 0);
  return cursor;
}

function createBlockedCursor(topic: string, blockedMs: number) {
  const cursor = createLaggingCursor(topic, 1);
  cursor.backOff('HDFS is unavailable', NOW - blockedMs);
  return cursor;
}

test('a consumer with no partitions has no lag', () => {
  expect(computeProgress([], NOW)).toEqual({ topicCount: 0, lag: 0, oldestSeconds: 0, blockedTopics: [] });
});

test('lag is summed over partitions, and its age is that of the oldest unprocessed record', () => {
  const cursors = [
    createLaggingCursor('a', 5, NOW - 1000),
    createLaggingCursor('a', 7, NOW - 2500),
    createLaggingCursor('b', 0, NOW - 9000),
  ];
  expect(computeProgress(cursors, NOW)).toEqual({ topicCount: 2, lag: 12, oldestSeconds: 2.5, blockedTopics: [] });
});

test('a record with a future timestamp has an age of zero', () => {
  expect(computeProgress([createLaggingCursor('a', 1, NOW + 5000)], NOW).oldestSeconds).toBe(0);
});

test('a backoff shorter than 1.5 s is not reported', () => {
  expect(computeProgress([createBlockedCursor('a', 1499)], NOW).blockedTopics).toEqual([]);
});

test('each blocked topic is reported once, sorted by name', () => {
  expect(
    computeProgress(
      [createBlockedCursor('b', 1500), createBlockedCursor('a', 9000), createBlockedCursor('a', 2000)],
      NOW,
    ).blockedTopics,
  ).toEqual([
    { topic: 'a', cause: 'HDFS is unavailable' },
    { topic: 'b', cause: 'HDFS is unavailable' },
  ]);
});

test('a partition that has lag and makes no progress for minutes is reported, even without an error', () => {
  const cursors = [createLaggingCursor('a', 1), createLaggingCursor('b', 0)];
  expect(computeProgress(cursors, NOW).blockedTopics).toEqual([]);
  expect(computeProgress(cursors, NOW + 600_000).blockedTopics).toEqual([
    { topic: 'a', cause: expect.stringContaining('no progress') },
  ]);
});
