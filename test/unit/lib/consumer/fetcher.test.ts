import { Fetcher, getCursorKey } from '../../../../lib/consumer/fetcher';
import { PartitionCursor } from '../../../../lib/consumer/partition-cursor';
import { EARLIEST } from '../../../../lib/kafka/admin/offsets';
import type { KafkaCluster } from '../../../../lib/kafka/cluster';
import { ErrorCode } from '../../../../lib/kafka/errors';
import type { PartitionRef } from '../../../../lib/kafka/partitions';
import type { DecodedRecords } from '../../../../lib/kafka/protocol/batch-decoder';
import { encodeBatch } from '../../../../lib/kafka/protocol/batch-encoder';
import {
  type FetchedPartition,
  type FetchLimits,
  type FetchPosition,
  type FetchResponse,
  UNKNOWN_EPOCH,
} from '../../../../lib/kafka/protocol/fetch';
import { BatchField } from '../../../../lib/kafka/record';
import { KIB, MIB } from '../../../../lib/support/units';

// The fake cluster receives each request's arguments instead of its wire encoding.
jest.mock('../../../../lib/kafka/protocol/fetch', () => ({
  ...jest.requireActual('../../../../lib/kafka/protocol/fetch'),
  createFetchRequest: (positions: FetchPosition[], limits: FetchLimits) => ({ positions, ...limits }),
}));
jest.mock('../../../../lib/kafka/protocol/kafkajs-request', () => ({
  createKafkajsRequest: (_apiName: string, _version: number, args: object) => args,
}));
// Jest's fake timers do not control node:timers/promises, which the real `sleep` uses.
jest.mock('../../../../lib/support/async', () => ({
  sleep: (ms: number) => new Promise((resolve) => setTimeout(resolve, Math.max(ms, 0))),
}));

const BROKER = 'broker-1:9092';
const OTHER_BROKER = 'broker-2:9092';
const TOPIC = '000000314';
const TOPIC_ID = 'topic-id';
const START_OFFSET = 100;
const START_EPOCH = 3;
const NOT_LEADER_OR_FOLLOWER = 6;
const FETCH_SESSION_ID_NOT_FOUND = 70;
/** Longer than the interval between two fetches, and shorter than the first backoff. */
const FETCH_INTERVAL_MS = 25;

type PendingFetch = FetchLimits & PromiseWithResolvers<FetchResponse> & { positions: FetchPosition[] };

/** A cluster whose fetch requests stay pending until the test settles them. */
class FakeCluster {
  brokers = [BROKER, OTHER_BROKER];
  /** By partition. */
  readonly leaders: (string | undefined)[] = [BROKER, BROKER];
  readonly fetches: PendingFetch[] = [];
  readonly sendListOffsets = jest.fn();
  readonly closeConnection = jest.fn();

  private readonly sendFetch = (request: FetchLimits & { positions: FetchPosition[] }): Promise<FetchResponse> => {
    const deferred = Promise.withResolvers<FetchResponse>();
    this.fetches.push({ ...request, ...deferred });
    return deferred.promise;
  };

  getLeader({ partition }: PartitionRef): string | undefined {
    return this.leaders[partition];
  }

  createBufferReusingConnection() {
    return { send: this.sendFetch, close: this.closeConnection };
  }

  getConnection(_address: string, purpose: string) {
    return { send: purpose === 'admin' ? this.sendListOffsets : this.sendFetch };
  }

  /** Sets the response to ListOffsets for partition 0. */
  setLogStartOffset(offset: number, errorCode = 0): void {
    const partitions = [{ partition: 0, errorCode, offset: String(offset) }];
    this.sendListOffsets.mockResolvedValue({ responses: [{ topic: TOPIC, partitions }] });
  }

  /** Responds to the latest fetch. Each partition defaults to an empty partition 0. */
  async respond(partitions: Partial<FetchedPartition>[], errorCode = 0): Promise<void> {
    this.fetches.at(-1).resolve({ errorCode, partitions: partitions.map(createFetchedPartition) });
    await jest.advanceTimersByTimeAsync(0);
  }

  async failFetch(message: string): Promise<void> {
    this.fetches.at(-1).reject(new Error(message));
    await jest.advanceTimersByTimeAsync(0);
  }

  /** Returns `partition@offset` for each position of each fetch so far. */
  listFetchedPositions(): string[][] {
    return this.fetches.map(({ positions }) => positions.map(({ partition, offset }) => `${partition}@${offset}`));
  }
}

