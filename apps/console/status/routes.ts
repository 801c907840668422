import { LAKE_STATUS_ENDPOINT, type LakeStatus } from '../../../lib/api/lake';
import { STATUS_PATH } from '../../../lib/api/status';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { checkHealth } from '../../../lib/hdfs/health';
import { createHealthChecker } from '../../../lib/health/health-checker';
import type { ApiRouter } from '../../../lib/http/api-router';
import { listJournalRegions } from '../../../lib/journal/journal-reader';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { withTimeout } from '../../../lib/support/async';
import { getErrorMessage } from '../../../lib/support/errors';
import { discoverIngestors } from '../regions/ingestor-discovery';
import type { ConsoleSettings } from '../settings';
import { readQueueLags } from './dispatch-lag';
import { buildPlatformStatus, type StatusInputs } from './platform-status';

const REQUEST_TIMEOUT_MS = 2000;

export function addStatusRoutes(
  api: ApiRouter,
  hdfs: HdfsClient,
  dispatch: KafkaCluster,
  settings: ConsoleSettings,
): void {
  const checkServices = createHealthChecker(settings.OLH_WATCH);

  async function fetchHdfsStatus(): Promise<StatusInputs['hdfs']> {
    try {
      return { status: await checkHealth(hdfs), regionIds: await listJournalRegions(hdfs) };
    } catch (error) {
      return { problem: getErrorMessage(error) };
    }
  }

  /** Ignores a failure, because the lake's health check already reports it. */
  const fetchLakeStatus = (): Promise<LakeStatus | undefined> =>
    fetch(settings.OLH_LAKE_URL + LAKE_STATUS_ENDPOINT.path, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
      .then((response) => response.json() as Promise<LakeStatus>)
      .catch(() => undefined);

  async function fetchQueueLags(): Promise<StatusInputs['queues']> {
    if (dispatch.bootstrapBrokers.length === 0) return undefined;
    const createTimeoutError = (): Error => new Error(`no response in ${REQUEST_TIMEOUT_MS} ms`);
    return withTimeout(readQueueLags(dispatch), REQUEST_TIMEOUT_MS, createTimeoutError).then(
      (lags) => ({ lags }),
      (error: unknown) => ({
        problem: `The number of orders pending at the gateway is unknown: ${getErrorMessage(error)}`,
      }),
    );
  }

  api.addEndpoint(
    {
      path: STATUS_PATH,
      summary: 'The health of the platform',
      responseDescription: 'The health of every service, and the lag of each region.',
    },
    async () => {
      const [services, ingestors, hdfsState, lake, queues] = await Promise.all([
        checkServices(),
        discoverIngestors(settings.OLH_INGESTOR_URLS),
        fetchHdfsStatus(),
        fetchLakeStatus(),
        fetchQueueLags(),
      ]);
      const status = buildPlatformStatus({
        deployment: settings.OLH_DEPLOYMENT,
        services,
        ingestors: ingestors.map(({ status }) => status),
        hdfs: hdfsState,
        queues,
      });
      return { ...status, lake };
    },
  );
}
