import { DeltaLog } from '../../../lib/delta/delta-log';
import { Snapshot } from '../../../lib/delta/snapshot';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { KAFKA_OFFSET_PREFIX } from '../../../lib/lake/kafka-offsets';
import { ORDERS_TABLE } from '../../../lib/lake/schema';

/** Provides snapshots that never change, so that a query's data files and Kafka offsets belong to the same version. */
export class TableReader {
  private readonly deltaLog: DeltaLog;
  /** The key is the log's own snapshot, which is updated in place, and is replaced when the log is reloaded. */
  private readonly copies = new WeakMap<Snapshot, Snapshot>();

  constructor(hdfs: HdfsClient, tempDirectory: string) {
    const actionKinds = ['protocol', 'add', 'txn'] as const;
    this.deltaLog = new DeltaLog({ hdfs, definition: ORDERS_TABLE, tempDirectory, actionKinds });
  }

  /** Returns the latest version's data files and Kafka offsets. It returns the same object until there is a commit. */
  async readSnapshot(): Promise<Snapshot> {
    const latest = await this.deltaLog.refresh();
    // The log creates a new snapshot on each refresh while there is no table.
    if (latest.version < 0) return NO_TABLE;
    if (this.copies.get(latest)?.version !== latest.version) this.copies.delete(latest);
    return this.copies.getOrInsertComputed(latest, copySnapshot);
  }
}

const NO_TABLE = new Snapshot();

function copySnapshot({ version, files, transactions }: Snapshot): Snapshot {
  const copy = new Snapshot();
  copy.version = version;
  for (const [path, file] of files) copy.files.set(path, file);
  for (const [appId, transaction] of transactions) {
    // Deleting the lake's other entries from the source keeps them out of the console's memory.
    if (appId.startsWith(KAFKA_OFFSET_PREFIX)) copy.transactions.set(appId, transaction);
    else transactions.delete(appId);
  }
  return copy;
}