function createFetchedPartition(overrides: Partial<FetchedPartition>): FetchedPartition {
  const { endOffset = START_OFFSET } = overrides;
  return {
    topicId: TOPIC_ID,
    partition: 0,
    errorCode: 0,
    endOffset,
    stableOffset: endOffset,
    abortedTransactions: [],
    batches: Buffer.alloc(0),
    ...overrides,
  };
}

/** Encodes a batch of one record. */
function createBatch(offset: number, value = 'order'): Buffer {
  const batch = encodeBatch([{ key: null, value: Buffer.from(value), headers: [] }], 0);
  batch.writeBigInt64BE(BigInt(offset), BatchField.BASE_OFFSET);
  batch.writeInt32BE(START_EPOCH, BatchField.LEADER_EPOCH);
  return batch;
}

function createCorruptBatch(offset: number): Buffer {
  const batch = createBatch(offset);
  batch[batch.length - 2] ^= 0xff;
  return batch;
}

const createOneRecordResponse = (partition = 0, value?: string): Partial<FetchedPartition> => ({
  partition,
  endOffset: START_OFFSET + 1,
  batches: createBatch(START_OFFSET, value),
});

/** Marks ten records as in flight, as if the handler were processing them. */
const beginBatch = (cursor: PartitionCursor, byteCount = 1) =>
  cursor.beginBatch({ nextOffset: cursor.offset + 10, leaderEpoch: START_EPOCH, byteCount, timestamp: 0 }, Date.now());

function createFixture({ partitionCount = 1, borrowsRecords = false } = {}) {
  const cluster = new FakeCluster();
  const cursors = Array.from(
    { length: partitionCount },
    (_, partition) =>
      new PartitionCursor(TOPIC, TOPIC_ID, partition, { offset: START_OFFSET, leaderEpoch: START_EPOCH }),
  );
  const cursorsByKey = new Map(cursors.map((cursor) => [getCursorKey(cursor), cursor]));
  const listener = {
    // Processes the records at once.
    onRecords: jest.fn((cursor: PartitionCursor, { nextOffset, leaderEpoch }: DecodedRecords, byteCount: number) =>
      cursor.beginBatch({ nextOffset, leaderEpoch, byteCount, timestamp: 0 }, Date.now()).release(),
    ),
    onSkip: jest.fn(),
    onTruncation: jest.fn(),
  };
  const fetcher = new Fetcher(cluster as unknown as KafkaCluster, BROKER, cursorsByKey, listener, borrowsRecords);
  const controller = new AbortController();
  return {
    cluster,
    cursors,
    cursor: cursors[0],
    cursorsByKey,
    listener,
    fetcher,
    controller,
    /** Sends the first fetch before it returns. */
    startFetcher: () => void fetcher.run(controller.signal),
    /** Returns `partition@offset` for each record that the listener has received. */
    listReceivedRecords: () =>
      listener.onRecords.mock.calls.flatMap(([{ partition }, { records }]) =>
        records.map(({ offset }) => `${partition}@${offset}`),
      ),
  };
}

beforeEach(() => jest.useFakeTimers({ now: 0 }));
afterEach(() => jest.useRealTimers());

describe('a failed request', () => {
  test('backs off all of its partitions, which are then fetched from the same offsets', async () => {
    const { cluster, cursors, startFetcher, listReceivedRecords } = createFixture({ partitionCount: 2 });
    startFetcher();
    await cluster.failFetch('connection reset');
    expect(cursors.map(({ backoff }) => backoff?.cause)).toEqual(['connection reset', 'connection reset']);

    await jest.advanceTimersByTimeAsync(49);
    expect(cluster.fetches).toHaveLength(1);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.listFetchedPositions()).toEqual([
      ['0@100', '1@100'],
      ['0@100', '1@100'],
    ]);

    await cluster.respond([createOneRecordResponse(0), { partition: 1 }]);
    expect(listReceivedRecords()).toEqual(['0@100']);
    expect(cursors.map(({ backoff }) => backoff)).toEqual([undefined, undefined]);
  });

  test('does not back off a partition that has moved to another leader', async () => {
    const { cluster, cursors, startFetcher } = createFixture({ partitionCount: 2 });
    startFetcher();
    cluster.leaders[1] = OTHER_BROKER;
    await cluster.failFetch('request timed out');
    expect(cursors.map(({ backoff }) => backoff?.cause)).toEqual(['request timed out', undefined]);
  });

  test('with a top-level error code delivers none of its records', async () => {
    const { cluster, cursor, startFetcher, listReceivedRecords } = createFixture();
    startFetcher();
    await cluster.respond([createOneRecordResponse()], FETCH_SESSION_ID_NOT_FOUND);
    expect(listReceivedRecords()).toEqual([]);
    expect(cursor.backoff?.cause).toContain('FETCH_SESSION_ID_NOT_FOUND');
  });
});

