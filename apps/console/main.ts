import { join } from 'node:path';
import type { ErrorRequestHandler } from 'express';
import { HdfsClient } from '../../lib/hdfs/client';
import { HdfsError } from '../../lib/hdfs/errors';
import { HealthTracker } from '../../lib/health/health-tracker';
import { ApiRouter } from '../../lib/http/api-router';
import { Problem } from '../../lib/http/problem';
import { listJournalRegions } from '../../lib/journal/journal-reader';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { DataFileCache } from '../../lib/lake/data-file-cache';
import { runService } from '../../lib/service/run-service';
import { addFileRoutes } from './file-routes';
import { addOrderRoutes } from './orders/routes';
import { addTailRoutes } from './orders/tail-routes';
import { QueryService } from './query/query-service';
import { addLakeRoutes } from './query/routes';
import { WorkerPool } from './query/worker-pool';
import { addActivityRoutes } from './regions/activity-routes';
import { addAuditRoutes } from './regions/audit-routes';
import { addDeadLetterRoutes } from './regions/dead-letter-routes';
import { addKafkaRoutes } from './regions/kafka-routes';
import { discoverRegions, type FindRegions } from './regions/region-client';
import { CONSOLE_SETTINGS } from './settings';
import { createStaticRouter } from './static-routes';
import { addStatusRoutes } from './status/routes';
import { addTokenRoutes } from './token-routes';
import { SegmentWriter } from './uncommitted/segment-writer';
import { TopicDiscovery } from './uncommitted/topic-discovery';
import { UncommittedOrders } from './uncommitted/uncommitted-orders';

const mapHdfsErrorTo503: ErrorRequestHandler = (error, _request, _response, next) =>
  next(error instanceof HdfsError ? new Problem(503, error.message) : error);

runService('console', CONSOLE_SETTINGS, ({ settings, log, shutdownSignal }) => {
  const hdfs = new HdfsClient(settings.OLH_WEBHDFS_URLS, settings.OLH_HDFS_USER);
  const dispatch = new KafkaCluster(settings.OLH_DISPATCH_BROKERS, 'console');
  const healthTracker = new HealthTracker(log);
  healthTracker.scheduleReadinessTask('reaching HDFS', 2000, shutdownSignal, () => hdfs.findActiveNameNode());

  const api = new ApiRouter(settings.OLH_ALLOWED_HOSTS);
  addStatusRoutes(api, hdfs, dispatch, settings);
  const findRegions: FindRegions = (regionId) => discoverRegions(settings.OLH_INGESTOR_URLS, hdfs, regionId);
  addDeadLetterRoutes(api, findRegions);
  addAuditRoutes(api, findRegions, settings.OLH_LAKE_URL);
  addActivityRoutes(api, findRegions, shutdownSignal);
  const fileCache = new DataFileCache(hdfs, settings.OLH_DATA_DIR);
  const segmentDirectory = join(settings.OLH_DATA_DIR, 'uncommitted-orders');
  const workerPool = new WorkerPool({
    timeoutSeconds: settings.OLH_QUERY_SECONDS,
    maxRows: settings.OLH_QUERY_MAX_ROWS,
    memoryMb: settings.OLH_QUERY_MEMORY_MB,
    allowedDirectories: [fileCache.cacheDirectory, fileCache.tempDirectory, segmentDirectory],
  });
  const uncommittedOrders = new UncommittedOrders({
    dispatch,
    fileCache,
    discovery: new TopicDiscovery(settings.OLH_INGESTOR_URLS, () => listJournalRegions(hdfs)),
    segmentWriter: new SegmentWriter(segmentDirectory, workerPool, shutdownSignal),
  });
  const queryService = new QueryService(hdfs, fileCache, uncommittedOrders, workerPool);
  void queryService.runCachePrefetch(shutdownSignal);
  addLakeRoutes(api, queryService, workerPool, settings.OLH_LAKE_URL);
  addOrderRoutes(api, { queryService, hdfs, findRegions });
  addKafkaRoutes(api, findRegions);
  api.router.use(createStaticRouter(settings.OLH_ALLOWED_HOSTS));
  addFileRoutes(api, hdfs);
  addTailRoutes(api, hdfs, shutdownSignal);
  addTokenRoutes(api, dispatch);
  api.router.use(mapHdfsErrorTo503);

  return { api, getReadinessErrors: () => healthTracker.listFailures() };
});
