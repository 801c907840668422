import type { Snapshot } from '../../../lib/delta/snapshot';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { getPartitionDirectory } from '../../../lib/lake/schema';
import { isDayFile, ORDERS_ROOT, parseDayFileIds } from '../../../lib/order/paths';
import { forEachConcurrently } from '../../../lib/support/async';
import { sumBy } from '../../../lib/support/collections';
import { MIB } from '../../../lib/support/units';
import { getSourcePartitionDirectory, listIngestedSources, type SourceFile } from '../ingest/source-offsets';

export const MAX_CONCURRENT_NAME_NODE_CALLS = 8;
const MAX_GROUP_FILES = 1000;
const MAX_GROUP_BYTES = 64 * MIB;

export interface AuditScope {
  readonly regionId: string | undefined;
  readonly businessId: string | undefined;
}

export interface AuditedFile extends SourceFile {
  /** Undefined if the file is no longer at `path`. */
  readonly modificationTime?: number;
}

export interface AuditedPartition {
  readonly directory: string;
  readonly dayFiles: AuditedFile[];
  dataFileBytes: number;
}

/** Lists only the directories in `scope`, and those of several states concurrently. */
export async function listDayFilesInScope(hdfs: HdfsClient, scope: AuditScope): Promise<AuditedFile[]> {
  let directories = [ORDERS_ROOT];
  for (const requiredName of [scope.regionId, scope.businessId, undefined]) {
    const subdirectories: string[] = [];
    await forEachConcurrently(directories, MAX_CONCURRENT_NAME_NODE_CALLS, async (directory) => {
      for (const { type, pathSuffix: name } of await hdfs.listDirectory(directory)) {
        if (type === 'DIRECTORY' && name === (requiredName ?? name)) subdirectories.push(`${directory}/${name}`);
      }
    });
    directories = subdirectories;
  }

  const dayFiles: AuditedFile[] = [];
  await forEachConcurrently(directories, MAX_CONCURRENT_NAME_NODE_CALLS, async (stateDirectory) => {
    for await (const { path, fileId, length, modificationTime } of hdfs.listFilesRecursively(stateDirectory)) {
      if (isDayFile(path)) dayFiles.push({ path, fileId, length, modificationTime });
    }
  });
  return dayFiles;
}

/** Lists each partition in `scope` that has a data file, one of `existingFiles`, or a day file that was moved. */
export function listPartitions(
  table: Snapshot,
  existingFiles: readonly AuditedFile[],
  scope: AuditScope,
): AuditedPartition[] {
  const isInScope = ({ regionId, businessId }: { regionId?: string | null; businessId?: string | null }): boolean =>
    regionId === (scope.regionId ?? regionId) && businessId === (scope.businessId ?? businessId);
  const partitions = new Map<string, AuditedPartition>();
  const getPartition = (directory: string): AuditedPartition =>
    partitions.getOrInsertComputed(directory, () => ({ directory, dayFiles: [], dataFileBytes: 0 }));

  const ingestedFiles = listIngestedSources(table).filter(({ path }) => isInScope(parseDayFileIds(path)));
  const filesById = new Map([...ingestedFiles, ...existingFiles].map((file) => [file.fileId, file]));
  for (const file of filesById.values()) getPartition(getSourcePartitionDirectory(file)).dayFiles.push(file);
  for (const { partitionValues, size } of table.files.values()) {
    if (isInScope(partitionValues)) getPartition(getPartitionDirectory(partitionValues)).dataFileBytes += size;
  }
  return [...partitions.values()];
}

/** Groups small partitions, because opening DuckDB and planning its queries costs more than comparing one of them. */
export function* groupPartitions(partitions: readonly AuditedPartition[]): Generator<AuditedPartition[]> {
  let group: AuditedPartition[] = [];
  let fileCount = 0;
  let byteCount = 0;
  for (const partition of partitions) {
    group.push(partition);
    fileCount += Math.max(partition.dayFiles.length, 1);
    byteCount += partition.dataFileBytes + sumBy(partition.dayFiles, ({ length }) => length);
    if (fileCount < MAX_GROUP_FILES && byteCount < MAX_GROUP_BYTES) continue;
    yield group;
    group = [];
    fileCount = 0;
    byteCount = 0;
  }
  if (group.length > 0) yield group;
}
