import { computeObjectCapacity, listNameNodeWarnings } from '../../../../lib/hdfs/name-node-heap';
import { MIB } from '../../../../lib/support/units';

test('the capacity grows with the heap, and is never negative', () => {
  expect(computeObjectCapacity(990 * MIB)).toBeGreaterThan(2 * computeObjectCapacity(495 * MIB));
  expect(computeObjectCapacity(32 * MIB)).toBe(0);
});

test('the warning starts above 70% of the capacity', () => {
  expect(listNameNodeWarnings({ count: 7000, capacity: 10_000 })).toEqual([]);
  expect(listNameNodeWarnings({ count: 7001, capacity: 10_000 })).toEqual([
    expect.stringMatching(/has 7,001 files.* holds about 10,000/),
  ]);
});
