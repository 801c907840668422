import { EventIdSet } from '../../../lib/order/event-id-set';
import { isEventId } from '../../../lib/order/event-id';
import { EVENT_ID_OFFSET, startsWithEventId } from '../../../lib/order/stored-line';
import { forEachLine } from '../../../lib/support/lines';
import { countPageLines, type LinePage } from './line-buffer';
import { countBytes, sumBy } from '../../../lib/support/collections';

/** Lines that are not yet in a file. */
export interface PendingAppend {
  readonly chunks: readonly Buffer[];
  readonly lineCount: number;
  readonly length: number;
}

/**
 * The eventIds in the first `length` bytes of one day file. Those bytes are complete lines, which no writer modifies.
 */
export class DeduplicationIndex {
  length = 0;
  readonly eventIds = new EventIdSet();

  /** Indexes `chunk`, which must be the complete lines that follow the first `length` bytes of the file. */
  loadLines(chunk: Buffer): void {
    forEachLine(chunk, (start, end) => {
      if (startsWithEventId(chunk, start)) {
        this.eventIds.add(chunk, start + EVENT_ID_OFFSET);
      } else {
        // The file has been reformatted by an external tool.
        const eventId = parseLineEventId(chunk.subarray(start, end));
        if (eventId !== undefined) this.eventIds.add(Buffer.from(eventId), 0);
      }
    });
    this.length += chunk.length;
  }

  /**
   * Indexes and returns the lines whose eventIds are new, in order and without duplicates. Call `rollBack` unless the
   * NameNode confirms the append.
   */
  addNewLines(pages: readonly LinePage[]): PendingAppend {
    const { eventIds } = this;
    const initialSize = eventIds.size;
    eventIds.reserve(initialSize + sumBy(pages, countPageLines));
    const chunks: Buffer[] = [];
    for (const { buffer, lineOffsets } of pages) {
      let runStart = 0;
      for (let index = 0; index < lineOffsets.length - 1; index++) {
        const start = lineOffsets[index] as number;
        if (eventIds.add(buffer, start + EVENT_ID_OFFSET)) continue;
        if (start > runStart) chunks.push(buffer.subarray(runStart, start));
        runStart = lineOffsets[index + 1] as number;
      }
      const end = lineOffsets.at(-1) as number;
      if (runStart < end) chunks.push(buffer.subarray(runStart, end));
    }
    const length = countBytes(chunks);
    this.length += length;
    return { chunks, length, lineCount: eventIds.size - initialSize };
  }

  rollBack({ chunks, length }: PendingAppend): void {
    for (const chunk of chunks) {
      forEachLine(chunk, (start) => this.eventIds.delete(chunk, start + EVENT_ID_OFFSET));
    }
    this.length -= length;
  }
}

/** Returns the eventId of a complete order in any JSON formatting, or `undefined` if `line` is not one. */
export function parseLineEventId(line: Buffer): string | undefined {
  try {
    const { eventId } = JSON.parse(line.toString()) as { eventId: string };
    return isEventId(eventId) ? eventId : undefined;
  } catch {
    return undefined;
  }
}
