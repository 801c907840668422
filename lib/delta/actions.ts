// A subset of the actions of the Delta Lake protocol, at reader version 1 and writer version 2.

/** The value of each partition column, by column name. */
export type PartitionValues = Readonly<Record<string, string | null>>;

export interface AddFile {
  /** URL-encoded, and relative to the table's root directory. */
  readonly path: string;
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  /** The row count and column statistics, as JSON. */
  readonly stats?: string | null;
  readonly tags?: Readonly<Record<string, string>> | null;
}

export interface RemoveFile {
  readonly path: string;
  readonly deletionTimestamp?: number | null;
  readonly dataChange: boolean;
  readonly partitionValues?: PartitionValues | null;
}

export interface Metadata {
  readonly id: string;
  readonly format: { readonly provider: string; readonly options: object };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: Readonly<Record<string, string>>;
  readonly createdTime: number;
}

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
}

/** An application-defined number, stored under `appId` atomically with the commit's other actions. */
export interface Transaction {
  readonly appId: string;
  readonly version: number;
  readonly lastUpdated?: number | null;
}

/**
 * The protocol has no action that deletes a `txn`, so this `version` does: a `Snapshot` drops the entry, and its
 * checkpoints omit it. Other engines treat it as any other number.
 */
export const DELETED_VERSION = Number.MIN_SAFE_INTEGER;

/** One line of a commit. Exactly one property is set. */
export interface Action {
  readonly add?: AddFile | null;
  readonly remove?: RemoveFile | null;
  readonly txn?: Transaction | null;
  readonly metaData?: Metadata | null;
  readonly protocol?: Protocol | null;
  readonly commitInfo?: { readonly operation?: string } | null;
}

export const PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

const STRING_MAP_TYPE = 'map(varchar, varchar)';

/** The DuckDB type of each column of a checkpoint. */
export const ACTION_TYPES = {
  txn: 'struct(appId varchar, version bigint, lastUpdated bigint)',
  add: `struct(path varchar, partitionValues ${STRING_MAP_TYPE}, size bigint, modificationTime bigint, dataChange boolean, stats varchar, tags ${STRING_MAP_TYPE})`,
  remove: 'struct(path varchar, deletionTimestamp bigint, dataChange boolean)',
  metaData:
    `struct(id varchar, name varchar, description varchar, format struct(provider varchar, options ${STRING_MAP_TYPE}), ` +
    `schemaString varchar, partitionColumns varchar[], configuration ${STRING_MAP_TYPE}, createdTime bigint)`,
  protocol: 'struct(minReaderVersion integer, minWriterVersion integer)',
};

/** A search is several times faster than parsing, and no other key of `stats` has a number by this name. */
export const getRowCount = ({ stats }: AddFile): number => Number(/"numRecords":\s*(\d+)/.exec(stats ?? '')?.[1] ?? 0);

export const createRemoveAction = ({ path }: AddFile, dataChange: boolean, deletionTimestamp: number): Action => ({
  remove: { path, deletionTimestamp, dataChange },
});

export const createTransactionAction = (appId: string, version: number): Action => ({ txn: { appId, version } });