describe('a partition error', () => {
  test.each([
    ['NOT_LEADER_OR_FOLLOWER', NOT_LEADER_OR_FOLLOWER],
    ['UNKNOWN_TOPIC_ID', ErrorCode.UNKNOWN_TOPIC_ID],
    ['TOPIC_AUTHORIZATION_FAILED', ErrorCode.TOPIC_AUTHORIZATION_FAILED],
  ])('%s backs off only that partition, and retains its end offset', async (_, errorCode) => {
    const { cluster, cursors, startFetcher, listReceivedRecords } = createFixture({ partitionCount: 2 });
    startFetcher();
    await cluster.respond([{ errorCode, endOffset: -1 }, createOneRecordResponse(1)]);
    expect(cursors[0]).toMatchObject({ offset: START_OFFSET, endOffset: START_OFFSET });
    expect(cursors.map(({ backoff }) => backoff?.cause)).toEqual([
      expect.stringContaining(`(${errorCode})`),
      undefined,
    ]);
    expect(listReceivedRecords()).toEqual(['1@100']);
  });

  test('shortens the long poll of the other partitions until the backoff ends', async () => {
    const { cluster, startFetcher } = createFixture({ partitionCount: 2 });
    startFetcher();
    await cluster.respond([{ errorCode: NOT_LEADER_OR_FOLLOWER }]);
    await jest.advanceTimersByTimeAsync(50);
    await cluster.respond([]);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.listFetchedPositions()).toEqual([['0@100', '1@100'], ['1@100'], ['0@100', '1@100']]);
    expect(cluster.fetches.map(({ maxWaitMs }) => maxWaitMs)).toEqual([250, 10, 250]);
  });
});

describe('OFFSET_OUT_OF_RANGE', () => {
  const OUT_OF_RANGE = { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE };

  test('after a trim reports the skipped records, and resumes at the log start', async () => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    cluster.setLogStartOffset(130);
    startFetcher();
    await cluster.respond([OUT_OF_RANGE]);
    expect(cluster.sendListOffsets.mock.calls[0][0].topics).toMatchObject([
      { partitions: [{ partition: 0, timestamp: EARLIEST }] },
    ]);
    expect(listener.onSkip.mock.calls).toEqual([[cursor, START_OFFSET, 30]]);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.fetches[1].positions).toMatchObject([{ offset: 130, leaderEpoch: UNKNOWN_EPOCH }]);
  });

  test('takes effect only after the in-flight records are processed', async () => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    cluster.setLogStartOffset(130);
    const batch = beginBatch(cursor);
    const { offset } = cursor;
    startFetcher();
    await cluster.respond([OUT_OF_RANGE]);
    expect(batch.isCancelled()).toBe(false);
    expect(listener.onSkip).not.toHaveBeenCalled();

    batch.release();
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    await cluster.respond([OUT_OF_RANGE]);
    expect(listener.onSkip.mock.calls).toEqual([[cursor, offset, 130 - offset]]);
  });

  test('beyond the log end resumes at the log start, and reports no skipped records', async () => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    cluster.setLogStartOffset(40);
    startFetcher();
    await cluster.respond([OUT_OF_RANGE]);
    expect(listener.onSkip).not.toHaveBeenCalled();
    expect(cursor).toMatchObject({ offset: 40, processedOffset: 40, backoff: undefined });
  });

  test('resumes at offset 0 if ListOffsets omits the partition', async () => {
    const { cluster, cursor, startFetcher } = createFixture();
    cluster.sendListOffsets.mockResolvedValue({ responses: [] });
    startFetcher();
    await cluster.respond([OUT_OF_RANGE]);
    expect(cursor.offset).toBe(0);
  });

  test.each<[string, (cluster: FakeCluster) => unknown, string]>([
    ['fails', (cluster) => cluster.sendListOffsets.mockRejectedValue(new Error('timed out')), 'timed out'],
    ['returns an error code', (cluster) => cluster.setLogStartOffset(-1, NOT_LEADER_OR_FOLLOWER), '(6)'],
  ])('backs off without seeking if ListOffsets %s', async (_, injectFault, expectedCause) => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    injectFault(cluster);
    startFetcher();
    await cluster.respond([OUT_OF_RANGE]);
    expect(listener.onSkip).not.toHaveBeenCalled();
    expect(cursor.offset).toBe(START_OFFSET);
    expect(cursor.backoff?.cause).toContain(expectedCause);
  });

  test('does not seek if the partition has lost its leader', async () => {
    const { cluster, cursor, startFetcher } = createFixture();
    cluster.setLogStartOffset(130);
    startFetcher();
    cluster.leaders[0] = undefined;
    await cluster.respond([OUT_OF_RANGE]);
    expect(cursor.offset).toBe(START_OFFSET);
  });
});

