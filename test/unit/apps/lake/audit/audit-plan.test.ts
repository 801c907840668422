import * as fc from 'fast-check';
import { groupPartitions } from '../../../../../apps/lake/audit/audit-plan';
import { MIB } from '../../../../../lib/support/units';
import { assertProperty } from '../../../fixtures/properties';

const createPartition = (fileCount: number, dataFileBytes = 0) => ({
  directory: 'partition',
  dayFiles: Array(fileCount).fill({ path: '', fileId: 1, length: 100 }),
  dataFileBytes,
});

const getGroupSizes = (partitions: ReturnType<typeof createPartition>[]) =>
  [...groupPartitions(partitions)].map(({ length }) => length);

test('a group ends when it has 1,000 day files or 64 MiB', () => {
  expect(getGroupSizes(Array(250).fill(createPartition(10)))).toEqual([100, 100, 50]);
  expect(getGroupSizes(Array(5).fill(createPartition(1, 32 * MIB)))).toEqual([2, 2, 1]);
});

test('a partition without day files counts as one file', () => {
  expect(getGroupSizes(Array(1001).fill(createPartition(0)))).toEqual([1000, 1]);
});

test('every partition is in exactly one group, and no group is empty', () => {
  const partitionArbitrary = fc.tuple(fc.nat(1200), fc.nat(80 * MIB)).map((sizes) => createPartition(...sizes));
  assertProperty(
    fc.property(fc.array(partitionArbitrary), (partitions) => {
      const groups = [...groupPartitions(partitions)];
      expect(groups.flat().map((partition) => partitions.indexOf(partition))).toEqual([...partitions.keys()]);
      expect(groups).not.toContainEqual([]);
    }),
  );
});
