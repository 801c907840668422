import type { NameNodeObjects } from '../api/status';
import { formatCount } from '../support/format';
import { MIB } from '../support/units';

/** An upper bound for the average heap of a file, directory or block. The scale tests compare it with a NameNode. */
export const HEAP_BYTES_PER_OBJECT = 120;
/** The objects must fit in the old generation, beside the hash tables that the NameNode sizes from its heap. */
const USABLE_HEAP_SHARE = 0.65;
/** For the daemon's own state and its retry cache. */
const RESERVED_HEAP_BYTES = 64 * MIB;
/** The NameNodeNearCapacity alert has the same threshold. */
const WARNING_SHARE = 0.7;

/** Returns the number of files, directories and blocks that a NameNode with `maxHeapBytes` can hold. */
export const computeObjectCapacity = (maxHeapBytes: number): number =>
  Math.max(Math.floor((maxHeapBytes * USABLE_HEAP_SHARE - RESERVED_HEAP_BYTES) / HEAP_BYTES_PER_OBJECT), 0);

export function listNameNodeWarnings({ count, capacity }: NameNodeObjects): string[] {
  if (count <= capacity * WARNING_SHARE) return [];
  return [
    `Warning: the NameNode has ${formatCount(count)} files, directories and blocks, and its heap holds about ${formatCount(capacity)}. ` +
      'Increase its heap before it is full: see "NameNode capacity" in docs/operations.md.',
  ];
}