describe('a log divergence', () => {
  test('is reported, and fetching resumes at its offset and leader epoch', async () => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    startFetcher();
    await cluster.respond([{ divergence: { offset: 90, leaderEpoch: 2 } }]);
    expect(listener.onTruncation.mock.calls).toEqual([[cursor, 90]]);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.fetches[1].positions).toMatchObject([{ offset: 90, leaderEpoch: 2 }]);
  });

  test('after the fetch position changes the leader epoch, and skips no offset', async () => {
    const { cluster, cursor, startFetcher } = createFixture();
    startFetcher();
    await cluster.respond([{ divergence: { offset: 120, leaderEpoch: 2 } }]);
    expect(cursor).toMatchObject({ offset: START_OFFSET, leaderEpoch: 2 });
  });

  test('takes effect only after the in-flight records are processed', async () => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    const divergence = { offset: 90, leaderEpoch: 2 };
    const batch = beginBatch(cursor);
    startFetcher();
    await cluster.respond([{ divergence }]);
    expect(batch.isCancelled()).toBe(false);
    expect(listener.onTruncation).not.toHaveBeenCalled();

    batch.release();
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    await cluster.respond([{ divergence }]);
    expect(cursor).toMatchObject(divergence);
  });
});

describe('a corrupt batch', () => {
  test.each([
    ['a wrong checksum', createCorruptBatch(START_OFFSET), 'checksum'],
    ['a length beyond the response', createBatch(START_OFFSET).subarray(0, -1), 'length'],
    ['an offset before the fetch position', createBatch(START_OFFSET - 10), 'out of order'],
  ])('with %s backs off only its partition, whose lag is still updated', async (_, batches, expectedCause) => {
    const { cluster, cursors, startFetcher, listReceivedRecords } = createFixture({ partitionCount: 2 });
    startFetcher();
    await cluster.respond([{ batches, endOffset: 105 }, createOneRecordResponse(1)]);
    expect(cursors[0]).toMatchObject({ offset: START_OFFSET, lag: 5 });
    expect(cursors.map(({ backoff }) => backoff?.cause)).toEqual([expect.stringContaining(expectedCause), undefined]);
    expect(listReceivedRecords()).toEqual(['1@100']);
  });

  test('does not block the valid batch before it, and is fetched again', async () => {
    const { cluster, startFetcher, listReceivedRecords } = createFixture();
    const batches = Buffer.concat([createBatch(100), createCorruptBatch(101), createBatch(102)]);
    startFetcher();
    await cluster.respond([{ batches, endOffset: 103 }]);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(listReceivedRecords()).toEqual(['0@100']);
    expect(cluster.listFetchedPositions()).toEqual([['0@100'], ['0@101']]);
  });
});

describe('an empty response', () => {
  test('backs off the partition if an open transaction blocks its records', async () => {
    const { cluster, cursor, startFetcher } = createFixture();
    startFetcher();
    await cluster.respond([{ stableOffset: START_OFFSET, endOffset: 105 }]);
    expect(cursor.backoff?.cause).toContain('open Kafka transaction');
  });

  test.each([
    ['is at its end', START_OFFSET],
    ['has readable records that did not fit in the response', 105],
  ])('is not a failure if the partition %s', async (_, endOffset) => {
    const { cluster, cursor, listener, startFetcher } = createFixture();
    startFetcher();
    await cluster.respond([{ endOffset }]);
    expect(cursor.backoff).toBeUndefined();
    expect(listener.onRecords).not.toHaveBeenCalled();
  });
});

