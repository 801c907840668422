import { JournalWriter } from '../../../../lib/journal/journal-writer';
import { DAY_MS, HOUR_MS } from '../../../../lib/support/units';
import { parseLines } from '../../../support/orders';
import { MemoryHdfs } from '../../fixtures/memory-hdfs';

const createEntry = (from: number, length: number) => ({ path: '/orders/a', fileId: 1, from, length });

function createTestWriter() {
  const hdfs = new MemoryHdfs();
  const writer = new JournalWriter(hdfs.asHdfs, '044');
  const writeEntry = (from: number, length: number) => {
    writer.addEntry(createEntry(from, length));
    return writer.flush();
  };
  const readSegments = () => [...hdfs.files.values()].map(({ bytes }) => parseLines(bytes.toString()));
  return { hdfs, writer, writeEntry, readSegments };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('a flush without entries writes nothing', async () => {
  const { writer, readSegments } = createTestWriter();
  await writer.flush();
  expect(readSegments()).toEqual([]);
});

test("each flush adds a line for each file to a segment in the region's directory", async () => {
  const { hdfs, writer, writeEntry, readSegments } = createTestWriter();
  writer.addEntry(createEntry(0, 10));
  await writeEntry(10, 20);
  await writeEntry(20, 30);
  expect(readSegments()).toEqual([[createEntry(0, 20), createEntry(20, 30)]]);
  expect([...hdfs.files.keys()]).toEqual([expect.stringMatching(/^\/journal\/044\/[^/]+\.ndjson$/)]);
});

test('after a failed write, its entries are written to a new segment', async () => {
  const { hdfs, writeEntry, readSegments } = createTestWriter();
  await writeEntry(0, 10);
  jest.spyOn(hdfs, 'append').mockRejectedValueOnce(new Error('HDFS is unavailable'));
  await expect(writeEntry(10, 20)).rejects.toThrow('HDFS is unavailable');
  await writeEntry(20, 30);
  expect(readSegments()).toEqual([[createEntry(0, 10)], [createEntry(10, 30)]]);
});

test('a new segment is started after an hour', async () => {
  const { writeEntry, readSegments } = createTestWriter();
  await writeEntry(0, 10);
  jest.advanceTimersByTime(HOUR_MS);
  await writeEntry(10, 20);
  expect(readSegments()).toEqual([[createEntry(0, 10)], [createEntry(10, 20)]]);
});

test("deleteExpiredSegments creates the region's directory, and removes segments that are over a week old", async () => {
  const { hdfs, writer, writeEntry, readSegments } = createTestWriter();
  await writeEntry(0, 10);
  jest.advanceTimersByTime(2 * DAY_MS);
  await writeEntry(10, 20);
  jest.advanceTimersByTime(6 * DAY_MS);
  await writer.deleteExpiredSegments();
  expect([...hdfs.directories]).toEqual(['/journal/044']);
  expect(readSegments()).toEqual([[createEntry(10, 20)]]);
});
