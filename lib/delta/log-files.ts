import type { FileStatus } from '../hdfs/file-status';

const COMMIT_NAME_PATTERN = /^\d{20}\.json$/;
/** Other engines can split a checkpoint into `{version}.checkpoint.{part}.{partCount}.parquet`. */
const CHECKPOINT_NAME_PATTERN = /^(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet$/;

export interface CheckpointFiles {
  readonly version: number;
  readonly parts: readonly FileStatus[];
}

const padVersion = (version: number): string => String(version).padStart(20, '0');

export const getLogDirectory = (tablePath: string): string => `${tablePath}/_delta_log`;

export const getCommitPath = (tablePath: string, version: number): string =>
  `${getLogDirectory(tablePath)}/${padVersion(version)}.json`;

export const getCheckpointPath = (tablePath: string, version: number): string =>
  `${getLogDirectory(tablePath)}/${padVersion(version)}.checkpoint.parquet`;

/** Returns NaN for an entry that has no version, such as `_last_checkpoint`. */
export const parseVersion = ({ pathSuffix }: FileStatus): number => parseInt(pathSuffix, 10);

export const isCommit = ({ pathSuffix }: FileStatus): boolean => COMMIT_NAME_PATTERN.test(pathSuffix);

/** Returns the checkpoints in a listing of the log directory, newest first. One that lacks a part is omitted. */
export function findCheckpoints(entries: readonly FileStatus[]): CheckpointFiles[] {
  const checkpoints = new Map<string, { version: number; partCount: number; parts: FileStatus[] }>();
  for (const entry of entries) {
    const [, version, partCount = '1'] = CHECKPOINT_NAME_PATTERN.exec(entry.pathSuffix) ?? [];
    if (version === undefined) continue;
    const emptyCheckpoint = { version: Number(version), partCount: Number(partCount), parts: [] };
    checkpoints.getOrInsert(`${version}/${partCount}`, emptyCheckpoint).parts.push(entry);
  }
  return [...checkpoints.values()]
    .filter(({ parts, partCount }) => parts.length === partCount)
    .sort((a, b) => b.version - a.version);
}
