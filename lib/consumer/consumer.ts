import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { DeadLetterIndex } from '../dead-letters/dead-letter-index';
import type { KafkaCluster } from '../kafka/cluster';
import { GroupCoordinator } from '../kafka/group/coordinator';
import { GroupMember } from '../kafka/group/member';
import { registerCounter } from '../service/metrics';
import { HealthTracker } from '../health/health-tracker';
import { sleep, runPeriodically } from '../support/async';
import { Assignment, type AssignmentContext } from './assignment';
import { DeadLetterWriter } from '../dead-letters/dead-letter-writer';
import type { Handler } from './handler';
import { addProgressMetrics } from './metrics';
import { type ConsumerProgress, computeProgress, formatBlockedTopic } from './progress';

const REJOIN_DELAY_MS = 250;
const BLOCKED_LOG_INTERVAL_MS = 2000;

export interface ConsumerOptions {
  /** The cluster to consume from. */
  readonly cluster: KafkaCluster;
  /** The Kafka consumer group, under which offsets are committed. */
  readonly groupId: string;
  /**
   * The static member id. It must be stable across restarts and unique within the group.
   * @default groupId
   */
  readonly instanceId?: string;
  /** The topic filter: returns whether to consume `topic`. It also applies to topics that are created later. */
  readonly follows: (topic: string) => boolean;
  /** Processes the fetched records. `inRounds` creates one. */
  readonly handler: Handler;
  /** @default the dead letters of `cluster` */
  readonly deadLetters?: DeadLetterIndex;
  /**
   * Whether the consumer may be deployed after Kafka has trimmed a topic. If so, records that were deleted before
   * its first fetch are not reported as skipped.
   * @default false
   */
  readonly allowTrimmedStart?: boolean;
  readonly log: Logger;
  readonly metrics: Registry;
}

/**
 * Consumes every topic that matches `follows`, including new ones, at least once and from the earliest offset. Each
 * topic is assigned to one member of the group. Every failure is reported and retried with backoff.
 */
export class Consumer {
  /** The number of records that were deleted from Kafka before this process read them. */
  skippedRecordCount = 0;
  private readonly context: AssignmentContext;
  private readonly log: Logger;
  /** Only logs when a topic becomes blocked or recovers. It does not affect readiness. */
  private readonly blockedTopicTracker: HealthTracker;
  private assignment: Assignment | undefined;

  constructor(options: ConsumerOptions) {
    const { cluster, groupId, instanceId = groupId, follows, handler, log, metrics } = options;
    const { deadLetters = new DeadLetterIndex(cluster), allowTrimmedStart = false } = options;
    const deadLetterCounter = registerCounter(metrics, 'olh_dead_letters_total', 'Dead letters written');
    const skippedRecordCounter = registerCounter(
      metrics,
      'olh_consumer_skipped_records_total',
      'Records deleted from Kafka before they were read',
    );
    addProgressMetrics(metrics, () => this.getProgress());

    const coordinator = new GroupCoordinator(cluster, groupId);
    this.log = log;
    this.blockedTopicTracker = new HealthTracker(log);
    this.context = {
      cluster,
      coordinator,
      handler,
      follows,
      member: new GroupMember(coordinator, instanceId),
      healthTracker: new HealthTracker(log),
      deadLetterWriter: new DeadLetterWriter(deadLetters, ({ origin }) => {
        deadLetterCounter.inc();
        log.warn(origin, 'sent a record to the dead-letter topic');
      }),
      onSkip: ({ topic, partition }, offset, count) => {
        if (allowTrimmedStart && offset === 0) return;
        skippedRecordCounter.inc(count);
        this.skippedRecordCount += count;
        log.error({ topic, partition, offset, count }, 'records were deleted from Kafka before they were read');
      },
      onTruncation: ({ topic, partition, offset: previousOffset }, offset) =>
        log.warn(
          { topic, partition, previousOffset, offset },
          'Kafka truncated the log; resuming from the truncation offset',
        ),
    };
  }

  /** Resolves after `shutdownSignal` is aborted, once the consumer has committed its offsets and left the group. */
  async run(shutdownSignal: AbortSignal): Promise<void> {
    const { member, coordinator, healthTracker } = this.context;
    void runPeriodically(BLOCKED_LOG_INTERVAL_MS, shutdownSignal, () => this.logBlockedTopics());

    while (!shutdownSignal.aborted) {
      await healthTracker.runTask('staying in the consumer group', async () => {
        const generation = await member.join();
        this.assignment = new Assignment(this.context, generation, await coordinator.fetchCommittedOffsets());
        this.log.info({ members: generation.memberInstanceIds }, 'joined the consumer group');
      });
      await (this.assignment?.run(shutdownSignal) ?? sleep(REJOIN_DELAY_MS, shutdownSignal));
      this.assignment = undefined;
    }
    await healthTracker.runTask('leaving the consumer group', () => member.leave());
  }

  getProgress(): ConsumerProgress {
    return computeProgress([...(this.assignment?.cursors.values() ?? [])], Date.now());
  }

  /** Returns the failures that affect the whole consumer. `getProgress` reports individual blocked topics. */
  getReadinessErrors(): string[] {
    const errors = this.context.healthTracker.listFailures();
    if (!this.assignment && errors.length === 0) errors.push('joining the consumer group');
    return errors;
  }

  private logBlockedTopics(): void {
    const [firstBlocked] = this.getProgress().blockedTopics;
    if (firstBlocked) this.blockedTopicTracker.reportFailure('reading a topic', formatBlockedTopic(firstBlocked));
    else this.blockedTopicTracker.clearFailure('reading a topic');
  }
}
