import { crc32c } from 'node:zlib';
import { throwIfFailed } from '../errors';
import { type AbortedTransaction, type FetchedPartition, UNKNOWN_EPOCH } from './fetch';
import { BATCH_MAGIC, BatchField, type KafkaRecord } from '../record';
import { FetchedRecord, FieldReader } from './fetched-record';

// kafkajs's decoder does not verify the checksum, so a corrupt log segment would be ingested as altered orders.

const Attribute = { CODEC: 0x07, LOG_APPEND_TIME: 0x08, TRANSACTIONAL: 0x10, CONTROL: 0x20 } as const;

export interface DecodedRecords {
  readonly records: KafkaRecord[];
  /** The offset of the next fetch. Compaction gaps and transaction markers can put it far beyond the last record. */
  readonly nextOffset: number;
  /** The leader epoch of the last batch, or `UNKNOWN_EPOCH` if there is none. */
  readonly leaderEpoch: number;
  /** How many offsets before `nextOffset` have no record or marker. Only log compaction leaves such gaps. */
  readonly compactedCount: number;
}

/**
 * Decodes the committed records from `fromOffset` on, as views of the fetched bytes. It stops before an invalid batch.
 * @throws if the first batch is invalid.
 */
export function decodeBatches(
  { batches, abortedTransactions }: Pick<FetchedPartition, 'batches' | 'abortedTransactions'>,
  fromOffset: number,
): DecodedRecords {
  const records: KafkaRecord[] = [];
  const aborted = [...abortedTransactions];
  let nextOffset = fromOffset;
  let leaderEpoch = UNKNOWN_EPOCH;
  let compactedCount = 0;

  let start = 0;
  while (start + BatchField.RECORDS <= batches.length) {
    const end = start + BatchField.LEADER_EPOCH + batches.readInt32BE(start + BatchField.LENGTH);
    if (end > batches.length) break;
    const batch = batches.subarray(start, Math.max(start, end));
    const validationError = validateBatch(batch);
    if (validationError !== undefined) {
      if (nextOffset > fromOffset) break;
      throw new Error(`the record batch at offset ${fromOffset} ${validationError}`);
    }
    start = end;

    const attributes = batch.readInt16BE(BatchField.ATTRIBUTES);
    const baseOffset = readInt64(batch, BatchField.BASE_OFFSET);
    const batchEndOffset = baseOffset + batch.readInt32BE(BatchField.LAST_OFFSET_DELTA) + 1;
    // The checksum doesn't cover a batch's offset.
    if (batchEndOffset <= nextOffset) {
      throw new Error(
        `the record batch at offset ${baseOffset} is corrupt: it is out of order, and should include or follow offset ${nextOffset}`,
      );
    }
    const abortedIndex = attributes & Attribute.TRANSACTIONAL ? findAbortedTransaction(aborted, batch) : -1;
    const firstOffset = Math.max(baseOffset, nextOffset);
    compactedCount += firstOffset - nextOffset;
    if (attributes & Attribute.CONTROL) {
      // A marker ends its producer's transaction.
      if (abortedIndex >= 0) aborted.splice(abortedIndex, 1);
    } else if (abortedIndex < 0) {
      const previousCount = records.length;
      readRecords(batch, fromOffset, records);
      compactedCount += batchEndOffset - firstOffset - (records.length - previousCount);
    }
    nextOffset = batchEndOffset;
    leaderEpoch = batch.readInt32BE(BatchField.LEADER_EPOCH);
  }
  return { records, nextOffset, leaderEpoch, compactedCount };
}

/**
 * Decodes one partition of a fetch response.
 * @throws if the partition has an error code, or has bytes but no complete batch.
 */
export function decodeFetchedPartition(fetched: FetchedPartition, fromOffset: number): DecodedRecords {
  throwIfFailed(fetched);
  const decoded = decodeBatches(fetched, fromOffset);
  // A broker may truncate the last batch of a response, but always sends the first one complete.
  if (decoded.nextOffset === fromOffset && fetched.batches.length > 0) {
    throw new Error(
      `the record batch at offset ${fromOffset} is corrupt: its length exceeds the ${fetched.batches.length} bytes fetched`,
    );
  }
  return decoded;
}

/** Returns the index of the aborted transaction that `batch` belongs to, or -1. */
function findAbortedTransaction(aborted: readonly AbortedTransaction[], batch: Buffer): number {
  const producerId = readInt64(batch, BatchField.PRODUCER_ID);
  const baseOffset = readInt64(batch, BatchField.BASE_OFFSET);
  return aborted.findIndex(
    (transaction) => transaction.producerId === producerId && transaction.firstOffset <= baseOffset,
  );
}

/** Returns the reason why `batch` cannot be decoded, or undefined if it is valid. */
function validateBatch(batch: Buffer): string | undefined {
  const isIntact =
    batch.length >= BatchField.RECORDS &&
    batch[BatchField.MAGIC] === BATCH_MAGIC &&
    batch.readUInt32BE(BatchField.CHECKSUM) === crc32c(batch.subarray(BatchField.ATTRIBUTES));
  if (!isIntact) return 'is corrupt: it fails its checksum';
  if (batch.readInt16BE(BatchField.ATTRIBUTES) & Attribute.CODEC) {
    return "is compressed: the topic's compression.type must be uncompressed";
  }
  return undefined;
}

const readInt64 = (bytes: Buffer, position: number): number =>
  bytes.readInt32BE(position) * 2 ** 32 + bytes.readUInt32BE(position + 4);

function readRecords(batch: Buffer, fromOffset: number, output: KafkaRecord[]): void {
  const baseOffset = readInt64(batch, BatchField.BASE_OFFSET);
  const isLogAppendTime = (batch.readInt16BE(BatchField.ATTRIBUTES) & Attribute.LOG_APPEND_TIME) !== 0;
  const baseTimestamp = readInt64(batch, isLogAppendTime ? BatchField.MAX_TIMESTAMP : BatchField.FIRST_TIMESTAMP);

  const fields = new FieldReader(batch, BatchField.RECORDS);
  for (let remainingCount = batch.readInt32BE(BatchField.RECORD_COUNT); remainingCount > 0; remainingCount--) {
    const end = fields.readVarint() + fields.position;
    if (end > batch.length) throw new Error(`the record batch at offset ${baseOffset} is shorter than its records`);
    fields.position++; // attributes
    const timestampDelta = fields.readVarint();
    const offset = baseOffset + fields.readVarint();
    const timestamp = isLogAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
    if (offset >= fromOffset) output.push(new FetchedRecord(batch, fields.position, offset, timestamp));
    fields.position = end;
  }
}
