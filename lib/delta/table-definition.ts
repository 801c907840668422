/** A column type, in the JSON form of the Delta protocol. */
export type DataType =
  string | { readonly type: 'array'; readonly elementType: StructType; readonly containsNull: true };

export interface StructType {
  readonly type: 'struct';
  readonly fields: readonly {
    readonly name: string;
    readonly type: DataType;
    readonly nullable: true;
    readonly metadata: object;
  }[];
}

/** Describes one partitioned Delta table to the code that reads, writes and vacuums it. */
export interface TableDefinition {
  /** The table's root directory in HDFS. */
  readonly path: string;
  readonly schema: StructType;
  readonly partitionColumns: readonly [string, ...string[]];
  /** How an operator recreates the table. An unrecoverable error ends with "…, or `recreateAdvice`". */
  readonly recreateAdvice: string;
}

/** Converts the `path` of an `add` or `remove` action to an absolute HDFS path. */
export const resolveDataFilePath = (tablePath: string, actionPath: string): string =>
  `${tablePath}/${decodeURIComponent(actionPath)}`;

/** Creates a struct whose fields are all nullable. */
export const createStructType = (fieldTypes: Record<string, DataType>): StructType => ({
  type: 'struct',
  fields: Object.entries(fieldTypes).map(([name, type]) => ({ name, type, nullable: true, metadata: {} })),
});
