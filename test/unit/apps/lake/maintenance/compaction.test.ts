import { batchGroups, planCompaction } from '../../../../../apps/lake/maintenance/compaction';
import { type AddFile, getRowCount } from '../../../../../lib/delta/actions';
import { sumBy } from '../../../../../lib/support/collections';
import { MINUTE_MS } from '../../../../../lib/support/units';

const createFile = (rowCount: number, modificationTime: number, orderMonth = '2026-06'): AddFile => ({
  path: 'part.parquet',
  partitionValues: { regionId: '091', businessId: '000000001', orderMonth },
  size: 2000 + rowCount * 30,
  modificationTime,
  dataChange: true,
  stats: JSON.stringify({ numRecords: rowCount }),
});
const countRows = (files: AddFile[]) => sumBy(files, getRowCount);

test('a month of small commits keeps the file count and the write amplification low', () => {
  let files: AddFile[] = [];
  let maxFileCount = 0;
  let addedRowCount = 0;
  let rewrittenRowCount = 0;
  for (let minute = 0; minute < 30 * 24 * 60; minute += 2) {
    const now = minute * MINUTE_MS;
    const newFile = createFile(1 + ((minute * 7919) % 97), now);
    files.push(newFile);
    addedRowCount += getRowCount(newFile);
    for (const group of planCompaction(files, now)) {
      files = [...files.filter((file) => !group.includes(file)), createFile(countRows(group), now)];
      rewrittenRowCount += countRows(group);
    }
    maxFileCount = Math.max(maxFileCount, files.length);
  }
  expect(countRows(files)).toBe(addedRowCount);
  expect(maxFileCount).toBeLessThan(50);
  expect(rewrittenRowCount / addedRowCount).toBeLessThan(6);
});

test('the small files of each idle partition are merged separately, and large files are excluded', () => {
  const [juneFiles, julyFiles] = ['2026-06', '2026-07'].map((month) => [
    createFile(1, 0, month),
    createFile(5000, 0, month),
  ]);
  const files = [...juneFiles, ...julyFiles, createFile(600_000, 0)];
  expect(planCompaction(files, 60 * MINUTE_MS)).toEqual([]);
  expect(planCompaction(files, 25 * 60 * MINUTE_MS)).toEqual([juneFiles, julyFiles]);
});

test('a batch combines small groups, but neither two of one partition nor a large one', () => {
  const createGroup = (rowCount: number, month: string) => [createFile(rowCount, 0, month), createFile(1, 0, month)];
  const [june, july, secondJuly] = ['2026-06', '2026-07', '2026-07'].map((month) => createGroup(1, month));
  const large = createGroup(499_999, '2026-08');
  expect(batchGroups([june, july, secondJuly, large])).toEqual([[june, july], [secondJuly], [large]]);
});
