import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { isOutOfMemory } from '../db/duckdb';
import type { HdfsClient } from '../hdfs/client';
import type { FileStatus } from '../hdfs/file-status';
import { HdfsError } from '../hdfs/errors';
import { coalesceCalls } from '../support/async';
import { getErrorMessage, toError } from '../support/errors';
import { createScratchDirectory } from '../support/scratch';
import { type Action, PROTOCOL } from './actions';
import { type ActionKind, readCheckpoint } from './checkpoint';
import {
  type CheckpointFiles,
  findCheckpoints,
  getCommitPath,
  getLogDirectory,
  isCommit,
  parseVersion,
} from './log-files';
import { InactiveFiles } from './inactive-files';
import { Snapshot } from './snapshot';
import type { TableDefinition } from './table-definition';

export interface Commit {
  /** The HDFS id of the commit's file. */
  readonly fileId: number;
  readonly actions: readonly Action[];
}

export interface CorruptCheckpoint extends CheckpointFiles {
  readonly cause: string;
}

export interface DeltaLogOptions {
  readonly hdfs: HdfsClient;
  readonly definition: TableDefinition;
  /** The local directory to which checkpoints are downloaded. */
  readonly tempDirectory: string;
  /** The kinds of action to retain. Without `remove`, removals still apply, but the snapshot has no tombstones. */
  readonly actionKinds: readonly ActionKind[];
  /** If set, only the partitions that changed within this period are loaded: see `InactiveFiles`. */
  readonly activePeriodMs?: number;
}

/** Reads a table's transaction log incrementally into a `Snapshot`. */
export class DeltaLog {
  /** The checkpoints that the last load skipped because their contents were invalid. */
  corruptCheckpoints: readonly CorruptCheckpoint[] = [];
  private snapshot = new Snapshot();
  /** The `fileId` of the last commit read. If that file no longer exists, it has expired or the table was recreated. */
  private lastCommitFileId: number | undefined;

  /** Returns the latest snapshot. Later calls mutate the same object, so copy any value that must stay constant. */
  readonly refresh = coalesceCalls(async (): Promise<Snapshot> => {
    if (await this.needsReload()) await this.reload();
    await this.applyNewCommits(this.snapshot);

    const { minReaderVersion } = this.snapshot.protocol ?? PROTOCOL;
    if (minReaderVersion > PROTOCOL.minReaderVersion) {
      throw new Error(
        `Another engine has set minReaderVersion of ${this.options.definition.path} to ${minReaderVersion}; ` +
          `expected at most ${PROTOCOL.minReaderVersion}`,
      );
    }
    return this.snapshot;
  });

  constructor(private readonly options: DeltaLogOptions) {}

  /** Returns undefined if the log has no commit with this `version`. */
  async readCommit(version: number): Promise<Commit | undefined> {
    const { hdfs, definition } = this.options;
    const path = getCommitPath(definition.path, version);
    const status = await hdfs.getFileStatus(path);
    if (!status) return undefined;
    // A commit is written atomically, so its last line is complete even without a newline.
    const lines = (await text(hdfs.read(path, 0, status.length))).split('\n').filter((line) => line.trim() !== '');
    try {
      if (lines.length === 0) throw new Error('it is empty');
      return { fileId: status.fileId, actions: lines.map((line) => JSON.parse(line) as Action) };
    } catch (error) {
      const message = `${path} is corrupt (${getErrorMessage(error)}). Restore it, or ${definition.recreateAdvice}`;
      throw new Error(message, { cause: error });
    }
  }

  /** Applies `activePeriodMs` to `snapshot`, given the parts of the checkpoint of `version`. */
  async retainActiveFiles(snapshot: Snapshot, version: number, checkpointParts: readonly Buffer[]): Promise<void> {
    const { definition, tempDirectory, activePeriodMs } = this.options;
    if (activePeriodMs === undefined) return;
    const options = { partitionColumns: definition.partitionColumns, activePeriodMs, tempDirectory };
    const splitFiles = await InactiveFiles.splitCheckpoint(checkpointParts, options);
    if (snapshot.version === version) snapshot.replaceFiles(splitFiles);
  }

  private async needsReload(): Promise<boolean> {
    const { hdfs, definition } = this.options;
    const { version } = this.snapshot;
    if (version < 0) return true;
    const status = await hdfs.getFileStatus(getCommitPath(definition.path, version));
    return status?.fileId !== this.lastCommitFileId;
  }

