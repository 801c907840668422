import { type DeadLetter, readDeadLetter, toDeadLetterRecord } from '../../../../lib/topics/dead-letters';

const DEAD_LETTER: DeadLetter = {
  origin: { topic: '000000314', topicId: 'ab12', partition: 2, offset: 2 ** 40, timestamp: 1_804_617_910_000 },
  consumer: 'orderLakeHouseIngestorGroup',
  reason: '/crêpe is a duplicate key',
  record: { key: Buffer.from([0xff]), value: Buffer.from([0x00, 0xfe]), headers: [{ key: 'trace', value: null }] },
};

const encodeAndDecode = (deadLetter: DeadLetter) =>
  readDeadLetter({ ...toDeadLetterRecord(deadLetter).record, offset: 0, timestamp: 0 });

test('a dead letter is written to orders.DLT unmodified, with its origin, consumer and reason in headers', () => {
  const { topic, record } = toDeadLetterRecord(DEAD_LETTER);
  expect(topic.name).toBe('orders.DLT');
  expect([record.key, record.value]).toEqual([DEAD_LETTER.record.key, DEAD_LETTER.record.value]);
  expect(Object.fromEntries(record.headers.map(({ key, value }) => [key, value && String(value)]))).toEqual({
    trace: null,
    'kafka_dlt-original-topic': '000000314',
    'kafka_dlt-original-topic-id': 'ab12',
    'kafka_dlt-original-partition': '2',
    'kafka_dlt-original-offset': '1099511627776',
    'kafka_dlt-original-timestamp': '1804617910000',
    'kafka_dlt-original-consumer-group': 'orderLakeHouseIngestorGroup',
    'kafka_dlt-exception-message': '/crêpe is a duplicate key',
  });
});

test.each([
  ['bytes that are not text', DEAD_LETTER.record],
  ['a tombstone', { key: null, value: null, headers: [] }],
])('a dead letter with %s is read back as it was written', (_, record) => {
  expect(encodeAndDecode({ ...DEAD_LETTER, record })).toEqual({ ...DEAD_LETTER, record });
});

test('a record that is dead-lettered twice reports its latest origin and reason', () => {
  const secondDeadLetter = { ...DEAD_LETTER, origin: { ...DEAD_LETTER.origin, offset: 9 }, reason: 'again' };
  expect(encodeAndDecode({ ...secondDeadLetter, record: toDeadLetterRecord(DEAD_LETTER).record })).toEqual(
    secondDeadLetter,
  );
});

test('a long reason is truncated', () => {
  expect(encodeAndDecode({ ...DEAD_LETTER, reason: 'x'.repeat(50_000) }).reason).toHaveLength(2000);
});
