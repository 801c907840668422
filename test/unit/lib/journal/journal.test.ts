import { type JournalEntry, mergeJournalEntry } from '../../../../lib/journal/journal';

const createEntry = (fileId: number, from: number, length: number): JournalEntry => ({
  path: '/orders/a',
  fileId,
  from,
  length,
});

test.each([
  ['in order', [createEntry(1, 10, 20), createEntry(1, 20, 30)], [createEntry(1, 10, 30)]],
  ['out of order', [createEntry(1, 20, 30), createEntry(1, 10, 20)], [createEntry(1, 10, 30)]],
  ['with nested ranges', [createEntry(1, 0, 50), createEntry(1, 10, 20)], [createEntry(1, 0, 50)]],
  [
    'of a file and its replacement',
    [createEntry(1, 10, 20), createEntry(2, 0, 5)],
    [createEntry(1, 10, 20), createEntry(2, 0, 5)],
  ],
])('entries %s merge into one byte range per file', (_, entries, expected) => {
  const entriesByFileId = new Map<number, JournalEntry>();
  for (const entry of entries) mergeJournalEntry(entriesByFileId, entry);
  expect([...entriesByFileId.values()]).toEqual(expected);
});
