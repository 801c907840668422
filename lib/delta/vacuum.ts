import type { HdfsClient } from '../hdfs/client';
import { findCheckpoints, getLogDirectory, parseVersion } from './log-files';
import type { Snapshot } from './snapshot';
import { resolveDataFilePath, type TableDefinition } from './table-definition';

export interface VacuumOptions {
  readonly hdfs: HdfsClient;
  readonly definition: TableDefinition;
  /** Only files that expired before this time are deleted. A reader of a recent version may still need the others. */
  readonly cutoffTime: number;
}

/** Deletes the data files removed before `cutoffTime`, and their tombstones, so that the next checkpoint omits them. */
export async function deleteRemovedFiles(
  table: Snapshot,
  { hdfs, definition, cutoffTime }: VacuumOptions,
): Promise<void> {
  for (const { path, deletionTimestamp } of table.tombstones.values()) {
    if ((deletionTimestamp ?? 0) >= cutoffTime) continue;
    await hdfs.remove(resolveDataFilePath(definition.path, path));
    table.tombstones.delete(path);
  }
}

/** Deletes old temporary files, and the log files that precede the newest checkpoint older than `cutoffTime`. */
export async function deleteExpiredLogFiles({ hdfs, definition, cutoffTime }: VacuumOptions): Promise<void> {
  const logDirectory = getLogDirectory(definition.path);
  const entries = await hdfs.listDirectory(logDirectory);
  const expiredEntries = entries.filter(({ modificationTime }) => modificationTime < cutoffTime);
  const [retainedCheckpoint] = findCheckpoints(expiredEntries);
  for (const entry of expiredEntries) {
    const isSuperseded = retainedCheckpoint !== undefined && parseVersion(entry) < retainedCheckpoint.version;
    if (isSuperseded || entry.pathSuffix.endsWith('.tmp')) await hdfs.remove(`${logDirectory}/${entry.pathSuffix}`);
  }
}

/** Lists the `path` of every data file that the table contains or has a tombstone for. */
export async function listReferencedPaths({ files, tombstones, inactiveFiles }: Snapshot): Promise<string[]> {
  return [...files.keys(), ...tombstones.keys(), ...((await inactiveFiles?.listPaths()) ?? [])];
}

/**
 * Deletes the data files that were written but never committed. This is slow, because it lists the entire table.
 * @param actionPaths The result of `listReferencedPaths` at a time after `cutoffTime` when no commit was in progress.
 */
export async function deleteOrphanFiles(
  actionPaths: readonly string[],
  { hdfs, definition, cutoffTime }: VacuumOptions,
): Promise<void> {
  const referencedPaths = new Set(actionPaths.map((path) => resolveDataFilePath(definition.path, path)));
  const partitionPrefix = `${definition.path}/${definition.partitionColumns[0]}=`;
  for await (const { path, modificationTime } of hdfs.listFilesRecursively(definition.path)) {
    const isDataFile = path.startsWith(partitionPrefix) && path.endsWith('.parquet');
    if (isDataFile && modificationTime < cutoffTime && !referencedPaths.has(path)) await hdfs.remove(path);
  }
}
