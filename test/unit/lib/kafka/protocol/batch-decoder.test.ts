import { crc32c } from 'node:zlib';
import * as fc from 'fast-check';
import { decodeBatches, decodeFetchedPartition } from '../../../../../lib/kafka/protocol/batch-decoder';
import { encodeBatch } from '../../../../../lib/kafka/protocol/batch-encoder';
import { BatchField } from '../../../../../lib/kafka/record';
import { createBytesArbitrary, assertProperty } from '../../../fixtures/properties';
import { createRecord, encodeReferenceBatch } from '../../../fixtures/records';

const GZIP = 0x01;
const LOG_APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;

function setAttributes(batch: Buffer, attributes: number) {
  batch.writeInt16BE(attributes, BatchField.ATTRIBUTES);
  batch.writeUInt32BE(crc32c(batch.subarray(BatchField.ATTRIBUTES)), BatchField.CHECKSUM);
  return batch;
}

/** Creates a batch in the broker's log format, with one record per character. */
function createBatch(offset: number, characters: string, { attributes = 0, producerId = -1 } = {}) {
  const batch = encodeBatch([...characters].map(createRecord), 0);
  batch.writeBigInt64BE(BigInt(offset), BatchField.BASE_OFFSET);
  batch.writeBigInt64BE(BigInt(producerId), BatchField.PRODUCER_ID);
  return setAttributes(batch, attributes);
}

function flipBit(batch: Buffer, position: number) {
  const copy = Buffer.from(batch);
  copy[position]! ^= 0x04;
  return copy;
}

function decodeToSummary(
  batches: Buffer[],
  fromOffset = 0,
  abortedTransactions: { producerId: number; firstOffset: number }[] = [],
) {
  const { records, nextOffset } = decodeBatches({ batches: Buffer.concat(batches), abortedTransactions }, fromOffset);
  return { records: records.map(({ offset, value }) => `${offset}${value}`).join(' '), nextOffset };
}

describe('offsets', () => {
  test('an empty fetch does not advance the offset', () => {
    expect(decodeToSummary([], 7)).toEqual({ records: '', nextOffset: 7 });
  });

  test('batches are decoded in order, across an offset gap', () => {
    expect(decodeToSummary([createBatch(0, 'ab'), createBatch(5, 'c')])).toEqual({
      records: '0a 1b 5c',
      nextOffset: 6,
    });
  });

  test('records before the requested offset are omitted', () => {
    expect(decodeToSummary([createBatch(10, 'abc')], 12)).toEqual({ records: '12c', nextOffset: 13 });
  });

  test.each([2 ** 31, 2 ** 32 + 5, 2 ** 52])('offset %i is exact', (offset) => {
    expect(decodeToSummary([createBatch(offset, 'a')], offset)).toEqual({
      records: `${offset}a`,
      nextOffset: offset + 1,
    });
  });

  test('offsets that compaction removed are counted, and those of transaction markers are not', async () => {
    const compacted = await encodeReferenceBatch([{ ...createRecord('a'), offsetDelta: 3 }], {
      firstOffset: 10,
      lastOffsetDelta: 8,
    });
    const marker = createBatch(19, 'm', { attributes: TRANSACTIONAL | CONTROL });
    const batches = Buffer.concat([createBatch(0, 'ab'), compacted, marker, createBatch(20, 'c')]);
    expect(decodeBatches({ batches, abortedTransactions: [] }, 1).compactedCount).toBe(8 + 8);
  });

  test('nextOffset advances to the original end of a compacted batch', async () => {
    const batch = await encodeReferenceBatch([{ ...createRecord('a'), offsetDelta: 3 }], {
      firstOffset: 10,
      lastOffsetDelta: 8,
    });
    expect(decodeToSummary([batch], 10)).toEqual({ records: '13a', nextOffset: 19 });
  });
});

test.each([
  ['its own timestamp', 0, [5000, 4700, 5000 + 2 ** 33]],
  ["the broker's timestamp, if the batch has LogAppendTime", LOG_APPEND_TIME, [9000, 9000, 9000]],
])('each record has %s', async (_, attributes, timestamps) => {
  const records = [0, -300, 2 ** 33].map((timestampDelta) => ({ ...createRecord('a'), timestampDelta }));
  const batches = setAttributes(
    await encodeReferenceBatch(records, { firstTimestamp: 5000, maxTimestamp: 9000 }),
    attributes,
  );
  const decoded = decodeBatches({ batches, abortedTransactions: [] }, 0);
  expect(decoded.records.map(({ timestamp }) => timestamp)).toEqual(timestamps);
});