describe('a stale response', () => {
  test.each<[string, (fixture: ReturnType<typeof createFixture>) => unknown]>([
    ['the cursor was removed', ({ cursorsByKey }) => cursorsByKey.clear()],
    ['the cursor was rewound', ({ cursor }) => cursor.seek(50)],
    ['the partition entered backoff', ({ cursor }) => cursor.backOff('HDFS is unavailable', Date.now())],
    ['the signal was aborted', ({ controller }) => controller.abort()],
  ])('is ignored if %s during the request', async (_, invalidateRequest) => {
    const fixture = createFixture();
    fixture.startFetcher();
    invalidateRequest(fixture);
    const { backoff } = fixture.cursor;
    await fixture.cluster.respond([createOneRecordResponse()]);
    expect(fixture.listReceivedRecords()).toEqual([]);
    expect(fixture.cursor.backoff).toBe(backoff);
  });
});

describe('the fetch loop', () => {
  test.each([
    ['no leader', undefined],
    ['another leader', OTHER_BROKER],
  ])('does not fetch a partition with %s until the broker leads it', async (_, leader) => {
    const { cluster, startFetcher } = createFixture();
    cluster.leaders[0] = leader;
    startFetcher();
    await jest.advanceTimersByTimeAsync(1000);
    expect(cluster.fetches).toEqual([]);
    cluster.leaders[0] = BROKER;
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.listFetchedPositions()).toEqual([['0@100']]);
  });

  test('fetches no partition while the total buffer is full', async () => {
    const { cluster, cursors, startFetcher } = createFixture({ partitionCount: 2 });
    const batch = beginBatch(cursors[0], 24 * MIB);
    startFetcher();
    await jest.advanceTimersByTimeAsync(500);
    expect(cluster.fetches).toEqual([]);
    batch.release();
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.listFetchedPositions()).toEqual([['0@110', '1@100']]);
  });

  test.each<[string, (fixture: ReturnType<typeof createFixture>) => unknown]>([
    ['the signal is aborted', ({ controller }) => controller.abort()],
    ['the broker leaves the cluster', ({ cluster }) => cluster.brokers.shift()],
  ])('ends and closes its connection when %s', async (_, stopFetcher) => {
    const fixture = createFixture();
    const { cluster } = fixture;
    fixture.startFetcher();
    stopFetcher(fixture);
    await cluster.failFetch('connection closed');
    await jest.advanceTimersByTimeAsync(1000);
    expect(cluster.fetches).toHaveLength(1);
    expect(cluster.closeConnection).toHaveBeenCalledTimes(1);
  });

  test('moves a partition that returned records to the end of the next request', async () => {
    const { cluster, startFetcher } = createFixture({ partitionCount: 2 });
    startFetcher();
    await cluster.respond([createOneRecordResponse(0), { partition: 1 }]);
    await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
    expect(cluster.listFetchedPositions()[1]).toEqual(['1@100', '0@101']);
  });

  test.each([
    ['waits before the next fetch after a small response', 1, 1],
    ['fetches again immediately after a large response', 512 * KIB, 2],
  ])('%s', async (_, valueBytes, expectedFetchCount) => {
    const { cluster, startFetcher } = createFixture();
    startFetcher();
    await cluster.respond([createOneRecordResponse(0, 'x'.repeat(valueBytes))]);
    expect(cluster.fetches).toHaveLength(expectedFetchCount);
  });

  test.each([
    ['copies the response buffer, which the connection reuses', false, 'order'],
    ['does not copy the response buffer if the handler borrows records', true, 'xxxxx'],
  ])('%s', async (_, borrowsRecords, expectedValue) => {
    const { cluster, listener, startFetcher } = createFixture({ borrowsRecords });
    const response = createOneRecordResponse();
    startFetcher();
    await cluster.respond([response]);
    response.batches.write('xxxxx', response.batches.indexOf('order'));
    const [, { records }] = listener.onRecords.mock.calls[0];
    expect(records[0].value.toString()).toBe(expectedValue);
  });
});

test('fetchNewPartitions retries only the new partitions, and ends after the duration of a long poll', async () => {
  const { cluster, cursors, fetcher, controller } = createFixture({ partitionCount: 2 });
  const onEnd = jest.fn();
  void fetcher.fetchNewPartitions(new Set([cursors[1]]), controller.signal).then(onEnd);
  await cluster.respond([{ partition: 1, errorCode: ErrorCode.UNKNOWN_TOPIC_ID }]);
  await jest.advanceTimersByTimeAsync(250);
  await cluster.respond([{ partition: 1 }]);
  await jest.advanceTimersByTimeAsync(FETCH_INTERVAL_MS);
  expect(cluster.listFetchedPositions()).toEqual([['1@100'], ['1@100']]);
  expect(onEnd).toHaveBeenCalled();
});
