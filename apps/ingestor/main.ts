import { Consumer } from '../../lib/consumer/consumer';
import { DeadLetterIndex } from '../../lib/dead-letters/dead-letter-index';
import { AbandonedFileCloser } from '../../lib/hdfs/abandoned-files';
import { HdfsClient } from '../../lib/hdfs/client';
import { assertAllBlocksPresent } from '../../lib/hdfs/health';
import { isException } from '../../lib/hdfs/errors';
import { JournalWriter } from '../../lib/journal/journal-writer';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { monitorTopics } from '../../lib/service/monitor-topics';
import { ApiRouter } from '../../lib/http/api-router';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { createHealthChecker } from '../../lib/health/health-checker';
import { HOUR_MS, MIB } from '../../lib/support/units';
import { INGESTOR_GROUP, isBusinessTopic } from '../../lib/topics/business-orders';
import { DEAD_LETTERS } from '../../lib/topics/dead-letters';
import { RESOLUTIONS } from '../../lib/topics/resolutions';
import { Auditor } from './audit/auditor';
import { DeadLetterService } from './admin/dead-letter-service';
import { HdfsSink } from './sink/hdfs-sink';
import { trimRegion } from './retention/policy';
import { addAdminRoutes } from './admin/routes';
import { INGESTOR_SETTINGS } from './settings';
import { StorageIdentity } from './retention/storage-identity';
import { OffsetPublisher, PUBLISH_INTERVAL_MS } from './offsets/offset-publisher';
import { IngestorMonitor } from './monitor';

const IDENTITY_CHECK_INTERVAL_MS = 3000;
const ABANDONED_FILE_CHECK_INTERVAL_MS = 4000;

runService('ingestor', INGESTOR_SETTINGS, ({ settings, log, metrics, shutdownSignal }) => {
  const { OLH_REGION_ID: regionId, OLH_INSTANCE_ID: instanceId } = settings;
  const cluster = new KafkaCluster(settings.OLH_KAFKA_BROKERS, instanceId);
  const dispatchBrokers = settings.OLH_DISPATCH_BROKERS;
  const dispatch = dispatchBrokers.length > 0 ? new KafkaCluster(dispatchBrokers, instanceId) : undefined;
  const hdfs = new HdfsClient(settings.OLH_WEBHDFS_URLS, settings.OLH_HDFS_USER);
  const journal = new JournalWriter(hdfs, regionId);
  const deadLetters = new DeadLetterIndex(cluster);

  const sink = new HdfsSink({
    regionId,
    hdfs,
    journal,
    maxAppends: settings.OLH_MAX_APPENDS,
    maxOpenFiles: settings.OLH_MAX_OPEN_FILES,
    idCacheBytes: settings.OLH_ID_CACHE_MB * MIB,
    metrics,
  });
  const consumer = new Consumer({
    cluster,
    groupId: INGESTOR_GROUP,
    instanceId,
    follows: isBusinessTopic,
    handler: sink,
    deadLetters,
    log,
    metrics,
  });
  const consumerStopped = consumer.run(shutdownSignal);

  const healthTracker = new HealthTracker(log);
  const identity = new StorageIdentity({ regionId, hdfs, cluster, dispatch });
  healthTracker.scheduleReadinessTask(
    'comparing the ids of Kafka and HDFS',
    IDENTITY_CHECK_INTERVAL_MS,
    shutdownSignal,
    identity.check,
  );
  monitorTopics({ log, shutdownSignal }, healthTracker, cluster, [DEAD_LETTERS, RESOLUTIONS]);

  // Orders are stored without these tasks, so their failures don't affect readiness.
  const maintenance = new HealthTracker(log);
  maintenance.scheduleTask('deleting old journal segments', HOUR_MS, shutdownSignal, () =>
    journal.deleteExpiredSegments(),
  );
  const offsetPublisher = new OffsetPublisher(regionId, cluster, hdfs);
  maintenance.scheduleTask('publishing offsets for the lake', PUBLISH_INTERVAL_MS, shutdownSignal, () =>
    offsetPublisher.publishOffsets(),
  );
  const abandonedFiles = new AbandonedFileCloser(hdfs);
  maintenance.scheduleTask('closing abandoned files', ABANDONED_FILE_CHECK_INTERVAL_MS, shutdownSignal, () =>
    abandonedFiles.closeFiles(Date.now()),
  );
  const trimIntervalMs = Math.min(settings.OLH_KEEP_HOURS, 1) * HOUR_MS;
  maintenance.scheduleTask('trimming topics', trimIntervalMs, shutdownSignal, async () => {
    // After data loss in HDFS, Kafka has the only copy of the lost orders.
    if ((await identity.check()).length > 0) return;
    await assertAllBlocksPresent(hdfs);
    await identity.advanceGeneration().catch((error: unknown) => {
      // A full disk puts HDFS into safe mode, and trimming is what frees that disk.
      if (!isException(error, 'SafeModeException')) throw error;
    });
    await trimRegion(settings, cluster, dispatch);
  });

  const monitor = new IngestorMonitor(
    { regionId, cluster, hdfs, consumer, deadLetters, sink, identity, maintenance },
    metrics,
  );
  monitor.start(healthTracker, shutdownSignal);

  const api = new ApiRouter(settings.OLH_ALLOWED_HOSTS);
  addAdminRoutes(api, {
    monitor,
    checkServices: createHealthChecker(settings.OLH_WATCH),
    deadLetters: new DeadLetterService(regionId, cluster, deadLetters),
    identity,
    auditor: new Auditor({ regionId, cluster, dispatch, hdfs, deadLetters }),
    regionId,
    cluster,
    dispatch,
    shutdownSignal,
  });

  return {
    api,
    getReadinessErrors: () => [...healthTracker.listFailures(), ...consumer.getReadinessErrors()],
    getReadinessDetails: () => ({ ...monitor.getRegionStatus(), hdfs: monitor.hdfsStatus }),
    drain: () => consumerStopped.then(() => sink.close()),
  };
});
