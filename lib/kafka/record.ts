export interface RecordHeader {
  readonly key: string;
  readonly value: Buffer | null;
}

export interface OutgoingRecord {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/** A record's location within its topic. */
export interface RecordPosition {
  readonly partition: number;
  readonly offset: number;
}

export interface KafkaRecord extends OutgoingRecord {
  readonly offset: number;
  readonly timestamp: number;
  /** Reads the first header with this key, if its value is 4 bytes long. Unlike `headers`, it allocates no buffers. */
  readUint32Header(key: Uint8Array): number | undefined;
}

/** Returns a deep copy, which remains valid after the fetch buffer is reused. */
export const copyRecord = ({ key, value, headers }: OutgoingRecord): OutgoingRecord => ({
  key: key && Buffer.from(key),
  value: value && Buffer.from(value),
  headers: headers.map((header) => ({ key: header.key, value: header.value && Buffer.from(header.value) })),
});

/** The byte offsets of the fields in a record batch's header, in message format 2. */
export const BatchField = {
  BASE_OFFSET: 0,
  LENGTH: 8,
  LEADER_EPOCH: 12,
  MAGIC: 16,
  CHECKSUM: 17,
  ATTRIBUTES: 21,
  LAST_OFFSET_DELTA: 23,
  FIRST_TIMESTAMP: 27,
  MAX_TIMESTAMP: 35,
  PRODUCER_ID: 43,
  RECORD_COUNT: 57,
  RECORDS: 61,
} as const;

export const BATCH_MAGIC = 2;

/** Identifies a record, even after its topic is recreated or its log is truncated. */
export interface RecordOrigin {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number;
}

export const getRecordOrigin = (
  { topic, topicId, partition }: Omit<RecordOrigin, 'offset' | 'timestamp'>,
  { offset, timestamp }: KafkaRecord,
): RecordOrigin => ({ topic, topicId, partition, offset, timestamp });
