import { inRounds } from '../../../../lib/consumer/rounds';
import type { KafkaRecord } from '../../../../lib/kafka/record';
import { sleep } from '../../../../lib/support/async';

jest.mock('../../../../lib/support/async', () => ({ sleep: jest.fn() }));

const createBatch = (...offsets: number[]) => ({
  topic: 't',
  topicId: 'topic-id',
  partition: 0,
  records: offsets.map((offset) => ({ offset }) as KafkaRecord),
  sendToDeadLetters: jest.fn(),
  retryLater: jest.fn(),
  isCancelled: () => false,
  confirmAssignment: jest.fn(),
});

test('a failing record is isolated and attempted 3 times, 1 s apart, and the others are processed in order', async () => {
  const rounds = [];
  const work = async (records) => {
    rounds.push(records.map(({ record }) => record.offset));
    if (rounds.at(-1).includes(1)) throw new Error('bad');
  };
  const batch = createBatch(0, 1, 2, 3);
  await inRounds({ lanes: 1, work, retry: { isOutage: () => false } }).handle(batch);
  expect(rounds).toEqual([[0, 1, 2, 3], [0, 1], [0], [1], [1], [1], [2, 3]]);
  expect(jest.mocked(sleep).mock.calls).toEqual([[1000], [1000]]);
  expect(batch.sendToDeadLetters.mock.calls).toEqual([[{ offset: 1 }, 'bad']]);
});

test('an outage retries the round later, and writes no dead letter', async () => {
  const batch = createBatch(0, 1);
  const work = () => Promise.reject(new Error('disk full'));
  await inRounds({ lanes: 2, work, retry: { isOutage: () => true } }).handle(batch);
  expect([batch.retryLater.mock.calls.length, batch.sendToDeadLetters.mock.calls.length]).toEqual([1, 0]);
});
