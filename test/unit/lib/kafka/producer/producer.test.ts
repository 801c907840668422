import type { TopicManager } from '../../../../../lib/kafka/admin/topic-manager';
import type { KafkaCluster } from '../../../../../lib/kafka/cluster';
import { BrokerUnreachableError, ErrorCode } from '../../../../../lib/kafka/errors';
import { RecordRejectedError, SendError } from '../../../../../lib/kafka/producer/errors';
import { KafkaProducer } from '../../../../../lib/kafka/producer/producer';
import { encodeBatch } from '../../../../../lib/kafka/protocol/batch-encoder';
import { KIB } from '../../../../../lib/support/units';
import { createRecord } from '../../../fixtures/records';
import { BROKER_A, BROKER_B, FakeCluster, FakeTopicManager, NO_LEADER } from './fake-cluster';

const TOPIC = 'orders';
const OTHER_TOPIC = 'refunds';
const TIMEOUT_MS = 1000;
const RETRY_BACKOFF_MS = 50;
const NOT_LEADER_FOR_PARTITION = 6;
const REQUEST_TIMED_OUT = 7;
const NOT_ENOUGH_REPLICAS = 19;

let cluster: FakeCluster;
let topicManager: FakeTopicManager;
let producer: KafkaProducer;

beforeEach(() => {
  jest.useFakeTimers({ now: 0 });
  cluster = new FakeCluster();
  topicManager = new FakeTopicManager(cluster);
  producer = new KafkaProducer(cluster as unknown as KafkaCluster, TIMEOUT_MS, topicManager as unknown as TopicManager);
});

afterEach(() => {
  jest.useRealTimers();
});

const createRecords = (values: string[], topic = TOPIC) =>
  values.map((value) => ({ topic: { name: topic }, record: createRecord(value) }));

/** Starts a send. The returned object gets `offsets` or `error` when the send settles. */
function startSend(records = createRecords(['a'])) {
  const result: { offsets?: number[]; error?: SendError } = {};
  producer.send(records).then(
    (positions) => Object.assign(result, { offsets: positions.map(({ offset }) => offset) }),
    (error) => Object.assign(result, { error }),
  );
  return result;
}

const advanceTime = (durationMs: number) => jest.advanceTimersByTimeAsync(durationMs);

/** Sends, and advances the clock past the deadline. */
async function sendAndSettle(records = createRecords(['a'])) {
  const result = startSend(records);
  await advanceTime(TIMEOUT_MS + RETRY_BACKOFF_MS);
  return result;
}

/** Makes the next request wait until the returned function is called. */
function delayNextResponse(): () => void {
  const { promise, resolve } = Promise.withResolvers<void>();
  cluster.handleRequest.mockImplementationOnce(async (request) => {
    await promise;
    return cluster.appendBatches(request);
  });
  return resolve;
}

const listSentValues = () => cluster.requests.map(({ batches }) => batches.flatMap(({ values }) => values));

function expectRetriableError(error: SendError, message: string, mayBeStored: boolean) {
  expect(error).toBeInstanceOf(SendError);
  expect(error).not.toBeInstanceOf(RecordRejectedError);
  expect(error).toMatchObject({ message: expect.stringContaining(message), mayBeStored });
}

