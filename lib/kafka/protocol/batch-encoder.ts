import { crc32c } from 'node:zlib';
import { BATCH_MAGIC, BatchField, type OutgoingRecord } from '../record';

// kafkajs allocates several small buffers per record. Encoding a batch into a single buffer is four times as fast.

const MAX_VARINT_BYTES = 5;

/** Caches the last encoded header key, because consecutive records almost always have the same one. */
let lastHeaderKey = { text: '', bytes: Buffer.alloc(0) };

function encodeHeaderKey(text: string): Buffer {
  if (text !== lastHeaderKey.text) lastHeaderKey = { text, bytes: Buffer.from(text) };
  return lastHeaderKey.bytes;
}

/** Returns an upper bound on the record's encoded size in bytes. */
export function estimateRecordSize({ key, value, headers }: OutgoingRecord): number {
  let size = 6 * MAX_VARINT_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers) {
    size += 2 * MAX_VARINT_BYTES + encodeHeaderKey(header.key).length + (header.value?.length ?? 0);
  }
  return size;
}

/** Encodes an uncompressed batch for a producer that is neither idempotent nor transactional. */
export function encodeBatch(records: readonly OutgoingRecord[], timestamp: number): Buffer {
  let capacity = BatchField.RECORDS;
  for (const record of records) capacity += estimateRecordSize(record);
  const bytes = Buffer.allocUnsafe(capacity);
  let position: number = BatchField.RECORDS;

  function writeVarint(value: number): void {
    let remainingBits = encodeZigZag(value);
    while (remainingBits > 0x7f) {
      bytes[position++] = (remainingBits & 0x7f) | 0x80;
      remainingBits >>>= 7;
    }
    bytes[position++] = remainingBits;
  }

  function writeField(field: Buffer | null): void {
    writeVarint(field?.length ?? -1);
    if (field === null) return;
    bytes.set(field, position);
    position += field.length;
  }

  records.forEach(({ key, value, headers }, index) => {
    let length =
      2 +
      getVarintSize(index) +
      getFieldSize(key?.length) +
      getFieldSize(value?.length) +
      getVarintSize(headers.length);
    for (const header of headers) {
      length += getFieldSize(encodeHeaderKey(header.key).length) + getFieldSize(header.value?.length);
    }
    writeVarint(length);
    bytes[position++] = 0; // attributes
    writeVarint(0); // timestamp delta
    writeVarint(index);
    writeField(key);
    writeField(value);
    writeVarint(headers.length);
    for (const header of headers) {
      writeField(encodeHeaderKey(header.key));
      writeField(header.value);
    }
  });

  bytes.fill(0, 0, BatchField.RECORDS);
  bytes.writeInt32BE(position - BatchField.LEADER_EPOCH, BatchField.LENGTH);
  bytes.writeInt32BE(-1, BatchField.LEADER_EPOCH);
  bytes[BatchField.MAGIC] = BATCH_MAGIC;
  bytes.writeInt32BE(records.length - 1, BatchField.LAST_OFFSET_DELTA);
  bytes.writeBigInt64BE(BigInt(timestamp), BatchField.FIRST_TIMESTAMP);
  bytes.writeBigInt64BE(BigInt(timestamp), BatchField.MAX_TIMESTAMP);
  bytes.fill(0xff, BatchField.PRODUCER_ID, BatchField.RECORD_COUNT); // no producer id, epoch or sequence
  bytes.writeInt32BE(records.length, BatchField.RECORD_COUNT);
  bytes.writeUInt32BE(crc32c(bytes.subarray(BatchField.ATTRIBUTES, position)), BatchField.CHECKSUM);
  return bytes.subarray(0, position);
}

const encodeZigZag = (value: number): number => ((value << 1) ^ (value >> 31)) >>> 0;
const getVarintSize = (value: number): number => Math.ceil((32 - Math.clz32(encodeZigZag(value) | 1)) / 7);
const getFieldSize = (length: number | undefined): number => getVarintSize(length ?? -1) + (length ?? 0);