describe('transactions', () => {
  const createTransactionalBatch = (offset: number, characters: string, producerId: number) =>
    createBatch(offset, characters, { attributes: TRANSACTIONAL, producerId });
  const createMarker = (offset: number, producerId: number) =>
    createBatch(offset, '!', { attributes: TRANSACTIONAL | CONTROL, producerId });

  test('a transaction marker advances the offset, but yields no record', () => {
    expect(decodeToSummary([createTransactionalBatch(0, 'a', 7), createMarker(1, 7)])).toEqual({
      records: '0a',
      nextOffset: 2,
    });
  });

  test("an aborted transaction is skipped, but its producer's committed transactions are not", () => {
    const log = [
      createTransactionalBatch(0, 'a', 7),
      createMarker(1, 7),
      createTransactionalBatch(2, 'xx', 7),
      createMarker(4, 7),
      createTransactionalBatch(5, 'b', 7),
      createMarker(6, 7),
    ];
    expect(decodeToSummary(log, 0, [{ producerId: 7, firstOffset: 2 }])).toEqual({ records: '0a 5b', nextOffset: 7 });
  });

  test('the records of other producers during an aborted transaction are returned', () => {
    const log = [
      createTransactionalBatch(0, 'x', 7),
      createTransactionalBatch(1, 'a', 8),
      createMarker(2, 8),
      createBatch(3, 'b'),
      createTransactionalBatch(4, 'x', 7),
      createMarker(5, 7),
    ];
    expect(decodeToSummary(log, 0, [{ producerId: 7, firstOffset: 0 }])).toEqual({ records: '1a 3b', nextOffset: 6 });
  });
});

describe('corruption', () => {
  const first = createBatch(0, 'ab');
  const second = createBatch(2, 'cd');

  test('a batch that is truncated at any length is left for the next fetch', () => {
    for (let length = 0; length < second.length; length++) {
      expect(decodeToSummary([first, second.subarray(0, length)])).toEqual({ records: '0a 1b', nextOffset: 2 });
    }
  });

  test('a flipped bit in any byte from the magic on is an error that names the offset', () => {
    for (let position = BatchField.MAGIC; position < second.length; position++) {
      expect(() => decodeToSummary([flipBit(second, position)], 2)).toThrow('the record batch at offset 2 is corrupt');
    }
  });

  test('the records before a corrupt batch are delivered, and none after it', () => {
    const log = [first, flipBit(second, second.length - 2), createBatch(4, 'e')];
    expect(decodeToSummary(log)).toEqual({ records: '0a 1b', nextOffset: 2 });
  });

  test.each([0, 10, -12, -(2 ** 31)])('a batch that claims a length of %i is corrupt', (length) => {
    const batch = Buffer.from(first);
    batch.writeInt32BE(length, BatchField.LENGTH);
    expect(() => decodeToSummary([batch])).toThrow('is corrupt');
  });

  test('a compressed batch is an error that names the setting', () => {
    expect(() => decodeToSummary([createBatch(0, 'a', { attributes: GZIP })])).toThrow('compression.type');
  });

  test('decoding stops at arbitrary bytes after a valid batch', () => {
    assertProperty(
      fc.property(createBytesArbitrary(200), fc.integer({ min: -20, max: 200 }), (randomBytes, length) => {
        // With a plausible length and magic byte, the random bytes reach the checksum verification.
        const start = Buffer.from(second.subarray(0, BatchField.CHECKSUM));
        start.writeInt32BE(length, BatchField.LENGTH);
        expect(decodeToSummary([first, randomBytes])).toEqual({ records: '0a 1b', nextOffset: 2 });
        expect(decodeToSummary([first, start, randomBytes])).toEqual({ records: '0a 1b', nextOffset: 2 });
      }),
    );
  });
});

test.each([
  ['offset', (batch) => batch.writeBigInt64BE(1n, 0), 'out of order'],
  ['length', (batch) => batch.writeInt32BE(5000, 8), 'is corrupt: its length exceeds'],
])(
  "corruption of a batch's %s, which its checksum doesn't cover, is an error and not a skip",
  (_field, corruptBatch, message) => {
    const batches = encodeBatch([{ key: null, value: Buffer.from('order'), headers: [] }], 0);
    batches.writeBigInt64BE(5n, 0);
    corruptBatch(batches);
    expect(() => decodeFetchedPartition({ errorCode: 0, batches, abortedTransactions: [] }, 5)).toThrow(message);
  },
);
