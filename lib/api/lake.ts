import { createIdSchema } from '../order/schema';

export interface LakeStatus {
  /** -1 while there is no table. */
  readonly version: number;
  readonly rows: number;
  readonly files: number;
  /** The table's lag: how long ago the oldest order that is not yet in the table was written to HDFS. */
  readonly behindSeconds: number;
  /** The number of files of quarantined lines in /lake/rejected. */
  readonly rejectedFiles: number;
}

export interface RebuildResult {
  readonly rowsBefore: number;
  readonly rows: number;
}

export const LAKE_STATUS_ENDPOINT = {
  path: '/api/v1/lake',
  summary: 'Get the status of the table',
  responseDescription: "The table's version, row count and file count.",
} as const;

export const REBUILD_ENDPOINT = {
  method: 'post',
  path: '/api/v1/lake/rebuild',
  summary: 'Rebuild the table from the day files',
  responseDescription:
    '`rowsBefore` and `rows`. The status is 409 if rows would be dropped, unless `mayShrink` is true.',
  parameters: {
    mayShrink: { type: 'boolean', default: false },
    businessId: createIdSchema('businessId'),
    month: { type: 'string', pattern: '^\\d{4}-(0[1-9]|1[0-2])$' },
  },
} as const;

export type Cell = string | number | boolean | null | Cell[] | { [field: string]: Cell };

/** What a result reports in addition to its rows. */
export interface ResultMetadata {
  /** Whether the table has no orders at all, and the query found none that are uncommitted. */
  readonly isLakeEmpty: boolean;
  /** One sentence for each reason why acknowledged orders may be missing. The result is complete if there is none. */
  readonly incompleteCauses: readonly string[];
}

export interface QueryResult extends Partial<ResultMetadata> {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  /** Decimals, and integers above 2^53, are exact strings. */
  readonly rows: readonly Cell[][];
}

/** `isLakeEmpty` as a response header, `true` or `false`, since CSV and Parquet have no field for it. */
export const LAKE_EMPTY_HEADER = 'olh-lake-empty';

/** The text of `incompleteCauses` as a response header. A complete result does not have it. */
export const INCOMPLETE_HEADER = 'olh-incomplete';

export const INCOMPLETE_RESULT_DESCRIPTION = `If acknowledged orders may be missing, \`incompleteCauses\` is not empty, and the header \`${INCOMPLETE_HEADER}\` has the same text.`;

export const formatIncompleteWarning = (causes: readonly string[]): string =>
  ['The result is incomplete.', ...causes].join(' ');

const COMMITTED_ONLY_SCHEMA = {
  type: 'boolean',
  default: false,
  description: 'Read only the table, as other engines do, without the orders that are not yet committed to it.',
} as const;

export const QUERY_ENDPOINT = {
  method: 'post',
  path: '/api/v1/query',
  summary: 'Run the SQL in the body, over the views orders, order_items and order_status',
  responseDescription: `\`columns\` and \`rows\`, or a CSV or Parquet file. ${INCOMPLETE_RESULT_DESCRIPTION}`,
  parameters: { format: { enum: ['json', 'csv', 'parquet'], default: 'json' }, committedOnly: COMMITTED_ONLY_SCHEMA },
} as const;

export const REPORT_GROUPS = ['day', 'hour', 'state', 'outlet', 'product'] as const;
const DATE_SCHEMA = { type: 'string', pattern: '^\\d{4}-\\d\\d-\\d\\d$' } as const;

export const REPORT_ENDPOINT = {
  path: '/api/v1/report',
  summary: 'Report sales, with a row for each group, region, business and currency',
  responseDescription: `\`columns\` and \`rows\`: gross, discounts, refunds, net, orders and averageBasket. ${INCOMPLETE_RESULT_DESCRIPTION}`,
  parameters: {
    by: { enum: REPORT_GROUPS, default: 'day' },
    regionId: createIdSchema('regionId'),
    businessId: createIdSchema('businessId'),
    from: DATE_SCHEMA,
    to: { ...DATE_SCHEMA, description: 'The last day, inclusive.' },
    timeZone: {
      type: 'string',
      pattern: '^[\\w/+-]{1,60}$',
      description: "An IANA time zone name. By default, each order's own UTC offset is used.",
    },
    dayStarts: { type: 'string', pattern: '^([01]\\d|2[0-3]):[0-5]\\d$', default: '00:00' },
    acrossBusinesses: { type: 'boolean', default: false },
    acrossRegions: { type: 'boolean', default: false },
    committedOnly: COMMITTED_ONLY_SCHEMA,
  },
} as const;
