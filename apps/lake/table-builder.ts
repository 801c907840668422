import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { LakeStatus, RebuildResult } from '../../lib/api/lake';
import { type Action, getRowCount } from '../../lib/delta/actions';
import { ALL_ACTION_KINDS } from '../../lib/delta/checkpoint';
import { DeltaLog } from '../../lib/delta/delta-log';
import { ORDERS_TABLE } from '../../lib/lake/schema';
import { sumBy } from '../../lib/support/collections';
import { DAY_MS } from '../../lib/support/units';
import type { Snapshot } from '../../lib/delta/snapshot';
import { PendingRanges } from './ingest/pending-ranges';
import { BUILDER_VERSION_APP_ID, createOffsetActions, createMarkerAction } from './ingest/source-offsets';
import { rebuildTable, type RebuildOptions } from './maintenance/rebuild';
import { createExpiryActions } from './ingest/offset-expiry';
import { TableRepair } from './maintenance/table-repair';
import { ConflictError, TableWriter } from '../../lib/delta/table-writer';
import { TableMaintenance } from './maintenance/maintenance';
import type { DataFileFactory } from './parquet/data-file-factory';
import { assertProgress } from './parquet/staging';

/** Pending lines take priority over maintenance, for at most this long. */
const MAX_MAINTENANCE_DELAY_MS = 30_000;
/** Longer than the day after which compaction merges an idle partition, because it sees only loaded partitions. */
const ACTIVE_PERIOD_MS = 3 * DAY_MS;

/** Adds each line of the day files to the table exactly once. */
export class TableBuilder {
  /** The mutex for every operation in this process that reads or changes the table. */
  private readonly runExclusive = pLimit(1);
  private readonly deltaLog: DeltaLog;
  private readonly writer: TableWriter;
  private readonly repair: TableRepair;
  private readonly maintenance: TableMaintenance;
  /** The last time that the builder was idle or finished maintenance. */
  private maintenanceDeferredSince = Date.now();
  /** Until this time, only the businesses that are due early are committed. */
  private nextCommitTime = 0;
  private pendingRanges: PendingRanges | undefined;

  constructor(
    private readonly fileFactory: DataFileFactory,
    private readonly commitIntervalMs: number,
    retentionMs: number,
    private readonly log: Logger,
  ) {
    const { hdfs, fileCache } = fileFactory;
    const tableOptions = { hdfs, definition: ORDERS_TABLE, tempDirectory: fileCache.tempDirectory };
    this.deltaLog = new DeltaLog({ ...tableOptions, actionKinds: ALL_ACTION_KINDS, activePeriodMs: ACTIVE_PERIOD_MS });
    this.writer = new TableWriter({
      ...tableOptions,
      deltaLog: this.deltaLog,
      retentionMs,
      engineInfo: 'orderLakeHouse',
      versionAppId: BUILDER_VERSION_APP_ID,
    });
    this.repair = new TableRepair({ hdfs, deltaLog: this.deltaLog, writer: this.writer, retentionMs, log });
    this.maintenance = new TableMaintenance(this.writer, this.repair, fileFactory, retentionMs);
  }

  /**
   * Commits one batch of new lines, if any are due. After a conflict, the next call retries the batch.
   * @returns Whether more lines are already due.
   */
  commitNextBatch(): Promise<boolean> {
    return this.runExclusive(() => this.appendBatch()).catch((error: unknown) => {
      if (error instanceof ConflictError) return false;
      throw error;
    });
  }

  rebuild(options: RebuildOptions): Promise<RebuildResult> {
    return this.runExclusive(async () => {
      const result = await rebuildTable(await this.repair.openTable(), this.fileFactory, this.writer, options);
      await this.maintenance.run();
      return result;
    });
  }

  /** Calls `read` with the latest snapshot, in which every partition is loaded. */
  readTable<T>(read: (table: Snapshot) => T): Promise<T> {
    return this.runExclusive(async () => {
      const table = await this.deltaLog.refresh();
      await table.loadAllPartitions();
      return read(table);
    });
  }

  /** Runs without the mutex, so that deleting many files delays no commit. */
  vacuumIfDue(): Promise<void> {
    return this.maintenance.vacuumIfDue();
  }

  getStatus(): Omit<LakeStatus, 'rejectedFiles'> {
    const { pendingRanges } = this;
    const table = pendingRanges?.table;
    const files = [...(table?.files.values() ?? [])];
    const lagMs = pendingRanges?.getLagMs(Date.now()) ?? process.uptime() * 1000;
    return {
      version: table?.version ?? -1,
      rows: sumBy(files, getRowCount) + (table?.inactiveFiles?.rowCount ?? 0),
      files: files.length + (table?.inactiveFiles?.fileCount ?? 0),
      behindSeconds: lagMs / 1000,
    };
  }

  private async appendBatch(): Promise<boolean> {
    const startedAt = Date.now();
    const readSnapshot = await this.repair.openTable();
    const { table } = readSnapshot;
    if (!this.pendingRanges?.isValidFor(table)) {
      this.pendingRanges = await PendingRanges.open(this.fileFactory.hdfs, table);
    }
    const { pendingRanges } = this;
    await pendingRanges.poll();
    const isEveryBusinessDue = startedAt >= this.nextCommitTime;
    const plan = pendingRanges.planBatch(this.fileFactory.batchLimit.maxBytes, isEveryBusinessDue);
    const batch = await this.fileFactory.convertRanges(plan.ranges, table);
    if (batch.truncatedFiles.length > 0) {
      await this.repair.requestReread(readSnapshot, batch.truncatedFiles, 'a day file was truncated');
      return true;
    }

    const actions: Action[] = [
      ...batch.files.map((add) => ({ add })),
      ...batch.ranges.flatMap(createOffsetActions),
      ...batch.markedPaths.map(createMarkerAction),
      ...pendingRanges.createKafkaActions(plan, batch),
    ];
    if (actions.length > 0) {
      const pendingPaths = new Set(pendingRanges.listFiles().map(({ path }) => path));
      await this.writer.commit(readSnapshot, 'STREAMING UPDATE', [
        ...createExpiryActions(table, pendingPaths, startedAt),
        ...actions,
        ...pendingRanges.createJournalActions(plan, batch),
      ]);
      if (isEveryBusinessDue) this.nextCommitTime = startedAt + this.commitIntervalMs;
    }
    pendingRanges.completeBatch(plan, batch);
    for (const { path } of batch.deletedFiles) {
      this.log.error(
        { path },
        'a day file was deleted before its last lines were read; olh verify lists the missing orders',
      );
    }
    assertProgress(batch);

    const { hasBacklog } = pendingRanges;
    if (hasBacklog && Date.now() - this.maintenanceDeferredSince < MAX_MAINTENANCE_DELAY_MS) return true;
    if (actions.length > 0) await this.maintenance.run();
    this.maintenanceDeferredSince = Date.now();
    return hasBacklog;
  }
}
