import { KIB } from '../support/units';

/**
 * Each order's line is allocated from Node's buffer pool. At the default size of 8 KiB, a pool would be allocated and
 * freed for every twenty orders.
 */
export function enlargeBufferPool(): void {
  Buffer.poolSize = 128 * KIB;
}

/**
 * Frees the memory of `buffer` now, which leaves it and every view of it empty. Otherwise it stays allocated until the
 * next major garbage collection. A buffer that may be a slice of the pool is left as it is.
 */
export function freeLargeBuffer(buffer: Buffer): void {
  if (buffer.length > Buffer.poolSize) (buffer.buffer as ArrayBuffer).transfer(0);
}
