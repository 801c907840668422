import { coalesceCalls } from '../support/async';
import { formatBytes } from '../support/format';
import { MIB } from '../support/units';
import { readAttribute } from './jmx';
import { HdfsError } from './errors';

/** A DataNode allocates a block only if it has the block size plus `additional-available-space` (1 GiB) free. */
export const MIN_FREE_BYTES = (128 + 1024) * MIB;
/** Each concurrent write reserves another block, so writes can fail well above `MIN_FREE_BYTES`. */
export const LOW_DISK_BYTES = 5 * 1024 * MIB;
const CACHE_TTL_MS = 5000;

/** Returns the free bytes of each live DataNode. */
export async function readFreeBytes(nameNodeUrl: string): Promise<number[]> {
  const nodes = JSON.parse(await readAttribute(nameNodeUrl, 'NameNodeInfo', 'LiveNodes')) as object;
  return Object.values(nodes).map(({ remaining }: { remaining: number }) => remaining);
}

export const describeFullDisk = (freeBytes: number): string =>
  `HDFS is out of disk space: a DataNode has ${formatBytes(freeBytes)} free, and needs more than ${formatBytes(MIN_FREE_BYTES)} to create a file`;

/**
 * Checks free space before a create. On a full HDFS, a create leaves an empty file and fails with a misleading
 * replication error.
 */
export class CapacityGuard {
  private nextCheckTime = 0;

  private readonly checkCapacity = coalesceCalls(async (): Promise<void> => {
    const freeBytes = await readFreeBytes(await this.findNameNode());
    // Without a live DataNode, the create itself fails with that cause.
    if (freeBytes.length === 0) return;
    const maxFreeBytes = Math.max(...freeBytes);
    if (maxFreeBytes <= MIN_FREE_BYTES) throw new HdfsError(describeFullDisk(maxFreeBytes));
    if (maxFreeBytes > LOW_DISK_BYTES) this.nextCheckTime = Date.now() + CACHE_TTL_MS;
  });

  constructor(private readonly findNameNode: () => Promise<string>) {}

  /** @throws HdfsError if no DataNode has enough free space for a new file. */
  async assertCapacity(): Promise<void> {
    if (Date.now() >= this.nextCheckTime) await this.checkCapacity();
  }
}
