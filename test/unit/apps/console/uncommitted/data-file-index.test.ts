import { DataFileIndex } from '../../../../../apps/console/uncommitted/data-file-index';
import { acceptOrder } from '../../../../../lib/order/accept';
import { SAMPLE_ORDER } from '../../../../../lib/order/schema';

const { regionId, businessId } = SAMPLE_ORDER;

const createFile = (path: string, orderMonth: string, minTime?: string, maxTime?: string) => ({
  path,
  partitionValues: { regionId, businessId, orderMonth },
  stats: minTime && JSON.stringify({ minValues: { orderTime: minTime }, maxValues: { orderTime: maxTime } }),
});

const index = new DataFileIndex([
  createFile('early', '2026-06', '2026-06-01T00:00:00.000Z', '2026-06-02T00:00:00.000Z'),
  createFile('middle', '2026-06', '2026-06-10T00:00:00.000Z', '2026-06-11T00:00:00.000Z'),
  createFile('late', '2026-06', '2026-06-30T00:00:00.000Z', '2026-07-01T03:00:00.000Z'),
  createFile('no statistics', '2026-07'),
]);

test.each([
  [['2026-06-05T00:00:00Z'], []],
  [['2026-06-02T00:00:00.000999Z'], ['early']],
  [
    ['2026-06-01T12:00:00Z', '2026-06-30T23:00:00-04:00'],
    ['early', 'late'],
  ],
  [['2026-06-30T23:59:60Z'], ['early', 'middle', 'late']],
  [['2026-07-15T00:00:00Z'], ['no statistics']],
])('orders at %j may be in the files %j', (orderTimes, expectedPaths) => {
  const lines = orderTimes.map(
    (orderTime) =>
      acceptOrder(JSON.stringify({ ...SAMPLE_ORDER, orderTime }), { receivedAt: new Date(0).toJSON() }).line,
  );
  expect(index.findFiles(lines).map(({ path }) => path)).toEqual(expectedPaths);
});
