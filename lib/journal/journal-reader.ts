import type { FileStatus } from '../hdfs/file-status';
import type { HdfsClient } from '../hdfs/client';
import { forEachLine, alignChunksToLines } from '../support/lines';
import { type JournalEntry, JOURNAL_ROOT, getJournalDirectory, mergeJournalEntry } from './journal';

export async function listJournalRegions(hdfs: HdfsClient): Promise<string[]> {
  return (await hdfs.listDirectory(JOURNAL_ROOT)).map(({ pathSuffix }) => pathSuffix);
}

interface SegmentCursor {
  /** The end of the last complete line that was read. It is less than `length` if the last line is torn. */
  readonly offset: number;
  /** The segment's length when it was read. */
  readonly length: number;
}

/** Follows every region's journal. */
export class JournalReader {
  /** The write time of the newest entry that has been read, on the NameNode's clock. */
  lastEntryTime = 0;
  /** Keyed by segment path. */
  private cursors = new Map<string, SegmentCursor>();

  constructor(private readonly hdfs: HdfsClient) {}

  /** Skips the segments that were last modified before `writtenBefore`, a time on the NameNode's clock. */
  async skipToEnd(writtenBefore = Infinity): Promise<void> {
    for (const [path, { length, modificationTime }] of await this.listSegments()) {
      if (modificationTime < writtenBefore) this.cursors.set(path, { offset: length, length });
    }
  }

  /** Returns the entries written since the last poll, merged per file. A failed poll advances no cursor. */
  async poll(): Promise<JournalEntry[]> {
    const entriesByFileId = new Map<number, JournalEntry>();
    const cursors = new Map<string, SegmentCursor>();
    let lastEntryTime = this.lastEntryTime;
    for (const [path, { length, modificationTime }] of await this.listSegments()) {
      lastEntryTime = Math.max(lastEntryTime, modificationTime);
      const cursor = this.cursors.get(path) ?? { offset: 0, length: 0 };
      let { offset } = cursor;
      if (length > cursor.length) {
        for await (const chunk of alignChunksToLines(this.hdfs.read(path, offset, length))) {
          forEachLine(chunk, (start, end) =>
            mergeJournalEntry(entriesByFileId, JSON.parse(chunk.toString('utf8', start, end)) as JournalEntry),
          );
          offset += chunk.length;
        }
      }
      cursors.set(path, { offset, length });
    }
    this.cursors = cursors;
    this.lastEntryTime = lastEntryTime;
    return [...entriesByFileId.values()];
  }

  private async listSegments(): Promise<Map<string, FileStatus>> {
    const segments = new Map<string, FileStatus>();
    for (const directory of (await listJournalRegions(this.hdfs)).map(getJournalDirectory)) {
      for (const status of await this.hdfs.listDirectory(directory)) {
        segments.set(`${directory}/${status.pathSuffix}`, status);
      }
    }
    return segments;
  }
}
