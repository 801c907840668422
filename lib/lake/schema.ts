import type { AddFile, PartitionValues } from '../delta/actions';
import { createStructType, type DataType, type TableDefinition } from '../delta/table-definition';

// The orders table is a stored format, which docs/lake.md describes.

export const TABLE_ROOT = '/lake/orders';
/** Stores the day file lines that are not valid orders. Only an external edit of a day file creates such a line. */
export const REJECTED_ROOT = '/lake/rejected';

export const PRICE_TYPE = 'decimal(15,4)';
export const QUANTITY_TYPE = 'decimal(14,3)';
export const AMOUNT_TYPE = 'decimal(38,7)';

const PRODUCT_TYPE = createStructType({
  name: 'string',
  quantity: QUANTITY_TYPE,
  price: PRICE_TYPE,
  discount: PRICE_TYPE,
  extra: 'string',
});

export const TABLE_SCHEMA = createStructType({
  eventId: 'string',
  receivedAt: 'timestamp',
  regionId: 'string',
  businessId: 'string',
  stateId: 'string',
  outletId: 'string',
  orderId: 'string',
  orderTime: 'timestamp',
  utcOffsetMinutes: 'integer',
  orderDate: 'date',
  orderMonth: 'string',
  kind: 'string',
  currency: 'string',
  products: { type: 'array', elementType: PRODUCT_TYPE, containsNull: true },
  discount: PRICE_TYPE,
  gross: AMOUNT_TYPE,
  total: AMOUNT_TYPE,
  extra: 'string',
});

export const COLUMNS = TABLE_SCHEMA.fields.map(({ name }) => name);
export const PARTITION_COLUMNS = ['regionId', 'businessId', 'orderMonth'] as const;
export const SORT_COLUMNS = ['stateId', 'outletId', 'orderTime'] as const;

export const ORDERS_TABLE: TableDefinition = {
  path: TABLE_ROOT,
  schema: TABLE_SCHEMA,
  partitionColumns: PARTITION_COLUMNS,
  recreateAdvice:
    "move the table's directory. The table is then rebuilt, without the rows of any day file that was moved or deleted",
};

export type Partition = Readonly<Record<(typeof PARTITION_COLUMNS)[number], string>>;

/** Narrows the `partitionValues` of one of the orders table's data files. */
export const toPartition = (partitionValues: PartitionValues): Partition => partitionValues as Partition;

/** Returns a partition's directory relative to `TABLE_ROOT`, which also serves as the partition's key. */
export const getPartitionDirectory = (partitionValues: PartitionValues): string =>
  PARTITION_COLUMNS.map((column) => `${column}=${String(partitionValues[column])}`).join('/');

/** The `add` tag that stores the uncompressed size of a data file's client-supplied text. */
export const TEXT_BYTES_TAG = 'olhTextBytes';

/** Returns the value of `TEXT_BYTES_TAG`, or the file's size if it has no such tag. */
export const getTextBytes = ({ tags, size }: AddFile): number => Number(tags?.[TEXT_BYTES_TAG] ?? size);

export function toDuckDbType(type: DataType): string {
  if (type === 'timestamp') return 'timestamptz';
  if (typeof type === 'string') return type;
  const fields = type.elementType.fields.map((field) => `${field.name} ${toDuckDbType(field.type)}`);
  return `struct(${fields.join(', ')})[]`;
}
