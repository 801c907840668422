import pLimit from 'p-limit';
import type { HdfsContext } from './context';
import { ReplicaReader } from './data-node/replica-reader';
import { HdfsError, isException } from './errors';
import type { DataNode, LocatedBlock } from './protocol/blocks';

const MAX_CONCURRENT_READS = 16;
/** A replica is briefly unreadable while a writer reopens or finalizes it, and its locations can be outdated. */
const MAX_ATTEMPTS = 3;

/** Reads byte ranges of files, with checksums, from the first replica that has them. */
export class FileReader {
  private readonly replicaReader = new ReplicaReader();
  private readonly readLimiter = pLimit(MAX_CONCURRENT_READS);

  constructor(private readonly context: HdfsContext) {}

  /** Returns exactly `length` bytes. In an open file, they may extend beyond the NameNode's length. */
  read(path: string, offset: number, length: number): Promise<Buffer> {
    return this.readLimiter(async () => {
      const target = Buffer.allocUnsafe(length);
      for (let attempt = 1; ; attempt++) {
        const ranges = await this.locateRanges(path, offset, target);
        try {
          for (const range of ranges) await this.readBlockRange(path, range);
          return target;
        } catch (error) {
          if (attempt === MAX_ATTEMPTS || !isException(error, 'IOException', 'ChecksumException')) throw error;
        }
      }
    });
  }

  private async locateRanges(path: string, offset: number, target: Buffer): Promise<BlockRange[]> {
    const { length } = target;
    const { locations } = await this.context.nameNodes.call('getBlockLocations', { path, offset, length });
    const openBlock = locations.isLastBlockComplete ? null : locations.lastBlock;
    const blocks = locations.blocks.filter(({ block }) => block.blockId !== openBlock?.block.blockId);
    if (openBlock) blocks.push(openBlock);

    const ranges: BlockRange[] = [];
    let position = offset;
    for (const located of blocks) {
      const end = Math.min(offset + length, located === openBlock ? Infinity : located.offset + located.block.numBytes);
      if (position < located.offset || position >= end) continue;
      const offsetInBlock = position - located.offset;
      ranges.push({ located, offsetInBlock, target: target.subarray(position - offset, end - offset) });
      position = end;
    }
    if (position < offset + length) {
      throw new HdfsError(
        `Short read of ${path} at offset ${offset}: expected ${length} bytes, got ${position - offset}`,
      );
    }
    return ranges;
  }

  private async readBlockRange(path: string, { located, offsetInBlock, target }: BlockRange): Promise<void> {
    const { nameNodes, dataNodeHealth } = this.context;
    const getRank = (node: DataNode): number => Number(dataNodeHealth.isExcluded(node));
    let lastError = new HdfsError(`HDFS has no live replica of block ${located.block.blockId} of ${path}`);
    for (const node of located.locs.toSorted((a, b) => getRank(a) - getRank(b))) {
      try {
        return await this.replicaReader.read(node, located, offsetInBlock, target);
      } catch (error) {
        if (!(error instanceof HdfsError)) throw error;
        lastError = error;
        if (error.exception === undefined) void dataNodeHealth.probe(node, located);
        if (isException(error, 'ChecksumException')) {
          await nameNodes.call('reportBadBlocks', { blocks: [selectReplica(located, node)] });
        }
      }
    }
    throw lastError;
  }
}

interface BlockRange {
  readonly located: LocatedBlock;
  readonly offsetInBlock: number;
  readonly target: Buffer;
}

function selectReplica(located: LocatedBlock, node: DataNode): LocatedBlock {
  const isSelected = (_: unknown, index: number): boolean => located.locs[index] === node;
  const { storageTypes, storageIds } = located;
  return {
    ...located,
    locs: [node],
    storageTypes: storageTypes.filter(isSelected),
    storageIds: storageIds.filter(isSelected),
  };
}
