import { selectFilesToEvict } from '../../../../../apps/ingestor/sink/cache-eviction';

const NOW = 10_000_000;
const createCachedFile = (path: string, idleMs: number, isBusy = false) => ({
  file: { path, cachedBytes: 100 },
  isBusy,
  lastUsedAt: NOW - idleMs,
});

test('files within the size limit stay cached until they have been idle for an hour', () => {
  expect(
    selectFilesToEvict([createCachedFile('fresh', 1000), createCachedFile('stale', 3_700_000)], 1000, NOW),
  ).toEqual(['stale']);
});

test('above the size limit, the least recently used files are evicted, except busy ones', () => {
  const files = [
    createCachedFile('newer', 1),
    createCachedFile('busy', 9, true),
    createCachedFile('oldest', 3),
    createCachedFile('older', 2),
  ];
  expect(selectFilesToEvict(files, 200, NOW)).toEqual(['oldest', 'older']);
});
