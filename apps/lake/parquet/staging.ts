import { type FileHandle, open } from 'node:fs/promises';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { getInodePath } from '../../../lib/hdfs/file-status';
import { HdfsError } from '../../../lib/hdfs/errors';
import { forEachConcurrently } from '../../../lib/support/async';
import { getErrorMessage } from '../../../lib/support/errors';
import { alignChunksToLines } from '../../../lib/support/lines';
import { MIB } from '../../../lib/support/units';
import { computeLastLineFingerprint, type LineFingerprint, startsWithLine } from '../ingest/line-fingerprint';
import type { SourceFile } from '../ingest/source-offsets';

/** Kept low, because the reads compete with the ingestors for the same DataNodes. */
const MAX_CONCURRENT_READS = 6;
const MAX_BATCH_FILES = 10_000;
/** Greater than `MAX_LINE_BYTES`, so that a read contains a complete order. */
const MIN_READ_BYTES = MIB;

/** A day file's bytes from `from` to `length`. An empty range only verifies `precedingLine`. */
export interface ByteRange extends SourceFile {
  readonly from: number;
  /** The line that must end at `from`. */
  readonly precedingLine?: LineFingerprint;
  /** The range's share of one batch. */
  readonly maxReadBytes?: number;
}

export interface CopiedRange extends ByteRange {
  readonly lastLine: LineFingerprint;
}

export interface StagedBatch {
  /** The file that contains the complete lines of `ranges`. */
  readonly localPath: string;
  readonly ranges: readonly CopiedRange[];
  /** The ranges with unread bytes. Unstarted ranges come first, so that one large file can't starve the others. */
  readonly remainingRanges: readonly ByteRange[];
  /** The files in which `precedingLine` was not found. None of their bytes were copied. */
  readonly truncatedFiles: readonly SourceFile[];
  /** The files that were deleted before their ranges could be read. */
  readonly deletedFiles: readonly SourceFile[];
  /** The range that could not be read is in `remainingRanges`. */
  readonly firstReadError: Error | undefined;
}

/** Throws a read error only if the batch copied nothing, so that one unreadable file can't block the others. */
export function assertProgress({ ranges, firstReadError }: Pick<StagedBatch, 'ranges' | 'firstReadError'>): void {
  if (firstReadError && ranges.length === 0) throw firstReadError;
}

/** Copies about `maxBytes` of `requestedRanges`, in order, to `localPath`. Deleted day files are skipped. */
export async function stageRanges(
  hdfs: HdfsClient,
  requestedRanges: readonly ByteRange[],
  maxBytes: number,
  localPath: string,
): Promise<StagedBatch> {
  const reads: { range: ByteRange; end: number }[] = [];
  let remainingBytes = maxBytes;
  for (const range of requestedRanges) {
    if (remainingBytes <= 0 || reads.length === MAX_BATCH_FILES) break;
    const readBytes = Math.max(Math.min(remainingBytes, range.maxReadBytes ?? Infinity), MIN_READ_BYTES);
    const end = Math.min(range.length, range.from + readBytes);
    reads.push({ range, end });
    remainingBytes -= end - range.from;
  }

  await using output = await open(localPath, 'w');
  const copier = new RangeCopier(hdfs, output);
  await forEachConcurrently(reads, MAX_CONCURRENT_READS, ({ range, end }) => copier.copyRange(range, end));
  const { ranges, remainingRanges, truncatedFiles, deletedFiles, firstReadError } = copier;
  return {
    localPath,
    ranges,
    truncatedFiles,
    deletedFiles,
    firstReadError,
    remainingRanges: [...requestedRanges.slice(reads.length), ...remainingRanges],
  };
}

/** Appends the complete lines of byte ranges to `output`, and records the outcome of each range. */
class RangeCopier {
  readonly ranges: CopiedRange[] = [];
  readonly remainingRanges: ByteRange[] = [];
  readonly truncatedFiles: SourceFile[] = [];
  readonly deletedFiles: SourceFile[] = [];
  firstReadError: Error | undefined;
  private outputBytes = 0;

  constructor(
    private readonly hdfs: HdfsClient,
    private readonly output: FileHandle,
  ) {}

  async copyRange(range: ByteRange, end: number): Promise<void> {
    let remainder = range;
    let isVerified = range.precedingLine === undefined;
    try {
      const start = range.from - (range.precedingLine?.byteLength ?? 0);
      for await (let lines of alignChunksToLines(this.hdfs.read(getInodePath(range.fileId), start, end))) {
        if (range.precedingLine && !isVerified) {
          isVerified = startsWithLine(lines, range.precedingLine);
          if (!isVerified) break;
          lines = lines.subarray(range.precedingLine.byteLength);
        }
        if (lines.length === 0) continue;
        await this.writeLines(lines);
        remainder = { ...range, from: remainder.from + lines.length, precedingLine: computeLastLineFingerprint(lines) };
      }
    } catch (error) {
      if (!(error instanceof HdfsError)) throw error;
      this.addCopiedRange(range, remainder);
      return this.handleReadError(remainder, end, error);
    }

    this.addCopiedRange(range, remainder);
    if (!isVerified) {
      this.truncatedFiles.push(range);
      return;
    }
    if (end >= range.length) return;
    if (remainder.from > range.from) {
      this.remainingRanges.push(remainder);
    } else {
      // The read contained no complete line, so retry with twice the size. Only an external edit makes a line this long.
      await this.copyRange(range, Math.min(end + (end - range.from), range.length));
    }
  }

  private addCopiedRange(range: ByteRange, { from, precedingLine }: ByteRange): void {
    if (precedingLine && from > range.from) this.ranges.push({ ...range, length: from, lastLine: precedingLine });
  }

  private async handleReadError(remainder: ByteRange, end: number, error: HdfsError): Promise<void> {
    const status = await this.hdfs.getFileStatus(getInodePath(remainder.fileId));
    if (!status) {
      if (remainder.length > remainder.from) this.deletedFiles.push(remainder);
    } else if (status.length < remainder.from) {
      this.truncatedFiles.push(remainder);
    } else if (status.length < end) {
      this.remainingRanges.push({ ...remainder, length: status.length });
    } else {
      this.firstReadError ??= new Error(`${remainder.path}: ${getErrorMessage(error)}`);
      this.remainingRanges.push(remainder);
    }
  }

  private async writeLines(lines: Buffer): Promise<void> {
    const position = this.outputBytes;
    this.outputBytes += lines.length;
    const { bytesWritten } = await this.output.write(lines, 0, lines.length, position);
    if (bytesWritten < lines.length) {
      throw new Error(`The lake's local disk is full: wrote ${bytesWritten} of ${lines.length} bytes`);
    }
  }
}
