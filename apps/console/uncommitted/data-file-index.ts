import type { AddFile } from '../../../lib/delta/actions';
import { getPartitionDirectory } from '../../../lib/lake/schema';
import { readLineIds, readOrderTime } from '../../../lib/order/stored-line';

type TimeBounds = Partial<Record<'minValues' | 'maxValues', { readonly orderTime?: string }>>;

/** Other engines truncate the statistics to milliseconds. */
const PRECISION_MS = 1;

/** Finds the data files that may contain an order. Every copy of an order has the same partition and `orderTime`. */
export class DataFileIndex {
  private readonly filesByPartition: Map<string, AddFile[]>;

  constructor(files: Iterable<AddFile>) {
    this.filesByPartition = Map.groupBy(files, ({ partitionValues }) => getPartitionDirectory(partitionValues));
  }

  /** Returns every file that may contain the order of one of the stored `lines`. */
  findFiles(lines: readonly Buffer[]): AddFile[] {
    const timesByPartition = new Map<string, number[]>();
    for (const line of lines) {
      const { regionId, businessId } = readLineIds(line);
      const orderTime = readOrderTime(line);
      const directory = getPartitionDirectory({ regionId, businessId, orderMonth: orderTime.slice(0, 7) });
      timesByPartition.getOrInsertComputed(directory, () => []).push(Date.parse(orderTime));
    }
    return [...timesByPartition].flatMap(([directory, times]) =>
      (this.filesByPartition.get(directory) ?? []).filter((file) => mayContainAny(file, times)),
    );
  }
}

/** A missing bound and a leap second are both NaN, for which every comparison is false, so the file is included. */
function mayContainAny({ stats }: AddFile, times: readonly number[]): boolean {
  const { minValues, maxValues } = JSON.parse(stats ?? '{}') as TimeBounds;
  const minTime = Date.parse(minValues?.orderTime ?? '') - PRECISION_MS;
  const maxTime = Date.parse(maxValues?.orderTime ?? '') + PRECISION_MS;
  return !times.every((time) => time < minTime || time > maxTime);
}
