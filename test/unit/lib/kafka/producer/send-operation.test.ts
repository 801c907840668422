import * as fc from 'fast-check';
import { estimateRecordSize } from '../../../../../lib/kafka/protocol/batch-encoder';
import { ErrorCode } from '../../../../../lib/kafka/errors';
import { SendOperation } from '../../../../../lib/kafka/producer/send-operation';
import { packRecords, PartitionAccumulator } from '../../../../../lib/kafka/producer/accumulator';
import { sumBy } from '../../../../../lib/support/collections';
import { assertAsyncProperty } from '../../../fixtures/properties';
import { createRecord } from '../../../fixtures/records';

const MAX_BATCH_BYTES = 300;

/** Sends each list of values as one call, to a broker that rejects batches above `MAX_BATCH_BYTES`. */
async function sendWithSizeLimit(calls: string[][]) {
  const accumulator = new PartitionAccumulator({ name: 'topic' }, 0);
  const results = calls.map((values) => {
    const operation = new SendOperation(values.length, Infinity);
    const records = values.map((value, index) => ({ record: createRecord(value), index }));
    for (const { items, bytes } of packRecords(records)) {
      accumulator.push(operation.createBatch('topic', items, bytes));
    }
    return operation.positions;
  });
  const log = [];
  while (!accumulator.isEmpty) {
    const batch = accumulator.takeBatch();
    if (sumBy(batch, estimateRecordSize) <= MAX_BATCH_BYTES) {
      accumulator.acknowledge(log.length);
      log.push(...batch);
    } else if (!accumulator.shrinkBatch()) {
      accumulator.rejectBatch(ErrorCode.MESSAGE_TOO_LARGE);
    }
  }
  return { log: log.map(({ value }) => String(value)), results: await Promise.allSettled(results) };
}

test('batches that are too large are split, and every record keeps its order and gets its offset', async () => {
  await assertAsyncProperty(
    fc.asyncProperty(fc.array(fc.array(fc.stringMatching(/^[a-z]{0,200}$/))), async (calls) => {
      const { log, results } = await sendWithSizeLimit(calls);
      expect(log).toEqual(calls.flat());
      const offsets = results.flatMap(({ value }) => value.map(({ offset }) => offset));
      expect(offsets).toEqual([...log.keys()]);
    }),
  );
});

test('an oversized record fails only its own call, which reports whether other records may be stored', async () => {
  const large = 'x'.repeat(MAX_BATCH_BYTES);
  const { log, results } = await sendWithSizeLimit([['a'], [large], ['b', large], ['c']]);
  expect(log).toEqual(['a', 'b', 'c']);
  expect(results).toMatchObject([
    { status: 'fulfilled' },
    { reason: { isTooLarge: true, mayBeStored: false } },
    { reason: { isTooLarge: true, mayBeStored: true } },
    { status: 'fulfilled' },
  ]);
});
