import { JournalReader } from '../../../../lib/journal/journal-reader';
import { MemoryHdfs } from '../../fixtures/memory-hdfs';

const SEGMENT_PATH = '/journal/044/1.ndjson';

const createEntry = (fileId: number, from: number, length: number) => ({ path: '/orders/a', fileId, from, length });
const createLine = (...args: Parameters<typeof createEntry>) =>
  Buffer.from(`${JSON.stringify(createEntry(...args))}\n`);

async function createTestReader() {
  const hdfs = new MemoryHdfs();
  await hdfs.createUnique(SEGMENT_PATH, createLine(1, 0, 10));
  return { hdfs, reader: new JournalReader(hdfs.asHdfs) };
}

test('a poll merges the segments of every region, and returns each entry once', async () => {
  const { hdfs, reader } = await createTestReader();
  await hdfs.createUnique('/journal/044/2.ndjson', createLine(1, 10, 20));
  await hdfs.createUnique('/journal/091/1.ndjson', createLine(2, 0, 5));
  expect(await reader.poll()).toEqual([createEntry(1, 0, 20), createEntry(2, 0, 5)]);
  expect(await reader.poll()).toEqual([]);
});

test('a reader that skips to the end returns only later entries', async () => {
  const { hdfs, reader } = await createTestReader();
  await reader.skipToEnd();
  await hdfs.append(SEGMENT_PATH, createLine(1, 10, 20));
  expect(await reader.poll()).toEqual([createEntry(1, 10, 20)]);
});

test('a torn last line is not read again until its segment grows', async () => {
  const { hdfs, reader } = await createTestReader();
  const read = jest.spyOn(hdfs, 'read');
  await hdfs.append(SEGMENT_PATH, createLine(2, 0, 5).subarray(0, 9));
  expect(await reader.poll()).toEqual([createEntry(1, 0, 10)]);
  expect(await reader.poll()).toEqual([]);
  expect(read).toHaveBeenCalledTimes(1);
  await hdfs.append(SEGMENT_PATH, createLine(2, 0, 5).subarray(9));
  expect(await reader.poll()).toEqual([createEntry(2, 0, 5)]);
});

test('a poll that fails partway advances no cursor', async () => {
  const { hdfs, reader } = await createTestReader();
  await hdfs.createUnique('/journal/044/2.ndjson', createLine(2, 0, 5));
  const { read } = hdfs;
  jest
    .spyOn(hdfs, 'read')
    .mockImplementationOnce(read)
    .mockImplementationOnce(() => {
      throw new Error('HDFS is unavailable');
    });
  await expect(reader.poll()).rejects.toThrow('HDFS is unavailable');
  expect(await reader.poll()).toEqual([createEntry(1, 0, 10), createEntry(2, 0, 5)]);
});
