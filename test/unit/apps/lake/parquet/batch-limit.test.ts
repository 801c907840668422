import { BatchLimit } from '../../../../../apps/lake/parquet/batch-limit';
import { MAX_LINE_BYTES } from '../../../../../lib/order/limits';
import { MIB } from '../../../../../lib/support/units';

const createBatchProcessor = (limitBytes: number) => async (maxBytes: number) => {
  if (maxBytes > limitBytes) throw new Error('Out of Memory Error: failed to allocate data');
  return maxBytes;
};

test('the limit decreases until a batch fits in memory, and increases again after successful batches', async () => {
  const limit = new BatchLimit();
  const initialBytes = await limit.run(createBatchProcessor(Infinity));
  expect(await limit.run(createBatchProcessor(10 * MIB))).toBe(6 * MIB);
  for (let count = 0; count < 20; count++) await limit.run(createBatchProcessor(Infinity));
  expect(await limit.run(createBatchProcessor(Infinity))).toBe(initialBytes);
});

test('an out-of-memory error is thrown at the minimum size, which exceeds MAX_LINE_BYTES', async () => {
  const processBatch = jest.fn(createBatchProcessor(0));
  await expect(new BatchLimit().run(processBatch)).rejects.toThrow('Out of Memory');
  expect(processBatch.mock.lastCall[0]).toBeGreaterThan(MAX_LINE_BYTES);
});

test('any other error is not retried', async () => {
  const processBatch = jest.fn().mockRejectedValue(new Error('No NameNode is serving'));
  await expect(new BatchLimit().run(processBatch)).rejects.toThrow('No NameNode');
  expect(processBatch).toHaveBeenCalledTimes(1);
});
