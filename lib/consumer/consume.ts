import type { Backlog } from '../api/status';
import type { Service, ServiceContext } from '../service/run-service';
import { Consumer, type ConsumerOptions } from './consumer';
import { formatBlockedTopic } from './progress';

/** A running consumer. It implements `Service`, so the `start` function of `runService` can return it. */
export interface ConsumerHandle extends Required<Omit<Service, 'api' | 'publicListener'>> {
  getReadinessDetails(): { backlog: Backlog };
  /** Whether a record at least `lagMs` old may be unprocessed. True while the consumer is unready or blocked. */
  hasLagOfAtLeast(lagMs: number): boolean;
}

/** Runs a consumer until the service shuts down. Returns its readiness checks and its drain function. */
export function consume(
  { log, metrics, shutdownSignal }: ServiceContext<unknown>,
  options: Omit<ConsumerOptions, 'log' | 'metrics'>,
): ConsumerHandle {
  const consumer = new Consumer({ allowTrimmedStart: true, ...options, log, metrics });
  const stopped = consumer.run(shutdownSignal);
  return {
    getReadinessErrors: () => consumer.getReadinessErrors(),
    getReadinessDetails() {
      const { lag, oldestSeconds, blockedTopics } = consumer.getProgress();
      const [firstBlocked] = blockedTopics;
      return { backlog: { records: lag, oldestSeconds, wait: firstBlocked && formatBlockedTopic(firstBlocked) } };
    },
    hasLagOfAtLeast(lagMs) {
      const { oldestSeconds, blockedTopics } = consumer.getProgress();
      return consumer.getReadinessErrors().length > 0 || blockedTopics.length > 0 || oldestSeconds * 1000 >= lagMs;
    },
    drain: () => stopped,
  };
}
