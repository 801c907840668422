import type { DataFileCache } from '../../../lib/lake/data-file-cache';
import { readLineIds } from '../../../lib/order/stored-line';
import { forEachLine } from '../../../lib/support/lines';
import { KIB } from '../../../lib/support/units';
import type { DataFileIndex } from './data-file-index';
import type { Segment, SegmentWriter } from './segment-writer';

/** Every query opens every segment, so this many small ones are merged. */
const MERGE_FAN_IN = 8;
const SMALL_SEGMENT_BYTES = 512 * KIB;

/** Stores each order once, unless one of the indexed data files contains it. */
export class SegmentStore {
  segments: readonly Segment[] = [];

  constructor(
    private readonly dataFiles: DataFileIndex,
    private readonly fileCache: DataFileCache,
    private readonly writer: SegmentWriter,
  ) {}

  /** Adds the orders of `ndjson`, which consists of stored lines. Calls must not overlap. */
  async addLines(ndjson: Buffer): Promise<void> {
    const lines = listDistinctLines(ndjson);
    const existingSegments = this.segments;
    const smallSegments = existingSegments.filter(({ byteCount }) => byteCount < SMALL_SEGMENT_BYTES);
    const mergedSegments = smallSegments.length >= MERGE_FAN_IN ? smallSegments : [];
    const segment = await this.fileCache.withFiles(this.dataFiles.findFiles(lines), (dataFiles) =>
      this.writer.writeSegment(lines, {
        dataFiles,
        existingSegments: existingSegments.map(({ path }) => path),
        mergedSegments: mergedSegments.map(({ path }) => path),
      }),
    );
    this.segments = [...existingSegments, segment];
    this.removeSegments(segment.rowCount === 0 ? [segment] : mergedSegments);
  }

  clear(): void {
    this.removeSegments(this.segments);
  }

  private removeSegments(removedSegments: readonly Segment[]): void {
    this.segments = this.segments.filter((segment) => !removedSegments.includes(segment));
    for (const { references } of removedSegments) references.release();
  }
}

/** Keeps the first line of each eventId, as the ingestor does. Each line includes its newline. */
function listDistinctLines(ndjson: Buffer): Buffer[] {
  const linesByEventId = new Map<string, Buffer>();
  forEachLine(ndjson, (start, end) => {
    const line = ndjson.subarray(start, end + 1);
    linesByEventId.getOrInsert(readLineIds(line).eventId, line);
  });
  return [...linesByEventId.values()];
}
