import type { HdfsClient } from '../../../lib/hdfs/client';
import { HdfsError, isException } from '../../../lib/hdfs/errors';
import { type JournalEntry, mergeJournalEntry } from '../../../lib/journal/journal';
import { JournalReader } from '../../../lib/journal/journal-reader';
import { MAX_LINE_BYTES } from '../../../lib/order/limits';
import { sleep } from '../../../lib/support/async';
import { alignChunksToLines } from '../../../lib/support/lines';

const POLL_INTERVAL_MS = 200;
/** When sampling, each poll reads at most this many files, and this many bytes of each. */
const SAMPLE_FILE_COUNT = 4;
const SAMPLE_BYTES = MAX_LINE_BYTES + 1;

/**
 * Follows the journal from its current end. The returned stream yields each line that is appended to a file that
 * matches `pathFilter` once.
 */
export async function followOrders(
  hdfs: HdfsClient,
  pathFilter: (path: string) => boolean,
  signal: AbortSignal,
  isSample: boolean,
): Promise<AsyncGenerator<Buffer>> {
  const journal = new JournalReader(hdfs);
  await journal.skipToEnd();
  const pendingEntriesByFileId = new Map<number, JournalEntry>();
  const readOffsetsByFileId = new Map<number, number>();

  async function pollJournal(): Promise<void> {
    for (const entry of await journal.poll()) {
      if (pathFilter(entry.path)) mergeJournalEntry(pendingEntriesByFileId, entry);
    }
    if (!isSample) return;
    const skippedFileIds = [...pendingEntriesByFileId.keys()].slice(0, -SAMPLE_FILE_COUNT);
    for (const fileId of skippedFileIds) pendingEntriesByFileId.delete(fileId);
  }

  async function* readAppendedLines({ path, fileId, from, length }: JournalEntry): AsyncGenerator<Buffer> {
    let offset = isSample ? from : (readOffsetsByFileId.get(fileId) ?? from);
    const endOffset = isSample ? Math.min(length, offset + SAMPLE_BYTES) : length;
    try {
      for await (const chunk of alignChunksToLines(hdfs.read(path, offset, endOffset))) {
        yield chunk;
        offset += chunk.length;
        readOffsetsByFileId.set(fileId, offset);
      }
    } catch (error) {
      // A file that was moved, deleted or replaced is skipped.
      const isFileGone =
        isException(error, 'FileNotFoundException') || (await hdfs.getFileStatus(path))?.fileId !== fileId;
      if (!isFileGone) throw error;
    }
    readOffsetsByFileId.set(fileId, Math.max(offset, length));
    pendingEntriesByFileId.delete(fileId);
  }

  async function* streamLines(): AsyncGenerator<Buffer> {
    while (!signal.aborted) {
      try {
        await pollJournal();
        for (const entry of pendingEntriesByFileId.values()) yield* readAppendedLines(entry);
      } catch (error) {
        // After an HDFS error, the next poll resumes from the same offsets.
        if (!(error instanceof HdfsError)) throw error;
      }
      await sleep(POLL_INTERVAL_MS, signal);
    }
  }

  return streamLines();
}
