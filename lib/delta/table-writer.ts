import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { HdfsClient } from '../hdfs/client';
import { isException } from '../hdfs/errors';
import { createScratchDirectory } from '../support/scratch';
import { type Action, createTransactionAction, PROTOCOL } from './actions';
import { writeCheckpoint } from './checkpoint';
import type { DeltaLog } from './delta-log';
import { getCheckpointPath, getCommitPath, getLogDirectory } from './log-files';
import type { Snapshot } from './snapshot';
import type { TableDefinition } from './table-definition';
import { declareRetention } from './table-properties';

/** Another writer has committed since the transaction began. The caller must retry from the latest snapshot. */
export class ConflictError extends Error {
  constructor(tablePath: string, readVersion: number) {
    super(`Another writer has changed ${tablePath} since version ${readVersion} was read`);
  }
}

/** The snapshot on which a transaction is based. `version` is a copy, because a refresh mutates `table`. */
export interface ReadSnapshot {
  readonly table: Snapshot;
  readonly version: number;
}

export const toReadSnapshot = (table: Snapshot): ReadSnapshot => ({ table, version: table.version });

export interface TableWriterOptions {
  readonly hdfs: HdfsClient;
  readonly definition: TableDefinition;
  readonly deltaLog: DeltaLog;
  /** The local directory in which checkpoints are built. */
  readonly tempDirectory: string;
  /** The log and data file retention that a new table declares. */
  readonly retentionMs: number;
  /** Identifies the application in each `commitInfo` action. */
  readonly engineInfo: string;
  /** Each commit stores its own version under this `txn` id, which distinguishes it from another engine's commits. */
  readonly versionAppId: string;
}

/** Returns the last `txn` action of each `appId`, because a commit may have only one. */
function mergeTransactions(actions: readonly Action[], lastUpdated: number): Iterable<Action> {
  const actionsByAppId = new Map<string, Action>();
  for (const { txn } of actions) {
    if (txn) actionsByAppId.set(txn.appId, { txn: { ...txn, lastUpdated } });
  }
  return actionsByAppId.values();
}

/** Writes commits and checkpoints. Concurrent writers are safe, because only one of them can create each version. */
export class TableWriter {
  constructor(private readonly options: TableWriterOptions) {}

  /**
   * Commits `actions` as the version after `readSnapshot`. Version 0 also creates the table.
   * After any error the commit may still have succeeded. The next refresh shows whether it did.
   */
  async commit(readSnapshot: ReadSnapshot, operation: string, actions: readonly Action[]): Promise<void> {
    const { hdfs, definition, deltaLog, engineInfo, versionAppId } = this.options;
    const table = await deltaLog.refresh();
    const isUnchanged = table.version === readSnapshot.version && (table === readSnapshot.table || table.version < 0);
    if (!isUnchanged) throw new ConflictError(definition.path, readSnapshot.version);
    this.assertWritable(table);

    const version = readSnapshot.version + 1;
    const timestamp = Date.now();
    const allActions = [
      { commitInfo: { timestamp, operation, operationParameters: {}, engineInfo } },
      ...(version === 0 ? this.createTableActions() : []),
      ...actions.filter(({ txn }) => !txn),
      ...mergeTransactions([...actions, createTransactionAction(versionAppId, version)], timestamp),
    ];
    const ndjson = allActions.map((action) => `${JSON.stringify(action)}\n`).join('');
    try {
      await hdfs.writeAtomically(getCommitPath(definition.path, version), Buffer.from(ndjson));
    } catch (error) {
      if (!isException(error, 'FileAlreadyExistsException')) throw error;
      throw new ConflictError(definition.path, readSnapshot.version);
    }
    await deltaLog.refresh();
  }

  /** Must not run concurrently with a refresh, or with loading partitions. */
  async writeCheckpoint(table: Snapshot): Promise<void> {
    const { hdfs, definition, deltaLog, tempDirectory } = this.options;
    const { version, inactiveFiles } = table;
    const actions = [...table.toActions()];
    const size = actions.length + (inactiveFiles?.fileCount ?? 0);
    await using outputDirectory = await createScratchDirectory(tempDirectory);
    const addsSql = await inactiveFiles?.createQuery(outputDirectory.path);
    const bytes = await readFile(await writeCheckpoint(actions, outputDirectory.path, addsSql));
    // Overwriting is safe: an existing checkpoint of this version either has the same actions or is corrupt.
    await hdfs.writeAtomically(getCheckpointPath(definition.path, version), bytes, true);
    await hdfs.writeAtomically(
      `${getLogDirectory(definition.path)}/_last_checkpoint`,
      Buffer.from(JSON.stringify({ version, size })),
      true,
    );
    await deltaLog.retainActiveFiles(table, version, [bytes]);
  }

  /** @throws if the table needs a newer writer, or its schema or partition columns differ from the definition. */
  assertWritable({ protocol, metadata }: Snapshot): void {
    if (!protocol || !metadata) return;
    const { path, schema, partitionColumns, recreateAdvice } = this.options.definition;
    const createError = (change: string): Error =>
      new Error(`Another engine has changed ${path}: ${change}. Revert that change, or ${recreateAdvice}`);

    if (protocol.minWriterVersion > PROTOCOL.minWriterVersion) {
      throw createError(
        `minWriterVersion is ${protocol.minWriterVersion}, expected at most ${PROTOCOL.minWriterVersion}`,
      );
    }
    if (!isDeepStrictEqual(JSON.parse(metadata.schemaString), schema)) {
      throw createError('its schema differs from the one that it was created with');
    }
    if (!isDeepStrictEqual(metadata.partitionColumns, partitionColumns)) {
      throw createError(
        `partitionColumns is [${metadata.partitionColumns.join(', ')}], expected [${partitionColumns.join(', ')}]`,
      );
    }
  }

  private createTableActions(): Action[] {
    const { definition, retentionMs } = this.options;
    const metaData = {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      schemaString: JSON.stringify(definition.schema),
      partitionColumns: definition.partitionColumns,
      configuration: declareRetention({}, retentionMs),
      createdTime: Date.now(),
    };
    return [{ protocol: PROTOCOL }, { metaData }];
  }
}
