import { parseEventIdParameter, ORDER_STATUS_ROUTE } from '../../lib/api/order-status';
import { TOKEN_ISSUER } from '../../lib/api/tokens';
import { enlargeBufferPool } from '../../lib/intake/buffer-pool';
import { createIntakeRouter } from '../../lib/intake/router';
import { OrderPublisher } from '../../lib/intake/order-publisher';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { TOPIC_CHECK_INTERVAL_MS, TopicManager } from '../../lib/kafka/admin/topic-manager';
import { monitorTopics } from '../../lib/service/monitor-topics';
import { StatusRegionRegistry } from '../../lib/order-status/status-region-registry';
import { sendJson } from '../../lib/http/problem';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { createScopeEnricher } from '../../lib/tokens/scope';
import { TokenRegistry } from '../../lib/tokens/token-registry';
import { isDispatchQueue, getDispatchQueue, getQueueRegionId } from '../../lib/topics/dispatch-queues';
import { STATUS_REGIONS } from '../../lib/topics/status-regions';
import { TOKENS } from '../../lib/topics/tokens';
import { Authenticator } from './authenticator';
import { DayFileLimiter } from './day-file-limiter';
import { DispatchSink } from './dispatch-sink';
import { createPublicListener } from './public-listener';
import { createPlatformIssuer, createProviderIssuers } from './issuers';
import { GATEWAY_API } from './openapi';
import { findOrderStatus } from './order-statuses';
import { GATEWAY_SETTINGS } from './settings';

const TOKEN_SYNC_INTERVAL_MS = 1000;

enlargeBufferPool();

runService('gateway', GATEWAY_SETTINGS, ({ settings, log, metrics, shutdownSignal }) => {
  const healthTracker = new HealthTracker(log);
  const dispatch = new KafkaCluster(settings.OLH_DISPATCH_BROKERS, 'gateway');
  const registry = new TokenRegistry(dispatch);
  healthTracker.scheduleReadinessTask('reading the tokens from Kafka', TOKEN_SYNC_INTERVAL_MS, shutdownSignal, () =>
    registry.catchUp(),
  );

  monitorTopics({ log, shutdownSignal }, healthTracker, dispatch, [TOKENS, STATUS_REGIONS]);
  // While a region is down, its queue has the only copy of its orders, and its producer can't check the queue's
  // settings.
  const topicManager = new TopicManager(dispatch, log);
  healthTracker.scheduleReadinessTask("checking the queues' settings", TOPIC_CHECK_INTERVAL_MS, shutdownSignal, () =>
    topicManager.checkTopics(
      [...dispatch.topics.keys()].filter(isDispatchQueue).map(getQueueRegionId).map(getDispatchQueue),
    ),
  );

  const issuers = new Map([...createProviderIssuers(settings), [TOKEN_ISSUER, createPlatformIssuer(registry)]]);
  const authenticator = new Authenticator(issuers, settings.OLH_RATE_LIMIT);
  const dayFileLimiter = new DayFileLimiter(settings.OLH_DAY_FILE_LIMIT);
  const sink = new DispatchSink(
    new OrderPublisher(dispatch, topicManager, settings.OLH_SEND_TIMEOUT_MS, healthTracker),
  );
  const statusSources = { urls: settings.OLH_ORDER_STATUS_URLS, registry: new StatusRegionRegistry(dispatch) };

  const router = createIntakeRouter(sink, metrics, async ({ headers }) => {
    const { scope, digest } = await authenticator.authenticate(headers.authorization);
    return {
      enrich: createScopeEnricher(scope),
      admitOrders: (orders) => dayFileLimiter.admitOrders(digest, orders, Date.now()),
    };
  });
  router.get(ORDER_STATUS_ROUTE, async ({ headers, params }, response) => {
    const { scope } = await authenticator.authenticate(headers.authorization);
    sendJson(response, 200, await findOrderStatus(statusSources, parseEventIdParameter(params), scope));
  });

  return {
    api: { ...GATEWAY_API, router },
    publicListener: createPublicListener(settings),
    getReadinessErrors: () => healthTracker.listFailures(),
  };
});
