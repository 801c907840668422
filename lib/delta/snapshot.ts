import {
  type Action,
  type AddFile,
  DELETED_VERSION,
  type Metadata,
  type PartitionValues,
  type Protocol,
  type RemoveFile,
  type Transaction,
} from './actions';
import type { InactiveFiles, SplitFiles } from './inactive-files';

/** The state of a table at one version, built by replaying the actions in its log. */
export class Snapshot {
  /** -1 if the table does not exist. */
  version = -1;
  protocol: Protocol | undefined;
  metadata: Metadata | undefined;
  /** The table's current data files, by `path`, except for `inactiveFiles`. */
  readonly files = new Map<string, AddFile>();
  /** Set only by a `DeltaLog` with the option `activePeriodMs`. */
  inactiveFiles: InactiveFiles | undefined;
  /** The data files that were removed from the table and may still exist in HDFS, by `path`. */
  readonly tombstones = new Map<string, RemoveFile>();
  /** The latest `txn` action of each `appId`. */
  readonly transactions = new Map<string, Transaction>();

  getTransactionVersion(appId: string): number | undefined {
    return this.transactions.get(appId)?.version;
  }

  apply({ add, remove, txn, metaData, protocol }: Action): void {
    if (add) {
      this.files.set(add.path, add);
      this.tombstones.delete(add.path);
    }
    if (remove) {
      this.files.delete(remove.path);
      this.tombstones.set(remove.path, remove);
    }
    if (txn?.version === DELETED_VERSION) this.transactions.delete(txn.appId);
    else if (txn) this.transactions.set(txn.appId, txn);
    this.metadata = metaData ?? this.metadata;
    this.protocol = protocol ?? this.protocol;
  }

  replaceFiles({ activeFiles, inactiveFiles }: SplitFiles): void {
    this.files.clear();
    this.addFiles(activeFiles);
    this.inactiveFiles = inactiveFiles;
  }

  /** Ensures that `files` has every file of `partitions`, and of each partition that contains one of `paths`. */
  async loadPartitions(partitions: readonly PartitionValues[], paths: readonly string[] = []): Promise<void> {
    if (!this.inactiveFiles) return;
    const unknownPaths = paths.filter((path) => !this.files.has(path));
    this.addFiles(await this.inactiveFiles.takePartitions(partitions, unknownPaths));
  }

  /** Ensures that `files` is complete, until the next checkpoint. */
  async loadAllPartitions(): Promise<void> {
    this.addFiles((await this.inactiveFiles?.takeAll()) ?? []);
    this.inactiveFiles = undefined;
  }

  /** Yields the minimal set of actions that reproduces this state. With `inactiveFiles`, they form a checkpoint. */
  *toActions(): Generator<Action> {
    yield { protocol: this.protocol };
    yield { metaData: this.metadata };
    for (const txn of this.transactions.values()) yield { txn };
    for (const add of this.files.values()) yield { add: { ...add, dataChange: false } };
    for (const remove of this.tombstones.values()) yield { remove: { ...remove, dataChange: false } };
  }

  private addFiles(files: readonly AddFile[]): void {
    for (const file of files) this.files.set(file.path, file);
  }
}
