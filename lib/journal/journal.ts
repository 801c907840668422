// The journal records appends to day files, so that readers need not list every file. See docs/formats.md.

import { DAY_MS } from '../support/units';

export const JOURNAL_ROOT = '/journal';
export const JOURNAL_RETENTION_MS = 7 * DAY_MS;

export const getJournalDirectory = (regionId: string): string => `${JOURNAL_ROOT}/${regionId}`;

/** Records that the bytes from `from` to `length` were appended to a day file. `length` is at a line boundary. */
export interface JournalEntry {
  readonly path: string;
  readonly fileId: number;
  readonly from: number;
  readonly length: number;
}

/** Adds `entry` to `entriesByFileId`. If the file already has an entry, the result spans both byte ranges. */
export function mergeJournalEntry(entriesByFileId: Map<number, JournalEntry>, entry: JournalEntry): void {
  const { from, length } = entriesByFileId.get(entry.fileId) ?? entry;
  entriesByFileId.set(entry.fileId, {
    ...entry,
    from: Math.min(from, entry.from),
    length: Math.max(length, entry.length),
  });
}
