import { estimateRecordSize } from '../kafka/protocol/batch-encoder';
import type { KafkaRecord, OutgoingRecord, RecordOrigin } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import type { TopicSpec } from '../kafka/admin/topic-config';
import { isId } from '../order/schema';
import { KIB, MIB } from '../support/units';

const HEADER_PREFIX = 'kafka_dlt-';
const MAX_REASON_LENGTH = 2000;
/** A dead letter is the original record plus headers, so it needs a higher size limit than the source topic. */
const MAX_DEAD_LETTER_BYTES = 12 * MIB;
/** Leaves space for the added headers and the batch header. */
const MAX_ORIGINAL_BYTES = MAX_DEAD_LETTER_BYTES - 64 * KIB;
const TRUNCATED_KEY_BYTES = KIB;

export const DEAD_LETTERS: TopicSpec = {
  name: 'orders.DLT',
  partitions: 1,
  config: { 'max.message.bytes': String(MAX_DEAD_LETTER_BYTES) },
  isDurable: true,
};

export interface DeadLetter {
  readonly origin: RecordOrigin;
  /** The id of the consumer group that failed to process the record. */
  readonly consumer: string;
  readonly reason: string;
  /** The original key, value and headers. */
  readonly record: OutgoingRecord;
}

/** Keeps a prefix of the record's key and value, and drops its headers. */
const truncateRecord = ({ key, value }: OutgoingRecord): OutgoingRecord => ({
  key: key && key.subarray(0, TRUNCATED_KEY_BYTES),
  value: value && value.subarray(0, MAX_ORIGINAL_BYTES),
  headers: [],
});

export function toDeadLetterRecord({ origin, consumer, reason, record: original }: DeadLetter): ProducerRecord {
  const isTooLarge = estimateRecordSize(original) > MAX_ORIGINAL_BYTES;
  const record = isTooLarge ? truncateRecord(original) : original;
  const truncationNote = isTooLarge
    ? ` (truncated: the dead letter has ${record.value?.length ?? 0} of the value's ${original.value?.length ?? 0} bytes, and no headers)`
    : '';
  const addedHeaders = Object.entries({
    'original-topic': origin.topic,
    'original-topic-id': origin.topicId,
    'original-partition': origin.partition,
    'original-offset': origin.offset,
    'original-timestamp': origin.timestamp,
    'original-consumer-group': consumer,
    'exception-message': reason.slice(0, MAX_REASON_LENGTH) + truncationNote,
  }).map(([name, value]) => ({ key: HEADER_PREFIX + name, value: Buffer.from(String(value)) }));
  return {
    topic: DEAD_LETTERS,
    record: { key: record.key, value: record.value, headers: [...record.headers, ...addedHeaders] },
  };
}

/** Extracts the business id from the source topic's name, or from the key of a dispatch queue's record. */
export function getDeadLetterBusinessId({ origin, record }: DeadLetter): string | null {
  const [keyPrefix = ''] = record.key?.toString('latin1', 0, TRUNCATED_KEY_BYTES).split('/') ?? [];
  return [origin.topic, keyPrefix].find((text) => isId('businessId', text)) ?? null;
}

export function readDeadLetter({ key, value, headers }: KafkaRecord): DeadLetter {
  // The last occurrence applies, because a record that was dead-lettered before still has the earlier headers.
  const getHeader = (name: string): string =>
    headers.findLast((candidate) => candidate.key === HEADER_PREFIX + name)?.value?.toString() ?? '';
  return {
    origin: {
      topic: getHeader('original-topic'),
      topicId: getHeader('original-topic-id'),
      partition: Number(getHeader('original-partition')),
      offset: Number(getHeader('original-offset')),
      timestamp: Number(getHeader('original-timestamp')),
    },
    consumer: getHeader('original-consumer-group'),
    reason: getHeader('exception-message'),
    record: { key, value, headers: headers.filter((candidate) => !candidate.key.startsWith(HEADER_PREFIX)) },
  };
}
