import { findCheckpoints } from '../../../../lib/delta/log-files';

const padNumber = (number: number, width: number) => String(number).padStart(width, '0');
const createEntry = (version: number, suffix: string) => ({ pathSuffix: `${padNumber(version, 20)}.${suffix}` });
const createPart = (version: number, part: number, partCount: number) =>
  createEntry(version, `checkpoint.${padNumber(part, 10)}.${padNumber(partCount, 10)}.parquet`);

test('checkpoints are found newest first, and one that lacks a part is omitted', () => {
  const entries = [
    createEntry(10, 'checkpoint.parquet'),
    createEntry(10, 'json'),
    createPart(20, 1, 2),
    createPart(20, 2, 2),
    createPart(30, 1, 2),
    { pathSuffix: '_last_checkpoint' },
  ];
  expect(findCheckpoints(entries).map(({ version, parts }) => [version, parts.length])).toEqual([
    [20, 2],
    [10, 1],
  ]);
});
