import type {
  HdfsStatus,
  IngestorStatus,
  PlatformStatus,
  QueueLag,
  RegionStatus,
  ServiceStatus,
} from '../../../lib/api/status';
import { describeFullDisk, LOW_DISK_BYTES, MIN_FREE_BYTES } from '../../../lib/hdfs/capacity';
import { describeMissingBlocks } from '../../../lib/hdfs/health';
import { sumBy } from '../../../lib/support/collections';
import { formatBytes } from '../../../lib/support/format';
import { formatUnreachableRegion } from '../regions/region-client';

export interface StatusInputs {
  readonly deployment: PlatformStatus['deployment'];
  readonly services: readonly ServiceStatus[];
  readonly ingestors: readonly IngestorStatus[];
  /** The status of HDFS and the regions that have a journal, or the error from reading them. */
  readonly hdfs: { readonly regionIds: readonly string[]; readonly status: HdfsStatus } | { readonly problem: string };
  /** The orders pending at the gateway by region id, or the error from reading them. Undefined without a gateway. */
  readonly queues?: { readonly lags: ReadonlyMap<string, QueueLag> } | { readonly problem: string };
}

/** Merges the reports of the console and the ingestors into one status. */
export function buildPlatformStatus({
  deployment,
  services: consoleServices,
  ingestors,
  hdfs,
  queues = { lags: new Map() },
}: StatusInputs): PlatformStatus {
  const queueLags = 'lags' in queues ? queues.lags : new Map<string, QueueLag>();
  const reportedServices = [...ingestors.flatMap((ingestor) => ingestor.services), ...consoleServices];
  const services = [...new Map(reportedServices.map((service) => [service.id, service])).values()];
  const regions = [...Map.groupBy(ingestors, ({ regionId }) => regionId)]
    .map(([regionId, ingestorStatuses]) => mergeIngestorStatuses(regionId, ingestorStatuses, queueLags.get(regionId)))
    .sort((a, b) => a.regionId.localeCompare(b.regionId));

  const isUnreachable = (id: string): boolean => !regions.some(({ regionId }) => regionId === id);
  const problems = [
    ...('problem' in hdfs
      ? [hdfs.problem]
      : [...listHdfsProblems(hdfs.status), ...hdfs.regionIds.filter(isUnreachable).map(formatUnreachableRegion)]),
    ...('problem' in queues ? [queues.problem] : []),
    ...[...queueLags].filter(([regionId, { orders }]) => orders > 0 && isUnreachable(regionId)).map(formatQueuedOrders),
    ...regions.flatMap(listRegionProblems),
  ];
  const hasBlockedBusiness = regions.some(({ waits }) => waits.length > 0);
  const healthy = problems.length === 0 && !hasBlockedBusiness && services.every((service) => service.healthy);
  return { deployment, healthy, services, regions, hdfs: 'status' in hdfs ? hdfs.status : undefined, problems };
}

const formatQueuedOrders = ([regionId, { orders, oldestSeconds }]: readonly [string, QueueLag]): string =>
  `${orders} orders are pending at the gateway for region ${regionId}, the oldest for ${oldestSeconds.toFixed(0)} s. They are stored once that region is running.`;

function listDiskProblems(name: string, freeBytes = Infinity): string[] {
  if (freeBytes >= LOW_DISK_BYTES) return [];
  return [
    `${name} has only ${formatBytes(freeBytes)} of disk space left. Free or add space until at least ${formatBytes(LOW_DISK_BYTES)} is available.`,
  ];
}

function listHdfsProblems(status: HdfsStatus | undefined): string[] {
  const { minDataNodeFreeBytes: freeBytes = Infinity, missingBlocks = 0 } = status ?? {};
  const problems = freeBytes <= MIN_FREE_BYTES ? [describeFullDisk(freeBytes)] : listDiskProblems('HDFS', freeBytes);
  if (missingBlocks > 0) problems.push(describeMissingBlocks(missingBlocks));
  return problems;
}

function listRegionProblems({ regionId, kafkaDisk, skippedRecords, storageMismatches }: RegionStatus): string[] {
  const skippedRecordsMessage = `${skippedRecords} records of region ${regionId} were deleted from Kafka before they were read.`;
  return [
    ...storageMismatches,
    ...listDiskProblems(`Kafka in region ${regionId}`, kafkaDisk?.freeBytes),
    ...(skippedRecords > 0 ? [skippedRecordsMessage] : []),
  ];
}

function mergeIngestorStatuses(
  regionId: string,
  ingestorStatuses: readonly RegionStatus[],
  queue: QueueLag | undefined,
): RegionStatus {
  return {
    regionId,
    businesses: sumBy(ingestorStatuses, ({ businesses }) => businesses),
    ordersPerSecond: sumBy(ingestorStatuses, ({ ordersPerSecond }) => ordersPerSecond),
    lag: sumBy(ingestorStatuses, ({ lag }) => lag) + (queue?.orders ?? 0),
    oldestUnlandedSeconds: Math.max(
      queue?.oldestSeconds ?? 0,
      ...ingestorStatuses.map(({ oldestUnlandedSeconds }) => oldestUnlandedSeconds),
    ),
    waits: ingestorStatuses.flatMap(({ waits }) => waits),
    openDeadLetters: Math.max(...ingestorStatuses.map(({ openDeadLetters }) => openDeadLetters)),
    skippedRecords: sumBy(ingestorStatuses, ({ skippedRecords }) => skippedRecords),
    kafkaDisk: ingestorStatuses.find(({ kafkaDisk }) => kafkaDisk)?.kafkaDisk,
    queue,
    storageMismatches: [...new Set(ingestorStatuses.flatMap(({ storageMismatches }) => storageMismatches))],
    maintenanceFailures: [...new Set(ingestorStatuses.flatMap(({ maintenanceFailures }) => maintenanceFailures))],
  };
}
