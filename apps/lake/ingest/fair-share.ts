import { sumBy } from '../../../lib/support/collections';
import { MIB } from '../../../lib/support/units';
import type { ByteRange } from '../parquet/staging';

/** A smaller share would split the backlogs of many businesses into needlessly small data files. */
const MIN_SHARE_BYTES = 4 * MIB;

export const getTotalBytes = (ranges: readonly ByteRange[]): number =>
  sumBy(ranges, ({ from, length }) => length - from);

/**
 * Divides a batch of `maxBytes` among businesses by max-min fairness: each gets an equal share, and what the smaller
 * ones don't use is divided among the larger ones. The ranges of the smaller businesses come first in the result.
 */
export function allocateBatch(rangesByBusiness: readonly (readonly ByteRange[])[], maxBytes: number): ByteRange[] {
  const demands = rangesByBusiness
    .map((ranges) => ({ ranges, byteCount: getTotalBytes(ranges) }))
    .sort((a, b) => a.byteCount - b.byteCount);
  const allocatedRanges: ByteRange[] = [];
  let remainingBytes = maxBytes;
  for (const [index, { ranges }] of demands.entries()) {
    let shareBytes = Math.max(Math.floor(remainingBytes / (demands.length - index)), MIN_SHARE_BYTES);
    for (const range of ranges) {
      const maxReadBytes = Math.min(range.length - range.from, shareBytes, remainingBytes);
      if (Math.min(shareBytes, remainingBytes) === 0) break;
      allocatedRanges.push({ ...range, maxReadBytes });
      shareBytes -= maxReadBytes;
      remainingBytes -= maxReadBytes;
    }
  }
  return allocatedRanges;
}
