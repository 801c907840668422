import type { Registry } from 'prom-client';
import { registerGauge, registerLabelledGauge } from '../service/metrics';
import { MAX_LISTED_BLOCKED_TOPICS, type ConsumerProgress } from './progress';

export function addProgressMetrics(metrics: Registry, getProgress: () => ConsumerProgress): void {
  registerGauge(metrics, 'olh_consumer_lag_records', 'Unprocessed records in Kafka', () => getProgress().lag);
  registerGauge(
    metrics,
    'olh_consumer_oldest_record_seconds',
    'Age of the oldest unprocessed record',
    () => getProgress().oldestSeconds,
  );
  registerGauge(
    metrics,
    'olh_consumer_waiting_topics',
    'Topics that are blocked by a failure',
    () => getProgress().blockedTopics.length,
  );
  registerLabelledGauge(
    metrics,
    'olh_consumer_wait',
    `1 for each of the first ${MAX_LISTED_BLOCKED_TOPICS} blocked topics, with its cause`,
    ['topic', 'cause'],
    () => getProgress().blockedTopics.slice(0, MAX_LISTED_BLOCKED_TOPICS),
  );
}
