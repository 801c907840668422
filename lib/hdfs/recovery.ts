import { sleep } from '../support/async';
import type { HdfsContext } from './context';
import { HdfsError } from './errors';
import { type FileStatus, getInodePath, toFileStatus } from './file-status';
import { generateClientName } from './file-writer';
import type { AclEntry } from './name-node/methods';
import { NameNodeClient } from './name-node/name-nodes';
import type { LocatedBlock } from './protocol/blocks';

const CLOSE_TIMEOUT_MS = 20_000;
const CLOSE_POLL_INTERVAL_MS = 100;
/** Longer than a DataNode's heartbeat interval. */
const HEARTBEAT_WAIT_MS = 1500;
const TRUNCATION_USER_PREFIX = 'olh-truncate-';
/** The enum values of an entry that lets a named user read and write. */
const USER_WRITE_ACCESS = { type: 0, scope: 0, permissions: 6 };

/** Fences the file's writer, if it has one, and returns the status of the closed file. */
export async function recoverLease(context: HdfsContext, fileId: number): Promise<FileStatus> {
  const { nameNodes, recoveredFileIds } = context;
  const path = getInodePath(fileId);
  const { locations } = await nameNodes.call('getBlockLocations', { path, offset: 0, length: 0 });
  if (locations.isOpen) {
    if (locations.lastBlock && !locations.isLastBlockComplete) await waitForLiveReplica(context, locations.lastBlock);
    recoveredFileIds.add(fileId);
    await nameNodes.call('recoverLease', { path, clientName: generateClientName() });
    await waitUntilClosed(nameNodes, path);
  }
  return getExistingStatus(nameNodes, path);
}

/**
 * Truncates a closed file, if it still has the status `expected`. Every writer must know that the file needs
 * truncating before it appends.
 *
 * No lease protects a truncation, so a delayed one could remove a successor's lines. It is therefore sent as a one-time
 * user, whose write permission the successor revokes before its own truncation.
 */
export async function truncateFile(context: HdfsContext, expected: FileStatus, newLength: number): Promise<void> {
  const { nameNodes, recoveredFileIds } = context;
  const path = getInodePath(expected.fileId);
  const clientName = generateClientName();
  const grant: AclEntry = { ...USER_WRITE_ACCESS, name: TRUNCATION_USER_PREFIX + clientName };
  await nameNodes.call('modifyAclEntries', { path, entries: [grant] });
  const { acl } = await nameNodes.call('getAclStatus', { path });
  const otherGrants = acl.entries.filter(({ name }) => name.startsWith(TRUNCATION_USER_PREFIX) && name !== grant.name);
  if (otherGrants.length > 0) await nameNodes.call('removeAclEntries', { path, entries: otherGrants });

  const { length, modificationTime } = await getExistingStatus(nameNodes, path);
  const isUnchanged = length === expected.length && modificationTime === expected.modificationTime;
  if (isUnchanged) {
    recoveredFileIds.add(expected.fileId);
    using oneTimeClient = new NameNodeClient(nameNodes.urls, grant.name);
    await oneTimeClient.call('truncate', { path, newLength, clientName });
  }
  await nameNodes.call('removeAclEntries', { path, entries: [grant] });
  if (!isUnchanged) throw new HdfsError(`${path} was modified by another writer before it could be truncated`);
  await waitUntilClosed(nameNodes, path);
}

/**
 * The NameNode assigns a block's recovery to the DataNode with the latest heartbeat, and reassigns it only after 30 s.
 * A recovery must therefore not start until that DataNode is a live one.
 */
async function waitForLiveReplica({ dataNodeHealth }: HdfsContext, located: LocatedBlock): Promise<void> {
  const { block, locs } = located;
  // The NameNode removes an empty block without replicas by itself.
  if (locs.length === 0 && block.numBytes === 0) return;
  const isResponding = await Promise.all(locs.map((node) => dataNodeHealth.probe(node, located)));
  if (!isResponding.includes(true)) throw new HdfsError(`HDFS has no live replica of block ${block.blockId}`);
  if (isResponding.includes(false)) await sleep(HEARTBEAT_WAIT_MS);
}

/** A DataNode recovers the last block after its next heartbeat, and the NameNode then closes the file. */
async function waitUntilClosed(nameNodes: NameNodeClient, path: string): Promise<void> {
  const deadline = Date.now() + CLOSE_TIMEOUT_MS;
  while (!(await nameNodes.call('isFileClosed', { path })).result) {
    if (Date.now() > deadline) throw new HdfsError(`HDFS has not closed ${path} within ${CLOSE_TIMEOUT_MS} ms`);
    await sleep(CLOSE_POLL_INTERVAL_MS);
  }
}

async function getExistingStatus(nameNodes: NameNodeClient, path: string): Promise<FileStatus> {
  const { info } = await nameNodes.call('getFileInfo', { path });
  if (!info) throw new HdfsError(`${path} was deleted`, 'FileNotFoundException');
  return toFileStatus(info);
}