  /** Replaces the snapshot with the newest readable checkpoint, or with an empty snapshot if there is none. */
  private async reload(): Promise<void> {
    const { hdfs, definition } = this.options;
    const entries = await hdfs.listDirectory(getLogDirectory(definition.path));
    const corruptCheckpoints: CorruptCheckpoint[] = [];
    let snapshot = new Snapshot();
    let newestSkippedVersion: number | undefined;
    let environmentError: Error | undefined;
    for (const checkpoint of findCheckpoints(entries)) {
      try {
        snapshot = await this.loadCheckpoint(checkpoint);
        break;
      } catch (error) {
        newestSkippedVersion ??= checkpoint.version;
        if (isEnvironmentError(error)) environmentError ??= toError(error);
        else corruptCheckpoints.push({ ...checkpoint, cause: getErrorMessage(error) });
      }
    }

    const commits = entries.filter(isCommit);
    const missingVersion = findMissingVersion(commits, snapshot.version, newestSkippedVersion);
    if (missingVersion !== undefined) {
      if (environmentError) throw environmentError;
      const checkpointErrors = corruptCheckpoints.map(
        ({ version, cause }) => `The checkpoint of version ${version} is unreadable (${cause}). `,
      );
      const missingPath = getCommitPath(definition.path, missingVersion);
      throw new Error(
        `${checkpointErrors.join('')}${missingPath} is missing. Restore it, or ${definition.recreateAdvice}`,
      );
    }
    this.snapshot = snapshot;
    this.corruptCheckpoints = corruptCheckpoints;
    this.lastCommitFileId = commits.find((commit) => parseVersion(commit) === snapshot.version)?.fileId;
  }

  private async loadCheckpoint({ version, parts }: CheckpointFiles): Promise<Snapshot> {
    const { hdfs, definition, tempDirectory, actionKinds, activePeriodMs } = this.options;
    const parsedKinds = actionKinds.filter((kind) => kind !== 'add' || activePeriodMs === undefined);
    const snapshot = new Snapshot();
    snapshot.version = version;
    await using downloadDirectory = await createScratchDirectory(tempDirectory);
    const partContents: Buffer[] = [];
    for (const { pathSuffix, length } of parts) {
      const localPath = join(downloadDirectory.path, pathSuffix);
      const bytes = await buffer(hdfs.read(`${getLogDirectory(definition.path)}/${pathSuffix}`, 0, length));
      partContents.push(bytes);
      await writeFile(localPath, bytes);
      await readCheckpoint(localPath, parsedKinds, (action) => snapshot.apply(action));
    }
    if (!snapshot.protocol) throw new Error('it has no protocol action');
    await this.retainActiveFiles(snapshot, version, partContents);
    return snapshot;
  }

  private async applyNewCommits(snapshot: Snapshot): Promise<void> {
    const { actionKinds } = this.options;
    let commit = await this.readCommit(snapshot.version + 1);
    while (commit) {
      await snapshot.loadPartitions(
        commit.actions.flatMap(({ add }) => (add ? [add.partitionValues] : [])),
        commit.actions.flatMap(({ remove }) => remove?.path ?? []),
      );
      for (const action of commit.actions) {
        if (action.remove || actionKinds.some((kind) => kind in action)) snapshot.apply(action);
      }
      if (!actionKinds.includes('remove')) snapshot.tombstones.clear();
      snapshot.version++;
      this.lastCommitFileId = commit.fileId;
      commit = await this.readCommit(snapshot.version + 1);
    }
  }
}

/**
 * Returns the first version after `loadedVersion` that has no commit, although a later commit or `checkpointVersion`
 * shows that it existed. If the gap were treated as the end of the log, a writer would fill it with a commit that is
 * inconsistent with the later ones.
 */
function findMissingVersion(
  commits: readonly FileStatus[],
  loadedVersion: number,
  checkpointVersion = -1,
): number | undefined {
  const versions = commits.map(parseVersion);
  const existingVersions = new Set(versions);
  const newestVersion = Math.max(versions.at(-1) ?? -1, checkpointVersion);
  for (let version = loadedVersion + 1; version <= newestVersion; version++) {
    if (!existingVersions.has(version)) return version;
  }
  return undefined;
}

/** Whether `error` is unrelated to a checkpoint's contents, as with an unavailable DataNode or a full local disk. */
const isEnvironmentError = (error: unknown): boolean =>
  error instanceof HdfsError || isOutOfMemory(error) || typeof (error as NodeJS.ErrnoException).syscall === 'string';
