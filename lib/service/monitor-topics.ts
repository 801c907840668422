import type { KafkaCluster } from '../kafka/cluster';
import type { TopicSpec } from '../kafka/admin/topic-config';
import { TOPIC_CHECK_INTERVAL_MS, TopicManager } from '../kafka/admin/topic-manager';
import type { ServiceContext } from './run-service';
import type { HealthTracker } from '../health/health-tracker';

/**
 * Creates a service's topics before it is ready, so that no client creates them with the brokers' defaults, and
 * then periodically corrects their configuration.
 */
export function monitorTopics(
  { log, shutdownSignal }: Pick<ServiceContext<unknown>, 'log' | 'shutdownSignal'>,
  healthTracker: HealthTracker,
  cluster: KafkaCluster,
  specs: readonly TopicSpec[],
): void {
  const topicManager = new TopicManager(cluster, log);
  const topicNames = specs.map(({ name }) => name).join(' and ');
  healthTracker.scheduleReadinessTask(`preparing ${topicNames}`, TOPIC_CHECK_INTERVAL_MS, shutdownSignal, () =>
    topicManager.maintainTopics(specs),
  );
}
