import { createIdSchema } from '../order/schema';

export const VIOLATION_TYPES = ['missing', 'doubled', 'altered', 'torn'] as const;
export type ViolationType = (typeof VIOLATION_TYPES)[number];

export interface Finding {
  readonly breach: ViolationType;
  /** The path of a day file, the position of a Kafka record, or both. */
  readonly where: string;
}

export interface AuditCounts extends Record<ViolationType, number> {
  /** Records in Kafka, including duplicates. */
  records: number;
  /** Orders that are in their day file exactly once, with the same content as in Kafka. */
  landed: number;
  /** Orders that are not yet written to HDFS. */
  onTheirWay: number;
  /** Records in the dispatch queues. */
  queueRecords: number;
  /** Records in the dispatch queues that are not yet written to HDFS. */
  queued: number;
  deadLetters: number;
  tableRows: number;
}

/** One line of the audit's NDJSON response. */
export type AuditLine =
  | { readonly subject: string; readonly counts: AuditCounts; readonly findings: readonly Finding[] }
  | { readonly subject: string; readonly failure: string };

export interface AuditProgress {
  /** A part is a business's topic, a dispatch queue or a partition of the table. */
  completedParts: number;
  /** It is 0 until the parts have been listed. */
  totalParts: number;
  dayFileReads: number;
}

/** The progress of one region's audit, or of the table's. It replaces the previous line with the same `subject`. */
export interface AuditProgressLine {
  readonly subject: string;
  readonly progress: AuditProgress;
}

export const createEmptyCounts = (): AuditCounts => ({
  records: 0,
  landed: 0,
  onTheirWay: 0,
  queueRecords: 0,
  queued: 0,
  deadLetters: 0,
  tableRows: 0,
  missing: 0,
  doubled: 0,
  altered: 0,
  torn: 0,
});

export const AUDIT_ENDPOINT = {
  path: '/api/v1/verify',
  summary: 'Audit the records in Kafka against the day files, and the day files against the table',
  responseDescription:
    'NDJSON, with a line for each business, each dispatch queue and each partition of the table: its `counts` and first `findings`, or a `failure`. If `progress` is true, each region and the table also send a line with their `progress` twice per second.',
  parameters: {
    regionId: createIdSchema('regionId'),
    businessId: createIdSchema('businessId'),
    progress: { type: 'boolean', default: false },
  },
} as const;

export interface ReconcileResult {
  /** The regions that had a replaced store. */
  readonly regionIds: readonly string[];
}

export const RECONCILE_ENDPOINT = {
  method: 'post',
  path: '/api/v1/reconcile',
  summary: 'Accept an HDFS or a Kafka that was replaced after losing its data, and resume retention',
  responseDescription:
    '`regionIds`, the regions that had a replaced store. The status is 409 if Kafka has orders that are missing from HDFS, unless `force` is true.',
  parameters: { regionId: createIdSchema('regionId'), force: { type: 'boolean', default: false } },
} as const;
