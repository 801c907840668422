import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { consume } from '../../lib/consumer/consume';
import { Database } from '../../lib/db/database';
import { HdfsClient } from '../../lib/hdfs/client';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { StatusRegionRegistry } from '../../lib/order-status/status-region-registry';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { MINUTE_MS } from '../../lib/support/units';
import { isBusinessTopic } from '../../lib/topics/business-orders';
import { ORDER_STATUS_GROUP, STOCK_RESULTS } from '../../lib/topics/stock-results';
import { exportChanges } from './export';
import { ORDER_STATUS_SETTINGS } from './settings';
import { createStatusApi } from './status-api';
import { ExportTracker } from './export-tracker';
import { OrderStatusRepository } from './status-repository';
import { MIGRATIONS, type Tables } from './tables';
import { createStatusHandler } from './status-handler';

const MAINTENANCE_INTERVAL_MS = 3000;

runService('order-status', ORDER_STATUS_SETTINGS, (context) => {
  const { settings, log, shutdownSignal } = context;
  const { OLH_REGION_ID: regionId, OLH_PENDING_MINUTES: pendingMinutes } = settings;
  const database = new Database<Tables>(join(settings.OLH_DATA_DIR, 'order-status.sqlite'), MIGRATIONS);
  const repository = new OrderStatusRepository(database);
  const consumer = consume(context, {
    cluster: new KafkaCluster(settings.OLH_KAFKA_BROKERS, 'order-status'),
    groupId: ORDER_STATUS_GROUP,
    follows: (topic) => isBusinessTopic(topic) || topic === STOCK_RESULTS.name,
    handler: createStatusHandler(regionId, repository),
  });

  const healthTracker = new HealthTracker(log);
  const hdfs = new HdfsClient(settings.OLH_WEBHDFS_URLS, settings.OLH_HDFS_USER);
  const scratchDirectory = join(settings.OLH_DATA_DIR, 'scratch');
  rmSync(scratchDirectory, { recursive: true, force: true });
  healthTracker.scheduleReadinessTask('writing statuses to HDFS', MAINTENANCE_INTERVAL_MS, shutdownSignal, () =>
    exportChanges(new ExportTracker(database), hdfs, regionId, scratchDirectory),
  );
  healthTracker.scheduleReadinessTask('ending overdue orders', MAINTENANCE_INTERVAL_MS, shutdownSignal, async () => {
    // Just after startup, or while the consumer lags, the results of overdue orders may still be unread.
    if (process.uptime() * 1000 < MAINTENANCE_INTERVAL_MS || consumer.hasLagOfAtLeast(MAINTENANCE_INTERVAL_MS)) return;
    await repository.failOverdueOrders(
      new Date(Date.now() - pendingMinutes * MINUTE_MS),
      `Inventory gave no result within ${pendingMinutes} minutes`,
    );
  });
  if (settings.OLH_DISPATCH_BROKERS.length > 0) {
    const registry = new StatusRegionRegistry(new KafkaCluster(settings.OLH_DISPATCH_BROKERS, 'order-status'));
    // Periodic, because the dispatch cluster can be replaced, or a running region deregistered by mistake.
    healthTracker.scheduleReadinessTask('registering with the gateway', MINUTE_MS, shutdownSignal, () =>
      registry.setRegistered(regionId, true),
    );
  }

  return {
    ...consumer,
    api: createStatusApi(regionId, repository, consumer, settings.OLH_ALLOWED_HOSTS),
    getReadinessErrors: () => [...healthTracker.listFailures(), ...consumer.getReadinessErrors()],
  };
});
