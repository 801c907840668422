import { allocateBatch } from '../../../../../apps/lake/ingest/fair-share';
import { sumBy } from '../../../../../lib/support/collections';
import { MIB } from '../../../../../lib/support/units';

const createRanges = (path: string, fileCount: number, fileMib: number) =>
  Array.from({ length: fileCount }, (_, fileId) => ({ path, fileId, from: 0, length: fileMib * MIB }));

const getSharesMib = (ranges: ReturnType<typeof allocateBatch>) =>
  [...Map.groupBy(ranges, ({ path }) => path)].map(([path, group]) => [
    path,
    sumBy(group, ({ maxReadBytes }) => maxReadBytes) / MIB,
  ]);

test('a small business is read completely and first, and backlogs share the rest equally', () => {
  const businesses = [createRanges('import', 500, 1), createRanges('large', 1, 900), createRanges('small', 2, 3)];
  expect(getSharesMib(allocateBatch(businesses, 96 * MIB))).toEqual([
    ['small', 6],
    ['import', 45],
    ['large', 45],
  ]);
});

test('many backlogs get shares of a useful size, up to the batch size', () => {
  const businesses = Array.from({ length: 100 }, (_, index) => createRanges(String(index), 1, 50));
  expect(getSharesMib(allocateBatch(businesses, 10 * MIB)).map(([, shareMib]) => shareMib)).toEqual([4, 4, 2]);
});

test('an empty range is included, because reading it detects a truncation', () => {
  expect(allocateBatch([createRanges('empty', 1, 0)], MIB)).toHaveLength(1);
});
