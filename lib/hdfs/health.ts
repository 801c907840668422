import type { HdfsStatus } from '../api/status';
import { MIB } from '../support/units';
import { readFreeBytes } from './capacity';
import type { HdfsClient } from './client';
import { readAttribute, readBean } from './jmx';
import { computeObjectCapacity } from './name-node-heap';
import { HdfsError } from './errors';

interface NamesystemState {
  readonly FSState: string;
  readonly NumLiveDataNodes: number;
  readonly NumStaleDataNodes: number;
  readonly CapacityRemaining: number;
  readonly CapacityTotal: number;
  readonly UnderReplicatedBlocks: number;
  /** It includes the directories. */
  readonly FilesTotal: number;
  readonly BlocksTotal: number;
}

const readNamesystemState = (nameNodeUrl: string): Promise<NamesystemState> =>
  readBean(nameNodeUrl, 'FSNamesystemState');

const countResponsiveDataNodes = (state: NamesystemState): number => state.NumLiveDataNodes - state.NumStaleDataNodes;

/** @throws HdfsError with the cause, if HDFS has no live DataNode or is in safe mode. */
export async function checkHealth(hdfs: HdfsClient): Promise<HdfsStatus> {
  const nameNode = await hdfs.findActiveNameNode();
  const state = await readNamesystemState(nameNode);
  if (countResponsiveDataNodes(state) <= 0) throw new HdfsError('HDFS has no live DataNode');
  if (state.FSState !== 'Operational') {
    throw new HdfsError(describeSafeMode(await readAttribute(nameNode, 'NameNodeInfo', 'Safemode')));
  }
  const maxHeapBytes = Number(await readAttribute(nameNode, 'JvmMetrics', 'MemHeapMaxM')) * MIB;
  return {
    activeNameNode: new URL(nameNode).host,
    freeBytes: state.CapacityRemaining,
    totalBytes: state.CapacityTotal,
    minDataNodeFreeBytes: Math.min(state.CapacityRemaining, ...(await readFreeBytes(nameNode))),
    blocksShortOfCopies: state.UnderReplicatedBlocks,
    missingBlocks: Number(await readAttribute(nameNode, 'FSNamesystem', 'MissingBlocks')),
    nameNodeObjects: { count: state.FilesTotal + state.BlocksTotal, capacity: computeObjectCapacity(maxHeapBytes) },
  };
}

/** @throws HdfsError if a block has no live replica, or that is not known yet. */
export async function assertAllBlocksPresent(hdfs: HdfsClient): Promise<void> {
  const nameNode = await hdfs.findActiveNameNode();
  if (countResponsiveDataNodes(await readNamesystemState(nameNode)) <= 0) {
    throw new HdfsError('HDFS has no live DataNode');
  }
  const missingCount =
    countUnreportedBlocks(await readAttribute(nameNode, 'NameNodeInfo', 'Safemode')) ||
    Number(await readAttribute(nameNode, 'FSNamesystem', 'MissingBlocks'));
  if (missingCount > 0) throw new HdfsError(describeMissingBlocks(missingCount));
}

export const countLiveDataNodes = async (hdfs: HdfsClient): Promise<number> =>
  countResponsiveDataNodes(await readNamesystemState(await hdfs.findActiveNameNode()));

/** Returns the block pool id, which changes whenever a NameNode is formatted. */
export const getFileSystemId = async (hdfs: HdfsClient): Promise<string> =>
  readAttribute(await hdfs.findActiveNameNode(), 'NameNodeInfo', 'BlockPoolId');

export const describeMissingBlocks = (blockCount: number): string =>
  `HDFS lacks data: no live DataNode has ${blockCount} of its blocks. If every DataNode is running, see "A DataNode's directory is lost" in docs/operations.md`;

/** @param status The NameNode's `Safemode` attribute. */
function describeSafeMode(status: string): string {
  if (status.includes('Resources are low')) return "HDFS is in safe mode, because the NameNode's disk is full";
  const unreportedCount = countUnreportedBlocks(status);
  return unreportedCount > 0
    ? `HDFS is in safe mode. ${describeMissingBlocks(unreportedCount)}`
    : 'HDFS is in safe mode';
}

/** Counts the blocks that must be reported before safe mode ends. `MissingBlocks` is 0 during safe mode. */
function countUnreportedBlocks(safeModeStatus: string): number {
  const [, reportedCount = 0, totalCount = 0] =
    /reported blocks (\d+) needs additional.* total blocks (\d+)/.exec(safeModeStatus) ?? [];
  return Number(totalCount) - Number(reportedCount);
}
