import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { Action, Metadata } from '../../../lib/delta/actions';
import type { DeltaLog } from '../../../lib/delta/delta-log';
import { getCheckpointPath, getLogDirectory } from '../../../lib/delta/log-files';
import { getPartitionDirectory, TABLE_ROOT } from '../../../lib/lake/schema';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { createKafkaResetActions } from '../ingest/kafka-progress';
import { listDayFiles } from '../ingest/pending-ranges';
import {
  createRereadActions,
  getBuilderVersion,
  getSourcePartitionDirectory,
  type SourceFile,
  listIngestedSources,
} from '../ingest/source-offsets';
import { declareRetention } from '../../../lib/delta/table-properties';
import { type ReadSnapshot, toReadSnapshot, type TableWriter } from '../../../lib/delta/table-writer';

/** The directories of the partitions in which the offsets may be ahead of the rows. */
type RestoredPartitions = ReadonlySet<string> | 'all';

export interface TableRepairOptions {
  readonly hdfs: HdfsClient;
  readonly deltaLog: DeltaLog;
  readonly writer: TableWriter;
  readonly retentionMs: number;
  readonly log: Logger;
}

/**
 * Restores the builder's invariants after corruption or another engine's commit. A `DELETE`, `UPDATE` or `OPTIMIZE` needs no
 * repair. A `RESTORE` does: it removes the rows added since its target version, but not their offsets.
 */
export class TableRepair {
  /** The newest snapshot that was found to need no repair. */
  private verifiedSnapshot: ReadSnapshot | undefined;

  constructor(private readonly options: TableRepairOptions) {}

  /** Returns the latest snapshot, after repairing the table if necessary. Every commit must be based on its result. */
  async openTable(): Promise<ReadSnapshot> {
    const { deltaLog, writer } = this.options;
    const readSnapshot = toReadSnapshot(await deltaLog.refresh());
    const { table } = readSnapshot;
    writer.assertWritable(table);
    if (!table.metadata) return readSnapshot;
    await this.replaceCorruptCheckpoints(table);

    const verifiedVersion = this.verifiedSnapshot?.table === table ? this.verifiedSnapshot.version : undefined;
    if (verifiedVersion === readSnapshot.version) return readSnapshot;
    const restoredPartitions = await this.findRestoredPartitions(table, verifiedVersion);
    const actions = [...this.planProperties(table.metadata), ...(await this.planOffsets(table, restoredPartitions))];
    if (actions.length === 0) {
      this.verifiedSnapshot = readSnapshot;
      return readSnapshot;
    }
    await writer.commit(readSnapshot, 'REPAIR', actions);
    return this.openTable();
  }

  /** Commits a request to read `sources` again from their start. Orders that are already in the table are skipped. */
  async requestReread(readSnapshot: ReadSnapshot, sources: readonly SourceFile[], cause: string): Promise<void> {
    await this.options.writer.commit(readSnapshot, 'REPAIR', this.planReread(readSnapshot.table, sources, cause));
  }

  private planReread(table: Snapshot, sources: readonly SourceFile[], cause: string): Action[] {
    if (sources.length === 0) return [];
    this.options.log.warn({ cause, fileCount: sources.length, firstPath: sources[0]?.path }, 'reading day files again');
    return createRereadActions(table, sources);
  }

  private async findRestoredPartitions(table: Snapshot, verifiedVersion = -1): Promise<RestoredPartitions> {
    const builderVersion = getBuilderVersion(table);
    const partitions = new Set<string>();
    for (let version = table.version; version > Math.max(builderVersion ?? -1, verifiedVersion); version--) {
      const commit = await this.options.deltaLog.readCommit(version);
      // Another engine has deleted a commit that may have been a RESTORE. If `builderVersion` is undefined, release
      // 0.1.0 wrote the table, and deleted the expired commit itself.
      if (!commit) return builderVersion === undefined ? partitions : 'all';
      if (!commit.actions.some(({ commitInfo }) => commitInfo?.operation === 'RESTORE')) continue;
      for (const { remove } of commit.actions) {
        if (!remove) continue;
        if (!remove.partitionValues) return 'all';
        partitions.add(getPartitionDirectory(remove.partitionValues));
      }
    }
    return partitions;
  }

  private planProperties(metadata: Metadata): Action[] {
    const configuration = declareRetention(metadata.configuration, this.options.retentionMs);
    if (isDeepStrictEqual(configuration, metadata.configuration)) return [];
    this.options.log.warn({ found: metadata.configuration, configuration }, "setting the table's retention properties");
    return [{ metaData: { ...metadata, configuration } }];
  }

  private async planOffsets(table: Snapshot, partitions: RestoredPartitions): Promise<Action[]> {
    if (partitions !== 'all' && partitions.size === 0) return [];
    // The listing lacks the files that were moved, and the table lacks those whose offsets have expired.
    const sources = [...listIngestedSources(table), ...(await listDayFiles(this.options.hdfs))].filter(
      (source) => partitions === 'all' || partitions.has(getSourcePartitionDirectory(source)),
    );
    return [
      ...this.planReread(table, sources, 'another engine restored an older version'),
      ...createKafkaResetActions(table, sources),
    ];
  }

  /** Other engines fail on a corrupt checkpoint, and the older checkpoint that was loaded instead will expire. */
  private async replaceCorruptCheckpoints(table: Snapshot): Promise<void> {
    const { hdfs, deltaLog, writer, log } = this.options;
    const { corruptCheckpoints } = deltaLog;
    if (corruptCheckpoints.length === 0) return;
    await writer.writeCheckpoint(table);
    const newCheckpointPath = getCheckpointPath(TABLE_ROOT, table.version);
    for (const { version, cause, parts } of corruptCheckpoints) {
      log.warn({ version, cause }, 'replacing a corrupt checkpoint');
      for (const { pathSuffix } of parts) {
        const path = `${getLogDirectory(TABLE_ROOT)}/${pathSuffix}`;
        if (path !== newCheckpointPath) await hdfs.remove(path);
      }
    }
    deltaLog.corruptCheckpoints = [];
  }
}
