import * as fc from 'fast-check';
import { decodeBatches } from '../../../../../lib/kafka/protocol/batch-decoder';
import { encodeBatch, estimateRecordSize } from '../../../../../lib/kafka/protocol/batch-encoder';
import { BatchField, copyRecord } from '../../../../../lib/kafka/record';
import { sumBy } from '../../../../../lib/support/collections';
import { assertProperty } from '../../../fixtures/properties';
import { recordsArbitrary, createRecord, encodeReferenceBatch } from '../../../fixtures/records';

const TIMESTAMP = 1_804_617_910_000;

test.each([
  [
    'a key, a value and a header',
    [{ ...createRecord('தோசை'), key: Buffer.from('k'), headers: [{ key: 'é', value: Buffer.from('v') }] }],
  ],
  ['a tombstone and an empty value', [{ key: null, value: null, headers: [] }, createRecord('')]],
  ['values on both sides of each step in varint length', [63, 64, 8191, 8192].map((n) => createRecord('x'.repeat(n)))],
  ['offset deltas that need more than one byte', Array(130).fill(createRecord('x'))],
])('a batch with %s is byte-identical to the kafkajs encoding', async (_, records) => {
  const expected = await encodeReferenceBatch(records, { firstTimestamp: TIMESTAMP, maxTimestamp: TIMESTAMP });
  expect(encodeBatch(records, TIMESTAMP).toString('hex')).toBe(expected.toString('hex'));
});

test('arbitrary records survive an encode and decode round trip', () => {
  assertProperty(
    fc.property(recordsArbitrary, fc.maxSafeNat(), (records, timestamp) => {
      const decoded = decodeBatches({ batches: encodeBatch(records, timestamp), abortedTransactions: [] }, 0);
      expect(
        decoded.records.map((record) => ({
          ...copyRecord(record),
          offset: record.offset,
          timestamp: record.timestamp,
        })),
      ).toEqual(records.map((record, offset) => ({ ...record, offset, timestamp })));
      expect(decoded.nextOffset).toBe(records.length);
    }),
  );
});

test('the encoded size never exceeds estimateRecordSize', () => {
  assertProperty(
    fc.property(recordsArbitrary, (records) => {
      expect(encodeBatch(records, 0).length - BatchField.RECORDS).toBeLessThanOrEqual(
        sumBy(records, estimateRecordSize),
      );
    }),
  );
});
