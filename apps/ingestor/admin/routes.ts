import { pipeline } from 'node:stream/promises';
import { AUDIT_ENDPOINT, RECONCILE_ENDPOINT, type ReconcileResult } from '../../../lib/api/audit';
import { DEAD_LETTER_ENDPOINTS } from '../../../lib/api/dead-letters';
import { type IngestorStatus, type ServiceStatus, STATUS_PATH } from '../../../lib/api/status';
import { createEmptyProgress, sendAuditLines } from '../../../lib/audit/audit-response';
import { readDeadLetterIds } from '../../../lib/dead-letters/id-list';
import { MAX_ORDER_BYTES } from '../../../lib/order/limits';
import { readBody } from '../../../lib/http/request-body';
import { mapErrorTo503, Problem } from '../../../lib/http/problem';
import type { ApiRouter } from '../../../lib/http/api-router';
import type { Auditor } from '../audit/auditor';
import type { DeadLetterService } from './dead-letter-service';
import { reconcileStorage } from './reconcile';
import type { StorageIdentity } from '../retention/storage-identity';
import type { IngestorMonitor } from '../monitor';
import { ACTIVITY_ENDPOINT } from '../../../lib/api/activity';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { streamActivity } from './activity-reader';
import { KAFKA_ENDPOINTS } from '../../../lib/api/kafka';
import { ORDER_ENDPOINTS } from '../../../lib/api/orders';
import { inspectCluster, readMessagePage } from './kafka-inspector';
import { locateOrder } from './order-locator';
import { addUncommittedOrderRoutes } from './uncommitted-order-routes';

export interface AdminRouteOptions {
  readonly monitor: IngestorMonitor;
  readonly checkServices: () => Promise<ServiceStatus[]>;
  readonly deadLetters: DeadLetterService;
  readonly identity: StorageIdentity;
  readonly auditor: Auditor;
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly dispatch: KafkaCluster | undefined;
  readonly shutdownSignal: AbortSignal;
}

/**
 * Adds the endpoints through which the console accesses the region's Kafka, since it is not on the region's network.
 */
export function addAdminRoutes(api: ApiRouter, options: AdminRouteOptions): void {
  const { monitor, checkServices, deadLetters, identity, auditor, regionId, cluster, shutdownSignal } = options;
  api.addEndpoint(
    {
      path: STATUS_PATH,
      summary: 'Get the status of the partitions assigned to this ingestor',
      responseDescription: "The lag, the blocked businesses and the health of the region's services.",
    },
    async (): Promise<IngestorStatus> => ({ ...monitor.getRegionStatus(), services: await checkServices() }),
  );
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.list, ({ all, limit, ...filter }) =>
    mapErrorTo503(deadLetters.list(all, filter, limit)),
  );
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.show, ({ id }) => mapErrorTo503(deadLetters.getDetail(id)));
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.discard, ({ id }) => mapErrorTo503(deadLetters.discard(id)));
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.discardByIds, async (_query, _response, request) =>
    mapErrorTo503(deadLetters.discardByIds(await readDeadLetterIds(request))),
  );
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.discardByFilter, (filter) =>
    mapErrorTo503(deadLetters.discardByFilter(filter)),
  );
  api.addEndpoint(DEAD_LETTER_ENDPOINTS.replay, async ({ id }, _response, request) => {
    const body = await readBody(request, MAX_ORDER_BYTES);
    return mapErrorTo503(deadLetters.replay(id, body.length > 0 ? body : undefined));
  });

  function selectCluster({ dispatch }: { dispatch: boolean }): KafkaCluster {
    if (!dispatch) return cluster;
    if (!options.dispatch) throw new Problem(404, 'This deployment has no gateway.');
    return options.dispatch;
  }
  api.addEndpoint(KAFKA_ENDPOINTS.view, (query) => mapErrorTo503(inspectCluster(selectCluster(query))));
  api.addEndpoint(KAFKA_ENDPOINTS.messages, async (query) => ({
    messages: await mapErrorTo503(readMessagePage(selectCluster(query), query, query.before)),
  }));
  api.addEndpoint(ORDER_ENDPOINTS.locate, async (order) => ({
    found: await mapErrorTo503(locateOrder(cluster, order)),
  }));
  addUncommittedOrderRoutes(api, options);

  api.addEndpoint(ACTIVITY_ENDPOINT, async (query, response) => {
    await mapErrorTo503(cluster.refreshMetadata());
    response.type('application/x-ndjson').flushHeaders();
    await pipeline(
      streamActivity(regionId, cluster, query, createDisconnectSignal(response, shutdownSignal)),
      response,
    );
  });

  api.addEndpoint(AUDIT_ENDPOINT, async (query, response) => {
    const progress = createEmptyProgress();
    const lines = await mapErrorTo503(auditor.start(query.businessId, progress));
    await sendAuditLines(response, lines, query.progress ? { subject: regionId, progress } : undefined);
  });
  api.addEndpoint(RECONCILE_ENDPOINT, async ({ force }): Promise<ReconcileResult> => {
    const mismatches = await mapErrorTo503(reconcileStorage(identity, auditor, force));
    return { regionIds: mismatches.length > 0 ? [regionId] : [] };
  });
}
