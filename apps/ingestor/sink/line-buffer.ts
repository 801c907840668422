import { NEWLINE } from '../../../lib/support/lines';
import { KIB } from '../../../lib/support/units';

const PAGE_BYTES = 64 * KIB;
const PAGE_SIZE_MULTIPLIER = 4;
const MAX_POOLED_PAGES = 512;

/**
 * Pool of `PAGE_BYTES` buffers. Pages outlive young-generation GC, so allocating one per batch would trigger major
 * collections.
 */
const pagePool: Buffer[] = [];

/** Complete, newline-terminated lines in one buffer. */
export interface LinePage {
  /** The bytes after the last line are uninitialized. */
  readonly buffer: Buffer;
  /** The start offset of each line, followed by the end offset of the last. */
  readonly lineOffsets: readonly number[];
}

export const countPageLines = ({ lineOffsets }: LinePage): number => lineOffsets.length - 1;

/** Returns the page's buffer to the pool. Nothing may read it afterwards, not even a request that has timed out. */
export function releasePage({ buffer }: LinePage): void {
  if (buffer.length === PAGE_BYTES && pagePool.length < MAX_POOLED_PAGES) pagePool.push(buffer);
}

/** Copies lines out of a fetch response, into pages that start small and grow to `PAGE_BYTES`. */
export class LineBuffer {
  private readonly completedPages: LinePage[] = [];
  private buffer: Buffer = Buffer.alloc(0);
  private lineOffsets = [0];
  private usedBytes = 0;

  add(line: Buffer): void {
    const lineBytes = line.length + 1;
    if (this.usedBytes + lineBytes > this.buffer.length) {
      this.startPage(Math.max(lineBytes, Math.min(this.buffer.length * PAGE_SIZE_MULTIPLIER, PAGE_BYTES)));
    }
    this.buffer.set(line, this.usedBytes);
    this.usedBytes += lineBytes;
    this.buffer[this.usedBytes - 1] = NEWLINE;
    this.lineOffsets.push(this.usedBytes);
  }

  finish(): LinePage[] {
    this.startPage(0);
    return this.completedPages;
  }

  private startPage(pageBytes: number): void {
    if (this.usedBytes > 0) this.completedPages.push({ buffer: this.buffer, lineOffsets: this.lineOffsets });
    const pooledBuffer = pageBytes === PAGE_BYTES ? pagePool.pop() : undefined;
    this.buffer = pooledBuffer ?? Buffer.allocUnsafe(pageBytes);
    this.lineOffsets = [0];
    this.usedBytes = 0;
  }
}
