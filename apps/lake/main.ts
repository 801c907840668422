import { constants, getPriority, setPriority } from 'node:os';
import { AUDIT_ENDPOINT } from '../../lib/api/audit';
import { LAKE_STATUS_ENDPOINT, type LakeStatus, REBUILD_ENDPOINT } from '../../lib/api/lake';
import { createEmptyProgress, sendAuditLines } from '../../lib/audit/audit-response';
import { HdfsClient } from '../../lib/hdfs/client';
import { DataFileCache } from '../../lib/lake/data-file-cache';
import { REJECTED_ROOT } from '../../lib/lake/schema';
import { registerGauge } from '../../lib/service/metrics';
import { mapErrorTo503 } from '../../lib/http/problem';
import { ApiRouter } from '../../lib/http/api-router';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { sleep, runPeriodically } from '../../lib/support/async';
import { MINUTE_MS } from '../../lib/support/units';
import { TableAudit } from './audit/table-audit';
import { TableBuilder } from './table-builder';
import { LAKE_SETTINGS } from './settings';
import { DataFileFactory } from './parquet/data-file-factory';

const HDFS_CHECK_INTERVAL_MS = 2000;
const VACUUM_CHECK_INTERVAL_MS = 2000;
const MIN_POLL_INTERVAL_MS = 20;
const MAX_POLL_INTERVAL_MS = 1000;

runService('lake', LAKE_SETTINGS, ({ settings, log, metrics, shutdownSignal }) => {
  // A lower priority leaves the CPU to the ingestors when both are busy.
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  const hdfs = new HdfsClient(settings.OLH_WEBHDFS_URLS, settings.OLH_HDFS_USER);
  const fileCache = new DataFileCache(hdfs, settings.OLH_DATA_DIR);
  const fileFactory = new DataFileFactory(hdfs, fileCache, settings.OLH_LAKE_MEMORY_MB);
  // An audit runs concurrently with the builder, so it has a separate, smaller memory limit.
  const auditFileFactory = new DataFileFactory(hdfs, fileCache, Math.floor(settings.OLH_LAKE_MEMORY_MB / 2));
  const builder = new TableBuilder(
    fileFactory,
    settings.OLH_LAKE_COMMIT_MS,
    settings.OLH_LAKE_KEEP_MINUTES * MINUTE_MS,
    log,
  );
  const healthTracker = new HealthTracker(log);

  const pollIntervalMs = Math.min(Math.max(settings.OLH_LAKE_COMMIT_MS, MIN_POLL_INTERVAL_MS), MAX_POLL_INTERVAL_MS);
  const commitLoop = runPeriodically(0, shutdownSignal, async () => {
    const startedAt = Date.now();
    let intervalMs = MAX_POLL_INTERVAL_MS;
    await healthTracker.runTask('building the table', async () => {
      intervalMs = (await builder.commitNextBatch()) ? 0 : pollIntervalMs;
    });
    await sleep(startedAt + intervalMs - Date.now(), shutdownSignal);
  });

  healthTracker.scheduleTask('deleting expired files', VACUUM_CHECK_INTERVAL_MS, shutdownSignal, () =>
    builder.vacuumIfDue(),
  );

  let rejectedFileCount = 0;
  healthTracker.scheduleReadinessTask('reaching HDFS', HDFS_CHECK_INTERVAL_MS, shutdownSignal, async () => {
    rejectedFileCount = (await hdfs.listDirectory(REJECTED_ROOT)).length;
  });
  const getStatus = (): LakeStatus => ({ ...builder.getStatus(), rejectedFiles: rejectedFileCount });
  registerGauge(
    metrics,
    'olh_lake_behind_seconds',
    'Seconds since the oldest order that is in HDFS but not yet in the table was detected',
    () => getStatus().behindSeconds,
  );
  registerGauge(metrics, 'olh_lake_files', 'Data files in the table', () => getStatus().files);
  registerGauge(
    metrics,
    'olh_lake_rejected_files',
    `Files of quarantined invalid lines in ${REJECTED_ROOT}`,
    () => rejectedFileCount,
  );

  const api = new ApiRouter(settings.OLH_ALLOWED_HOSTS);
  api.addEndpoint(LAKE_STATUS_ENDPOINT, () => Promise.resolve(getStatus()));
  api.addEndpoint(REBUILD_ENDPOINT, (options) => mapErrorTo503(builder.rebuild(options)));
  api.addEndpoint(AUDIT_ENDPOINT, (query, response) => {
    const progress = createEmptyProgress();
    const lines = new TableAudit(builder, auditFileFactory, progress).run(query);
    return sendAuditLines(response, lines, query.progress ? { subject: 'table', progress } : undefined);
  });

  return {
    api,
    getReadinessErrors: () => healthTracker.listFailures(),
    getReadinessDetails: getStatus,
    drain: () => commitLoop,
  };
});
