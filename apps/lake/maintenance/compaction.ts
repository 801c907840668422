import { type AddFile, getRowCount } from '../../../lib/delta/actions';
import { getPartitionDirectory, getTextBytes } from '../../../lib/lake/schema';
import { sumBy } from '../../../lib/support/collections';
import { DAY_MS, MIB } from '../../../lib/support/units';

/** The number of files in a size tier that triggers a merge, and the row count ratio between adjacent tiers. */
const FAN_IN = 8;
/** A file of this size is never merged, and no merge produces a file of much more than twice this size. */
const LARGE_BYTES = 16 * MIB;
const LARGE_ROW_COUNT = 500_000;
/** Repetitive text can compress by a factor of 1,000, and a reader needs memory for its uncompressed size. */
const LARGE_TEXT_BYTES = 32 * MIB;
/** A partition is idle once its newest file is older than this. */
const IDLE_THRESHOLD_MS = DAY_MS;

/** Limits the duration of one merge query, which opens every file. */
const MAX_FILES_PER_BATCH = 500;

const isLarge = (files: readonly AddFile[]): boolean =>
  sumBy(files, ({ size }) => size) >= LARGE_BYTES ||
  sumBy(files, getRowCount) >= LARGE_ROW_COUNT ||
  sumBy(files, getTextBytes) >= LARGE_TEXT_BYTES;

const getSizeTier = (file: AddFile): number =>
  Math.floor(Math.log2(Math.max(getRowCount(file), 1)) / Math.log2(FAN_IN));

/**
 * Returns the groups of files to merge. Compaction is size-tiered, so a row is rewritten only a few times even when
 * small commits continue indefinitely. In an idle partition, small files are merged regardless of their tier.
 */
export function planCompaction(files: Iterable<AddFile>, now: number): AddFile[][] {
  const filesByPartition = Map.groupBy(files, ({ partitionValues }) => getPartitionDirectory(partitionValues));
  return [...filesByPartition.values()].flatMap((partitionFiles) => {
    if (partitionFiles.length < 2) return [];
    const isIdle = partitionFiles.every(({ modificationTime }) => now - modificationTime > IDLE_THRESHOLD_MS);
    if (!isIdle && partitionFiles.length < FAN_IN) return [];
    const smallFiles = partitionFiles.filter((file) => !isLarge([file]));
    if (isIdle) return packFiles(smallFiles);
    const tiers = [...Map.groupBy(smallFiles, getSizeTier).values()];
    return tiers.filter((tier) => tier.length >= FAN_IN).flatMap(packFiles);
  });
}

/** Splits `files` into consecutive groups that each end once they are large, and omits groups of one file. */
function packFiles(files: readonly AddFile[]): AddFile[][] {
  const groups: AddFile[][] = [];
  for (const file of files) {
    const lastGroup = groups.at(-1);
    if (lastGroup && !isLarge(lastGroup)) lastGroup.push(file);
    else groups.push([file]);
  }
  return groups.filter((group) => group.length > 1);
}

/** Combines small groups of different partitions, which one query can merge at a fraction of the cost of one each. */
export function batchGroups(groups: readonly AddFile[][]): AddFile[][][] {
  const batches: AddFile[][][] = [];
  for (const group of groups) {
    const lastBatch = batches.at(-1);
    if (lastBatch && canCombine(lastBatch, group)) lastBatch.push(group);
    else batches.push([group]);
  }
  return batches;
}

function canCombine(batch: readonly AddFile[][], group: readonly AddFile[]): boolean {
  const files = [...batch.flat(), ...group];
  const partitions = new Set(files.map(({ partitionValues }) => getPartitionDirectory(partitionValues)));
  return partitions.size === batch.length + 1 && files.length <= MAX_FILES_PER_BATCH && !isLarge(files);
}
