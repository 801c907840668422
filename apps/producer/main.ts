import { consume, type ConsumerHandle } from '../../lib/consumer/consume';
import { DeadLetterIndex } from '../../lib/dead-letters/dead-letter-index';
import { enlargeBufferPool } from '../../lib/intake/buffer-pool';
import { createIntakeRouter } from '../../lib/intake/router';
import { OrderPublisher } from '../../lib/intake/order-publisher';
import { describeIntakeApi } from '../../lib/intake/openapi';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { TOPIC_CHECK_INTERVAL_MS, TopicManager } from '../../lib/kafka/admin/topic-manager';
import { registerGauge } from '../../lib/service/metrics';
import { monitorTopics } from '../../lib/service/monitor-topics';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { getBusinessTopic, isBusinessTopic } from '../../lib/topics/business-orders';
import { getDispatchQueue, getRelayGroupId } from '../../lib/topics/dispatch-queues';
import { BusinessLimiter } from './business-limit';
import { KafkaSink, RECEIPT_SCHEMA } from './kafka-sink';
import { createRelayHandler } from './relay';
import { PRODUCER_SETTINGS } from './settings';

const METADATA_REFRESH_INTERVAL_MS = 2000;

enlargeBufferPool();

runService('producer', PRODUCER_SETTINGS, (context) => {
  const { settings, log, metrics, shutdownSignal } = context;
  const regionId = settings.OLH_REGION_ID;
  const healthTracker = new HealthTracker(log);
  const cluster = new KafkaCluster(settings.OLH_KAFKA_BROKERS, `producer-${regionId}`);
  const businessLimiter = new BusinessLimiter(cluster, settings.OLH_MAX_BUSINESSES);
  const topicManager = new TopicManager(cluster, log);
  const publisher = new OrderPublisher(cluster, topicManager, settings.OLH_SEND_TIMEOUT_MS, healthTracker);
  const sink = new KafkaSink(regionId, publisher, businessLimiter);
  healthTracker.scheduleReadinessTask(
    'reaching Kafka',
    METADATA_REFRESH_INTERVAL_MS,
    shutdownSignal,
    cluster.refreshMetadata,
  );
  healthTracker.scheduleReadinessTask(
    "checking the topics' settings",
    TOPIC_CHECK_INTERVAL_MS,
    shutdownSignal,
    async () => {
      await cluster.refreshMetadata();
      await topicManager.checkTopics([...cluster.topics.keys()].filter(isBusinessTopic).map(getBusinessTopic));
    },
  );
  registerGauge(metrics, 'olh_businesses', 'Businesses that have a topic in this region', () =>
    businessLimiter.countBusinesses(Date.now()),
  );
  registerGauge(
    metrics,
    'olh_businesses_limit',
    'Maximum number of businesses in this region',
    () => businessLimiter.limit,
  );

  function startRelay(): ConsumerHandle {
    const dispatch = new KafkaCluster(settings.OLH_DISPATCH_BROKERS, `producer-${regionId}`);
    const queue = getDispatchQueue(regionId);
    monitorTopics(context, healthTracker, dispatch, [queue]);
    return consume(context, {
      cluster: dispatch,
      groupId: getRelayGroupId(regionId),
      follows: (topic) => topic === queue.name,
      handler: createRelayHandler(regionId, sink),
      deadLetters: new DeadLetterIndex(cluster),
      allowTrimmedStart: false,
    });
  }
  const relay = settings.OLH_DISPATCH_BROKERS.length > 0 ? startRelay() : undefined;

  return {
    ...relay,
    api: { ...describeIntakeApi(RECEIPT_SCHEMA), router: createIntakeRouter(sink, metrics) },
    getReadinessErrors: () => [...healthTracker.listFailures(), ...(relay?.getReadinessErrors() ?? [])],
  };
});
