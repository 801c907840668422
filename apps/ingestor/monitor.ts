import type { Registry } from 'prom-client';
import type { DiskSpace, HdfsStatus, RegionStatus } from '../../lib/api/status';
import type { Consumer } from '../../lib/consumer/consumer';
import { MAX_LISTED_BLOCKED_TOPICS } from '../../lib/consumer/progress';
import type { DeadLetterIndex } from '../../lib/dead-letters/dead-letter-index';
import type { HdfsClient } from '../../lib/hdfs/client';
import { checkHealth } from '../../lib/hdfs/health';
import { findFullestDisk } from '../../lib/kafka/admin/broker-health';
import type { KafkaCluster } from '../../lib/kafka/cluster';
import { registerGauge } from '../../lib/service/metrics';
import type { HealthTracker } from '../../lib/health/health-tracker';
import { runPeriodically } from '../../lib/support/async';

const HEALTH_CHECK_INTERVAL_MS = 2000;
const RATE_WINDOW_SECONDS = 3;

export interface IngestorMonitorOptions {
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly hdfs: HdfsClient;
  readonly consumer: Consumer;
  readonly sink: { readonly writtenOrderCount: number };
  readonly deadLetters: DeadLetterIndex;
  readonly identity: { readonly mismatches: readonly string[] };
  /** The tasks whose failures don't affect readiness. */
  readonly maintenance: HealthTracker;
}

/** Collects the ingestor's status for /readyz, the status API and the metrics. */
export class IngestorMonitor {
  hdfsStatus: HdfsStatus | undefined;
  private kafkaDisk: DiskSpace | undefined;
  /** The sink's `writtenOrderCount`, sampled once per second over the last `RATE_WINDOW_SECONDS`. */
  private readonly orderCountSamples: number[] = [];

  constructor(
    private readonly options: IngestorMonitorOptions,
    metrics: Registry,
  ) {
    this.registerGauges(metrics);
  }

  start(healthTracker: HealthTracker, signal: AbortSignal): void {
    const { cluster, hdfs, deadLetters, sink } = this.options;
    void runPeriodically(1000, signal, () => {
      this.orderCountSamples.push(sink.writtenOrderCount);
      if (this.orderCountSamples.length > RATE_WINDOW_SECONDS + 1) this.orderCountSamples.shift();
    });
    healthTracker.scheduleReadinessTask('reaching HDFS', HEALTH_CHECK_INTERVAL_MS, signal, async () => {
      this.hdfsStatus = await checkHealth(hdfs).catch((error: unknown) => {
        this.hdfsStatus = undefined;
        throw error;
      });
    });
    healthTracker.scheduleReadinessTask('reaching Kafka', HEALTH_CHECK_INTERVAL_MS, signal, async () => {
      this.kafkaDisk = await findFullestDisk(cluster).catch((error: unknown) => {
        this.kafkaDisk = undefined;
        throw error;
      });
      // Not awaited, because a stale dead letter count must not affect readiness.
      deadLetters.catchUp().catch(() => undefined);
    });
  }

  getRegionStatus(): RegionStatus {
    const { regionId, consumer, deadLetters, identity, maintenance } = this.options;
    const { topicCount, lag, oldestSeconds, blockedTopics } = consumer.getProgress();
    const recentOrderCount = (this.orderCountSamples.at(-1) ?? 0) - (this.orderCountSamples[0] ?? 0);
    return {
      regionId,
      businesses: topicCount,
      ordersPerSecond: recentOrderCount / RATE_WINDOW_SECONDS,
      lag,
      oldestUnlandedSeconds: oldestSeconds,
      waits: blockedTopics
        .slice(0, MAX_LISTED_BLOCKED_TOPICS)
        .map(({ topic, cause }) => ({ businessId: topic, cause })),
      openDeadLetters: deadLetters.openCount,
      skippedRecords: consumer.skippedRecordCount,
      kafkaDisk: this.kafkaDisk,
      storageMismatches: identity.mismatches,
      maintenanceFailures: maintenance.listFailures(),
    };
  }

  private registerGauges(metrics: Registry): void {
    const { cluster, identity, maintenance, deadLetters } = this.options;
    const addGauge = (name: string, help: string, read: () => number | undefined): void =>
      registerGauge(metrics, name, help, read);
    addGauge('olh_kafka_free_bytes', "Free space on the brokers' fullest disk", () => this.kafkaDisk?.freeBytes);
    addGauge('olh_kafka_total_bytes', "Size of the brokers' fullest disk", () => this.kafkaDisk?.totalBytes);
    addGauge('olh_kafka_brokers', 'Deployed brokers', () => cluster.bootstrapBrokers.length);
    addGauge('olh_kafka_live_brokers', 'Brokers that Kafka reports as live', () => cluster.brokers.length);
    addGauge('olh_hdfs_free_bytes', "Free space on the DataNodes' disks", () => this.hdfsStatus?.freeBytes);
    addGauge('olh_hdfs_total_bytes', "Total size of the DataNodes' disks", () => this.hdfsStatus?.totalBytes);
    addGauge('olh_hdfs_blocks_short_of_copies', 'Under-replicated blocks', () => this.hdfsStatus?.blocksShortOfCopies);
    addGauge('olh_hdfs_missing_blocks', 'Blocks with no live replica', () => this.hdfsStatus?.missingBlocks);
    addGauge('olh_hdfs_objects', 'Files, directories and blocks in HDFS', () => this.hdfsStatus?.nameNodeObjects.count);
    addGauge(
      'olh_hdfs_objects_capacity',
      "Objects that the NameNode's maximum heap holds",
      () => this.hdfsStatus?.nameNodeObjects.capacity,
    );
    addGauge('olh_storage_mismatches', 'Stores that lost data, until olh reconcile', () => identity.mismatches.length);
    addGauge(
      'olh_maintenance_failures',
      'Retention tasks whose last run failed',
      () => maintenance.listFailures().length,
    );
    addGauge('olh_dead_letters_open', 'Dead letters in the open state', () => deadLetters.openCount);
  }
}
