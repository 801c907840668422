import type { KafkaCluster } from '../kafka/cluster';
import type { RecordPosition } from '../kafka/record';
import { RecordRejectedError, SendError } from '../kafka/producer/errors';
import { type ProducerRecord, KafkaProducer } from '../kafka/producer/producer';
import type { TopicManager } from '../kafka/admin/topic-manager';
import { Problem } from '../http/problem';
import type { HealthTracker } from '../health/health-tracker';
import { getErrorMessage } from '../support/errors';
import { createIntakeUnavailableProblem } from './unavailable';

const SEND_TASK_NAME = 'sending to Kafka';
const FAILURE_TTL_MS = 5000;

/**
 * Produces a sink's records, and maps Kafka errors to HTTP errors: an outage to a 503, which /readyz also reports, and
 * a permanent error to a 4xx.
 */
export class OrderPublisher {
  private readonly producer: KafkaProducer;
  /** A load balancer sends no requests to a service that isn't ready, so a timer has to clear the failure. */
  private readonly clearFailureTimer = setTimeout(
    () => this.healthTracker.clearFailure(SEND_TASK_NAME),
    FAILURE_TTL_MS,
  );

  constructor(
    readonly cluster: KafkaCluster,
    topicManager: TopicManager,
    timeoutMs: number,
    private readonly healthTracker: HealthTracker,
  ) {
    this.producer = new KafkaProducer(cluster, timeoutMs, topicManager);
  }

  refreshMetadata(): Promise<void> {
    return this.cluster
      .refreshMetadata()
      .catch((error: unknown) => this.handleSendError(new SendError(getErrorMessage(error), false)));
  }

  send(records: readonly ProducerRecord[]): Promise<RecordPosition[]> {
    return this.producer.send(records).catch((error: unknown) => this.handleSendError(error));
  }

  private handleSendError(error: unknown): never {
    if (error instanceof RecordRejectedError) throw toRejectionProblem(error);
    if (!(error instanceof SendError)) throw error;
    this.healthTracker.reportFailure(SEND_TASK_NAME, error);
    this.clearFailureTimer.refresh();
    throw createIntakeUnavailableProblem(`Kafka is unavailable (${error.message})`, error.mayBeStored);
  }
}

function toRejectionProblem({ message, isTooLarge, mayBeStored }: RecordRejectedError): Problem {
  // A 4xx guarantees that nothing was stored. The retry receives a 4xx, since the producer then knows the topic's
  // limit.
  if (mayBeStored) return createIntakeUnavailableProblem(message, true);
  return new Problem(
    isTooLarge ? 413 : 422,
    `${message}. Nothing was stored. The platform's operator must change the topic's settings.`,
  );
}
