import type { LakeStatus } from './lake';

/** The consumer lag of a service. */
export interface Backlog {
  readonly records: number;
  readonly oldestSeconds: number;
  /** The first blocked topic, with the cause. */
  readonly wait?: string;
}

export const NOT_RESPONDING = 'not responding';

export interface ServiceStatus {
  readonly id: string;
  readonly name: string;
  readonly regionId?: string;
  readonly url: string;
  readonly healthy: boolean;
  readonly problem?: string;
  readonly pid?: number;
  readonly container?: string;
  readonly backlog?: Backlog;
}

export interface BlockedBusiness {
  readonly businessId: string;
  readonly cause: string;
}

export interface DiskSpace {
  readonly freeBytes: number;
  readonly totalBytes: number;
}

/** The files, directories and blocks, all of which the NameNode keeps in its heap. */
export interface NameNodeObjects {
  readonly count: number;
  /** The number that its maximum heap holds. */
  readonly capacity: number;
}

export interface HdfsStatus extends DiskSpace {
  readonly activeNameNode: string;
  /** DataNodes on one host share a disk, which `freeBytes` counts once for each. */
  readonly minDataNodeFreeBytes: number;
  /** The number of under-replicated blocks. */
  readonly blocksShortOfCopies: number;
  /** Blocks that no live DataNode has. */
  readonly missingBlocks: number;
  readonly nameNodeObjects: NameNodeObjects;
}

export interface QueueLag {
  readonly orders: number;
  readonly oldestSeconds: number;
}

export interface RegionStatus {
  readonly regionId: string;
  readonly businesses: number;
  /** The rate at which orders were written to HDFS over the last few seconds. */
  readonly ordersPerSecond: number;
  /** Records that are not yet in HDFS: those in Kafka, and those in `queue`. */
  readonly lag: number;
  readonly oldestUnlandedSeconds: number;
  /** The first few businesses whose writes to HDFS are blocked, with the causes. */
  readonly waits: readonly BlockedBusiness[];
  readonly openDeadLetters: number;
  /** Records that were deleted from Kafka externally before they were consumed, since the ingestors started. */
  readonly skippedRecords: number;
  /** The fullest broker disk. Absent while Kafka is unreachable, in which case the lag is unknown too. */
  readonly kafkaDisk?: DiskSpace;
  /** The orders pending at the gateway. Absent if there is no gateway, or while its cluster is unreachable. */
  readonly queue?: QueueLag;
  /** A message for each store that has lost its data, until `olh reconcile`. */
  readonly storageMismatches: readonly string[];
  /** The retention tasks whose last run failed, with the cause. Orders are stored regardless. */
  readonly maintenanceFailures: readonly string[];
}

/** The status of the topics that are assigned to one ingestor, and of the services whose health it checks. */
export interface IngestorStatus extends RegionStatus {
  readonly services: readonly ServiceStatus[];
}

export interface PlatformStatus {
  readonly deployment: 'local' | 'docker';
  readonly healthy: boolean;
  readonly services: readonly ServiceStatus[];
  readonly regions: readonly RegionStatus[];
  readonly hdfs?: HdfsStatus;
  readonly lake?: LakeStatus;
  /** Problems that are not specific to one service. */
  readonly problems: readonly string[];
}

export const STATUS_PATH = '/api/v1/status';
