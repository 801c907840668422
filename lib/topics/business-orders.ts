import { crc32 } from 'node:zlib';
import type { KafkaRecord, OutgoingRecord, RecordOrigin } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import type { TopicSpec } from '../kafka/admin/topic-config';
import { type AcceptedOrder, acceptOrder, decodeUtf8 } from '../order/accept';
import { type ValidationError, InvalidOrderError } from '../order/validation-error';
import { getIdPattern } from '../order/schema';
import { type Destination, getDestination, haveSameDestination } from '../order/stored-line';

// Each business has a topic, named by its id and keyed by state. Any program may write an order's JSON to it.

export const INGESTOR_GROUP = 'orderLakeHouseIngestorGroup';

const BUSINESS_TOPIC = new RegExp(getIdPattern('businessId'));
const MAX_CACHED_DESTINATIONS = 16;
const LAST_FOUR_DIGIT_YEAR_MS = Date.UTC(9999, 11, 31);

/** Marks a value as a validated line. It holds the value's checksum, so that an edited copy is validated again. */
const CHECKSUM_HEADER = 'olh-line-crc32';
const CHECKSUM_HEADER_KEY = Buffer.from(CHECKSUM_HEADER);

/** Whether `topic` holds a business's orders, which is the case if its name is a valid business id. */
export const isBusinessTopic = (topic: string): boolean => BUSINESS_TOPIC.test(topic);

/** Encoded record keys. There are few of them, and the producer hashes each Buffer instance only once per call. */
const keyBufferCache = new Map<string, Buffer>();
const MAX_CACHED_KEYS = 10_000;

/** Creates the record of a validated line, with the checksum header that lets consumers skip validation. */
export function createChecksummedRecord(key: string, line: Buffer): OutgoingRecord {
  const checksum = Buffer.allocUnsafe(4);
  checksum.writeUInt32BE(crc32(line));
  if (keyBufferCache.size > MAX_CACHED_KEYS) keyBufferCache.clear();
  return {
    key: keyBufferCache.getOrInsertComputed(key, () => Buffer.alloc(Buffer.byteLength(key), key)),
    value: line,
    headers: [{ key: CHECKSUM_HEADER, value: checksum }],
  };
}

export const getBusinessTopic = (businessId: string): TopicSpec => ({ name: businessId, isDurable: true });

export const toOrderRecord = ({ businessId, stateId, line }: AcceptedOrder): ProducerRecord => ({
  topic: getBusinessTopic(businessId),
  record: createChecksummedRecord(stateId, line),
});

export interface OrderPartition {
  readonly regionId: string;
  readonly topic: string;
  readonly partition: number;
}

export interface RoutedOrder {
  readonly line: Buffer;
  /** The HDFS path of the order's day file. */
  readonly path: string;
}

export interface InvalidRecord {
  readonly line?: undefined;
  readonly reason: string;
}

/**
 * Converts the records of one partition, of a business topic or a dispatch queue, to orders. The conversion is
 * deterministic, so a redelivered record yields the same line.
 */
export class OrderReader {
  /** A small cache suffices, because a partition has few states and its orders arrive roughly in date order. */
  private readonly destinationCache: { readonly line: Buffer; readonly destination: Destination }[] = [];
  private readonly acceptsAnyBusiness: boolean;

  constructor(private readonly source: OrderPartition) {
    this.acceptsAnyBusiness = !isBusinessTopic(source.topic);
  }

  read(record: KafkaRecord): RoutedOrder | InvalidRecord {
    try {
      return this.routeLine(this.toStoredLine(record));
    } catch (error) {
      if (error instanceof InvalidOrderError) return { reason: error.message };
      throw error;
    }
  }

  private routeLine(line: Buffer): RoutedOrder {
    const { regionId, topic } = this.source;
    const destination = this.resolveDestination(line);
    const isExpectedBusiness = this.acceptsAnyBusiness || destination.businessId === topic;
    if (isExpectedBusiness && destination.regionId === regionId) return { line, path: destination.path };

    const errors: ValidationError[] = [];
    if (!isExpectedBusiness) {
      errors.push({
        field: '/businessId',
        message: `must be ${topic} to match the topic, not ${destination.businessId}`,
      });
    }
    if (destination.regionId !== regionId) {
      errors.push({ field: '/regionId', message: `must be ${regionId} in this cluster, not ${destination.regionId}` });
    }
    throw new InvalidOrderError(errors);
  }

  private resolveDestination(line: Buffer): Destination {
    for (const cached of this.destinationCache) {
      if (haveSameDestination(line, cached.line)) return cached.destination;
    }
    const destination = getDestination(line);
    this.destinationCache.unshift({ line, destination });
    if (this.destinationCache.length > MAX_CACHED_DESTINATIONS) this.destinationCache.pop();
    return destination;
  }

  private toStoredLine(record: KafkaRecord): Buffer {
    const { value } = record;
    if (value && record.readUint32Header(CHECKSUM_HEADER_KEY) === crc32(value)) return value;
    return acceptRecord(value, { ...this.source, offset: record.offset, timestamp: record.timestamp }).line;
  }
}

/**
 * Validates an order that another program wrote to Kafka. If the order has no idempotency key, its position in the log
 * is used as one.
 * @throws InvalidOrderError
 */
export function acceptRecord(
  value: Buffer | null,
  { topic, partition, offset, timestamp }: Omit<RecordOrigin, 'topicId'>,
): AcceptedOrder {
  if (value === null) throw new InvalidOrderError([{ field: '', message: 'is missing: the record is a tombstone' }]);
  return acceptOrder(decodeUtf8(value), {
    receivedAt: new Date(Math.min(Math.max(timestamp, 0), LAST_FOUR_DIGIT_YEAR_MS)).toISOString(),
    idempotencyKey: { source: 'log', value: `${topic}/${partition}/${offset}/${timestamp}` },
  });
}
