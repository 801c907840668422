import { type Action, type AddFile, createRemoveAction } from '../../../lib/delta/actions';
import { isOutOfMemory } from '../../../lib/db/duckdb';
import { findCheckpoints, getLogDirectory } from '../../../lib/delta/log-files';
import { ORDERS_TABLE } from '../../../lib/lake/schema';
import { toError } from '../../../lib/support/errors';
import { DAY_MS } from '../../../lib/support/units';
import {
  deleteExpiredLogFiles,
  deleteOrphanFiles,
  deleteRemovedFiles,
  listReferencedPaths,
} from '../../../lib/delta/vacuum';
import { batchGroups, planCompaction } from './compaction';
import type { TableRepair } from './table-repair';
import type { TableWriter } from '../../../lib/delta/table-writer';
import type { DataFileFactory } from '../parquet/data-file-factory';

/** Compaction blocks new commits, so one run starts no further merge after this long. */
const COMPACTION_TIME_LIMIT_MS = 5000;
const COMMITS_PER_CHECKPOINT = 20;

/** Compacts, checkpoints and vacuums the table. It runs only after commits, so an idle table is never modified. */
export class TableMaintenance {
  private checkpointVersion = 0;
  private orphansDeletedAt = 0;
  /** Set by a checkpoint, and cleared when it has succeeded. */
  private pendingVacuum: (() => Promise<void>) | undefined;
  /** The paths of files whose merge ran out of memory. Their `size` in the log understates their memory use. */
  private readonly unmergeablePaths = new Set<string>();

  constructor(
    private readonly writer: TableWriter,
    private readonly repair: TableRepair,
    private readonly fileFactory: DataFileFactory,
    private readonly retentionMs: number,
  ) {}

  /** Must not run concurrently with a commit. */
  async run(): Promise<void> {
    await this.compactFiles().finally(() => this.checkpointIfDue());
  }

  /** Deletes the files that had expired at the last checkpoint. It may run concurrently with commits. */
  async vacuumIfDue(): Promise<void> {
    const vacuum = this.pendingVacuum;
    await vacuum?.();
    if (this.pendingVacuum === vacuum) this.pendingVacuum = undefined;
  }

  private async compactFiles(): Promise<void> {
    const readSnapshot = await this.repair.openTable();
    const startedAt = Date.now();
    const actions: Action[] = [];
    let firstError: Error | undefined;
    const candidates = readSnapshot.table.files.values().filter(({ path }) => !this.unmergeablePaths.has(path));
    const batches = batchGroups(planCompaction(candidates, startedAt));
    for (const groups of batches) {
      if (Date.now() - startedAt > COMPACTION_TIME_LIMIT_MS) break;
      const files = groups.flat();
      try {
        actions.push(...(await this.mergeFiles(files)));
      } catch (error) {
        // The groups are retried separately, so that one unreadable file can't block the others.
        if (groups.length > 1) batches.push(...groups.map((group) => [group]));
        else if (isOutOfMemory(error)) for (const { path } of files) this.unmergeablePaths.add(path);
        else firstError ??= toError(error);
      }
    }
    if (actions.length > 0) await this.writer.commit(readSnapshot, 'OPTIMIZE', actions);

    const { files } = readSnapshot.table;
    this.fileFactory.fileCache.evictUnless((path) => (files.get(path)?.modificationTime ?? 0) > startedAt - DAY_MS);
    if (firstError) throw firstError;
  }

  private async mergeFiles(files: readonly AddFile[]): Promise<Action[]> {
    const mergedFiles = await this.fileFactory.mergeFiles(files);
    return [
      ...mergedFiles.map((add) => ({ add })),
      ...files.map((file) => createRemoveAction(file, false, Date.now())),
    ];
  }

  private async checkpointIfDue(): Promise<void> {
    const { hdfs } = this.fileFactory;
    // The cutoff must precede the refresh: an older file that the refreshed snapshot lacks will never be committed.
    const vacuumOptions = { hdfs, definition: ORDERS_TABLE, cutoffTime: Date.now() - this.retentionMs };
    const { table } = await this.repair.openTable();
    // A version below `checkpointVersion` means that the table was recreated.
    const commitCount = table.version - this.checkpointVersion;
    if (commitCount >= 0 && commitCount < COMMITS_PER_CHECKPOINT) return;
    const [newestCheckpoint] = findCheckpoints(await hdfs.listDirectory(getLogDirectory(ORDERS_TABLE.path)));
    this.checkpointVersion = newestCheckpoint?.version ?? 0;
    if (table.version < this.checkpointVersion + COMMITS_PER_CHECKPOINT) return;

    await this.writer.writeCheckpoint(table);
    const isOrphanScanDue = Date.now() - this.orphansDeletedAt >= Math.min(DAY_MS, 24 * this.retentionMs);
    const referencedPaths = isOrphanScanDue ? await listReferencedPaths(table) : undefined;
    this.pendingVacuum = async () => {
      await deleteRemovedFiles(table, vacuumOptions);
      await deleteExpiredLogFiles(vacuumOptions);
      if (!referencedPaths) return;
      await deleteOrphanFiles(referencedPaths, vacuumOptions);
      this.orphansDeletedAt = Date.now();
    };
  }
}