describe('a successful send', () => {
  test('shares one acks=all request with concurrent sends, and returns its own offsets', async () => {
    const results = [startSend(createRecords(['a', 'b'])), startSend(createRecords(['c']))];
    await advanceTime(1);
    expect(results).toEqual([{ offsets: [0, 1] }, { offsets: [2] }]);
    expect(cluster.requests).toMatchObject([{ acks: -1, batches: [{ values: ['a', 'b', 'c'] }] }]);
  });

  test('of no records makes no request', async () => {
    expect(await sendAndSettle([])).toEqual({ offsets: [] });
    expect(cluster.requests).toEqual([]);
  });

  test('prepares its topic only once, and leaves no timer running', async () => {
    await sendAndSettle();
    await sendAndSettle();
    expect(topicManager.prepareTopics).toHaveBeenCalledTimes(1);
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe('topic preparation', () => {
  test('a failure is reported as not stored, and the next send prepares the topic again', async () => {
    topicManager.prepareTopics.mockRejectedValueOnce(new Error('Kafka has no live broker yet'));
    const { error } = await sendAndSettle();
    expectRetriableError(error, 'Kafka has no live broker yet', false);
    expect(cluster.requests).toEqual([]);
    expect(await sendAndSettle()).toEqual({ offsets: [0] });
  });

  test('a preparation that never completes times out at the deadline', async () => {
    topicManager.prepareTopics.mockReturnValue(new Promise(() => {}));
    const result = startSend();
    await advanceTime(TIMEOUT_MS - 1);
    expect(result).toEqual({});
    await advanceTime(1);
    expectRetriableError(result.error, `Timed out after ${TIMEOUT_MS} ms`, false);
  });

  test('the preparation time counts toward the deadline', async () => {
    cluster.topics.set(TOPIC, { leaders: [NO_LEADER] });
    topicManager.prepareTopics.mockReturnValue(new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS / 2)));
    const { error } = await sendAndSettle();
    expectRetriableError(error, 'has no leader', false);
  });

  test('a topic that is deleted after its preparation fails the send before any request', async () => {
    cluster.topics.set(OTHER_TOPIC, { leaders: [BROKER_A] });
    topicManager.prepareTopics.mockResolvedValueOnce();
    const { error } = await sendAndSettle([...createRecords(['a'], OTHER_TOPIC), ...createRecords(['b'])]);
    expectRetriableError(error, `Topic ${TOPIC} was deleted`, false);
    await sendAndSettle(createRecords(['c']));
    expect(listSentValues()).toEqual([['c']]);
  });
});

describe("a record above the topic's known max.message.bytes", () => {
  const LARGEST_VALUE = 'x'.repeat(100);
  const OVERSIZED_VALUE = `${LARGEST_VALUE}x`;

  beforeEach(async () => {
    topicManager.maxMessageBytes = encodeBatch([createRecord(LARGEST_VALUE)], 0).length;
    await topicManager.prepareTopics([{ name: TOPIC }]);
  });

  test('fails the whole send before any request', async () => {
    const { error } = await sendAndSettle(createRecords(['a', OVERSIZED_VALUE]));
    expect(error).toBeInstanceOf(RecordRejectedError);
    expect(error).toMatchObject({
      message: `Topic ${TOPIC} rejected a record: it is larger than the topic's max.message.bytes`,
      isTooLarge: true,
      mayBeStored: false,
    });
    expect(cluster.requests).toEqual([]);
  });

  test('is identified by its encoded size, not by the estimate', async () => {
    expect(await sendAndSettle(createRecords([LARGEST_VALUE]))).toEqual({ offsets: [0] });
  });

  test('is sent if the limit has been raised', async () => {
    topicManager.maxMessageBytes = KIB;
    expect(await sendAndSettle(createRecords([OVERSIZED_VALUE]))).toEqual({ offsets: [0] });
  });

  test('is not rejected permanently if the limit cannot be reloaded', async () => {
    topicManager.prepareTopics.mockRejectedValueOnce(new Error('DescribeConfigs failed'));
    const { error } = await sendAndSettle(createRecords([OVERSIZED_VALUE]));
    expectRetriableError(error, 'DescribeConfigs failed', false);
  });
});

describe('a retriable error code', () => {
  test.each([ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, NOT_LEADER_FOR_PARTITION, REQUEST_TIMED_OUT, 9999])(
    '%i causes a metadata refresh, and a retry after the backoff',
    async (errorCode) => {
      cluster.getErrorCode.mockReturnValueOnce(errorCode);
      expect(await sendAndSettle()).toEqual({ offsets: [0] });
      expect(cluster.requests.map(({ receivedAt }) => receivedAt)).toEqual([0, RETRY_BACKOFF_MS]);
      expect(cluster.refreshMetadata).toHaveBeenCalledTimes(1);
    },
  );

  test('is retried on the new leader', async () => {
    cluster.getErrorCode.mockReturnValueOnce(NOT_LEADER_FOR_PARTITION);
    cluster.refreshMetadata.mockImplementation(async () => {
      cluster.topics.set(TOPIC, { leaders: [BROKER_B] });
    });
    expect(await sendAndSettle()).toEqual({ offsets: [0] });
    expect(cluster.requests.map(({ broker }) => broker)).toEqual([BROKER_A, BROKER_B]);
  });

  test('is retried even if the metadata refresh fails', async () => {
    cluster.getErrorCode.mockReturnValueOnce(NOT_LEADER_FOR_PARTITION);
    cluster.refreshMetadata.mockRejectedValue(new Error('Kafka has no live broker yet'));
    expect(await sendAndSettle()).toEqual({ offsets: [0] });
  });

  test('does not let a later send overtake the failed batch', async () => {
    cluster.getErrorCode.mockReturnValueOnce(NOT_ENOUGH_REPLICAS);
    const first = startSend(createRecords(['a']));
    await advanceTime(1);
    const second = await sendAndSettle(createRecords(['b']));
    expect([first, second]).toEqual([{ offsets: [0] }, { offsets: [1] }]);
    expect(cluster.getLog(TOPIC)).toEqual(['a', 'b']);
  });

  test('retries only the partition that failed', async () => {
    cluster.getErrorCode.mockReturnValueOnce(NOT_ENOUGH_REPLICAS);
    const result = await sendAndSettle([...createRecords(['a']), ...createRecords(['b'], OTHER_TOPIC)]);
    expect(result).toEqual({ offsets: [0, 0] });
    expect(listSentValues()).toEqual([['a', 'b'], ['a']]);
  });

  test('is reported at the deadline as possibly stored, and the retries stop', async () => {
    cluster.getErrorCode.mockReturnValue(NOT_ENOUGH_REPLICAS);
    const result = startSend();
    await advanceTime(TIMEOUT_MS - 1);
    expect(result).toEqual({});
    await advanceTime(1);
    expectRetriableError(result.error, 'NOT_ENOUGH_REPLICAS (19)', true);
    await advanceTime(TIMEOUT_MS);
    expect(cluster.requests.at(-1).receivedAt).toBeLessThan(TIMEOUT_MS);
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe('a permanent error code', () => {
  test.each(['INVALID_TOPIC', 'TOPIC_AUTHORIZATION_FAILED', 'INVALID_TIMESTAMP', 'INVALID_RECORD'] as const)(
    '%s rejects the send without a retry, and invalidates the topic',
    async (errorName) => {
      cluster.getErrorCode.mockReturnValue(ErrorCode[errorName]);
      const { error } = await sendAndSettle(createRecords(['a', 'b']));
      expect(error).toBeInstanceOf(RecordRejectedError);
      expect(error).toMatchObject({
        message: expect.stringContaining(errorName),
        isTooLarge: false,
        mayBeStored: false,
      });
      expect(cluster.requests).toHaveLength(1);
      expect(topicManager.isPrepared(TOPIC)).toBe(false);
    },
  );

  test('affects neither another partition of the request nor a later send', async () => {
    cluster.getErrorCode.mockReturnValueOnce(ErrorCode.INVALID_RECORD);
    const rejected = startSend();
    expect(await sendAndSettle(createRecords(['b'], OTHER_TOPIC))).toEqual({ offsets: [0] });
    expect(rejected.error).toBeInstanceOf(RecordRejectedError);
    expect(await sendAndSettle(createRecords(['c']))).toEqual({ offsets: [0] });
    expect(listSentValues()).toEqual([['a', 'b'], ['c']]);
  });

  test('is reported as possibly stored if the send had records for another partition', async () => {
    cluster.getErrorCode.mockReturnValueOnce(ErrorCode.INVALID_RECORD);
    const { error } = await sendAndSettle([...createRecords(['a']), ...createRecords(['b'], OTHER_TOPIC)]);
    expect(error).toMatchObject({ isTooLarge: false, mayBeStored: true });
    expect(cluster.getLog(OTHER_TOPIC)).toEqual(['b']);
  });

  test('is reported as possibly stored if an earlier attempt got no response', async () => {
    cluster.handleRequest.mockRejectedValueOnce(new Error('connection reset'));
    cluster.getErrorCode.mockReturnValue(ErrorCode.INVALID_RECORD);
    const { error } = await sendAndSettle();
    expect(error).toMatchObject({ isTooLarge: false, mayBeStored: true });
  });
});

describe.each(['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE'] as const)('the error code %s', (errorName) => {
  const OVERSIZED_VALUE = 'x'.repeat(KIB);

  beforeEach(() => {
    cluster.getErrorCode.mockImplementation(({ byteLength }) => (byteLength > KIB ? ErrorCode[errorName] : 0));
  });

  test('splits the batch until its parts fit, without a backoff, and preserves the order', async () => {
    const values = [...'abcde'].map((character) => character.repeat(400));
    const result = startSend(createRecords(values));
    await advanceTime(RETRY_BACKOFF_MS - 1);
    expect(result).toEqual({ offsets: [0, 1, 2, 3, 4] });
    expect(cluster.getLog(TOPIC)).toEqual(values);
    expect(topicManager.isPrepared(TOPIC)).toBe(true);
  });

  test('rejects only the send with the oversized record, and invalidates the topic', async () => {
    const results = ['a', OVERSIZED_VALUE, 'b'].map((value) => startSend(createRecords([value])));
    await advanceTime(RETRY_BACKOFF_MS - 1);
    expect(results).toEqual([{ offsets: [0] }, { error: expect.any(RecordRejectedError) }, { offsets: [1] }]);
    expect(results[1].error).toMatchObject({ isTooLarge: true, mayBeStored: false });
    expect(topicManager.isPrepared(TOPIC)).toBe(false);
  });

  test('is reported as possibly stored if the send had other records', async () => {
    const { error } = await sendAndSettle(createRecords(['a', OVERSIZED_VALUE]));
    expect(error).toMatchObject({ isTooLarge: true, mayBeStored: true });
    expect(cluster.getLog(TOPIC)).toEqual(['a']);
  });
});

describe('a failed request', () => {
  test('whose response was lost is retried, and returns the offset of the duplicate', async () => {
    cluster.handleRequest.mockImplementationOnce(async (request) => {
      cluster.appendBatches(request);
      throw new Error('connection reset');
    });
    expect(await sendAndSettle()).toEqual({ offsets: [1] });
    expect(cluster.getLog(TOPIC)).toEqual(['a', 'a']);
  });

  test.each([
    ['possibly stored if the broker may have received it', new Error('connection reset'), true],
    ['not stored if the broker was never reachable', new BrokerUnreachableError('connection refused'), false],
  ])('is reported at the deadline as %s', async (_, requestError, mayBeStored) => {
    cluster.handleRequest.mockRejectedValue(requestError);
    const { error } = await sendAndSettle();
    expectRetriableError(error, requestError.message, mayBeStored);
    expect(cluster.requests).toHaveLength(TIMEOUT_MS / RETRY_BACKOFF_MS);
  });

  test('remains possibly stored after the broker becomes unreachable, and reports the last error', async () => {
    cluster.handleRequest
      .mockRejectedValueOnce(new Error('connection reset'))
      .mockRejectedValue(new BrokerUnreachableError('connection refused'));
    const { error } = await sendAndSettle();
    expectRetriableError(error, 'connection refused', true);
  });

  test('is reported as possibly stored if another broker stored other records of the send', async () => {
    cluster.topics.set(OTHER_TOPIC, { leaders: [BROKER_B] });
    cluster.handleRequest.mockImplementation(async (request) => {
      if (request.broker === BROKER_A) throw new BrokerUnreachableError('connection refused');
      return cluster.appendBatches(request);
    });
    const { error } = await sendAndSettle([...createRecords(['a']), ...createRecords(['b'], OTHER_TOPIC)]);
    expectRetriableError(error, 'connection refused', true);
    expect(cluster.getLog(OTHER_TOPIC)).toEqual(['b']);
  });
});

describe('a response', () => {
  test('that omits the partition is not an acknowledgement', async () => {
    cluster.handleRequest.mockResolvedValue({ topics: [] });
    const { error } = await sendAndSettle();
    expectRetriableError(error, 'omitted the partition', true);
    expect(cluster.requests.length).toBeGreaterThan(1);
  });

  test.each([0, ErrorCode.INVALID_RECORD])(
    'with code %i for an unrequested partition is ignored',
    async (errorCode) => {
      cluster.handleRequest.mockImplementationOnce(async (request) => {
        const unrequested = { topicName: TOPIC, partitions: [{ partition: 7, errorCode, baseOffset: '99' }] };
        return { topics: [unrequested, ...cluster.appendBatches(request).topics] };
      });
      expect(await sendAndSettle()).toEqual({ offsets: [0] });
      expect(cluster.requests).toHaveLength(1);
    },
  );

  test('that is overdue fails the in-flight send as possibly stored, and a queued one as not stored', async () => {
    const releaseResponse = delayNextResponse();
    const inFlight = startSend(createRecords(['a']));
    await advanceTime(1);
    const queued = await sendAndSettle(createRecords(['b']));
    expectRetriableError(inFlight.error, 'Timed out waiting for a response', true);
    expectRetriableError(queued.error, 'Timed out waiting for a response', false);

    releaseResponse();
    expect(await sendAndSettle(createRecords(['c']))).toEqual({ offsets: [1] });
    expect(cluster.getLog(TOPIC)).toEqual(['a', 'c']);
  });

  test('that is delayed does not block another broker', async () => {
    cluster.topics.set(OTHER_TOPIC, { leaders: [BROKER_B] });
    delayNextResponse();
    const blocked = startSend();
    await advanceTime(1);
    const unblocked = startSend(createRecords(['b'], OTHER_TOPIC));
    await advanceTime(1);
    expect([blocked, unblocked]).toEqual([{}, { offsets: [0] }]);
  });
});

describe('a partition without a leader', () => {
  beforeEach(() => {
    cluster.topics.set(TOPIC, { leaders: [NO_LEADER] });
  });

  test('fails the send at the deadline as not stored', async () => {
    const { error } = await sendAndSettle();
    expectRetriableError(error, `${TOPIC}/0 has no leader in Kafka`, false);
    expect(cluster.requests).toEqual([]);
  });

  test('is written once a metadata refresh finds a leader', async () => {
    cluster.refreshMetadata.mockResolvedValueOnce().mockImplementationOnce(async () => {
      cluster.topics.set(TOPIC, { leaders: [BROKER_B] });
    });
    expect(await sendAndSettle()).toEqual({ offsets: [0] });
    expect(cluster.requests).toMatchObject([{ broker: BROKER_B, receivedAt: 2 * RETRY_BACKOFF_MS }]);
  });

  test('is recreated if its topic has been deleted, even if the first attempt to do so fails', async () => {
    const result = startSend();
    await advanceTime(1);
    cluster.topics.delete(TOPIC);
    topicManager.prepareTopics.mockClear().mockRejectedValueOnce(new Error('CreateTopics failed'));
    await advanceTime(TIMEOUT_MS);
    expect(result).toEqual({ offsets: [0] });
    expect(topicManager.prepareTopics.mock.calls).toEqual([[[{ name: TOPIC }]], [[{ name: TOPIC }]]]);
  });
});

test('partitions that exceed the request size limit are sent in the next request', async () => {
  const value = 'x'.repeat(800 * KIB);
  const result = await sendAndSettle([...'abcd'].flatMap((topic) => createRecords([value], topic)));
  expect(result).toEqual({ offsets: [0, 0, 0, 0] });
  expect(cluster.requests.map(({ batches }) => batches.map(({ topic }) => topic).join(''))).toEqual(['abc', 'd']);
});
