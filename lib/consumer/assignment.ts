import type { DecodedRecords } from '../kafka/protocol/batch-decoder';
import type { KafkaCluster } from '../kafka/cluster';
import { BrokerError, ErrorCode } from '../kafka/errors';
import { type CommittedOffset, getCommittedPosition, type GroupCoordinator } from '../kafka/group/coordinator';
import { type Generation, type GroupMember, isRejoinRequired } from '../kafka/group/member';
import { formatTopicPartition } from '../kafka/partitions';
import type { HealthTracker } from '../health/health-tracker';
import { coalesceCalls, sleep, runPeriodically } from '../support/async';
import { getErrorMessage } from '../support/errors';
import { PartitionCursor } from './partition-cursor';
import type { DeadLetterWriter } from '../dead-letters/dead-letter-writer';
import { getCursorKey, Fetcher, type FetchListener } from './fetcher';
import type { Handler } from './handler';
import { selectTopicOwner } from './topic-assignor';
import { getRecordOrigin, copyRecord } from '../kafka/record';

const HEARTBEAT_INTERVAL_MS = 1000;
const COMMIT_INTERVAL_MS = 200;
const DISCOVERY_INTERVAL_MS = 50;
const DRAIN_TIMEOUT_MS = 5000;

export interface AssignmentContext extends Pick<FetchListener, 'onSkip' | 'onTruncation'> {
  readonly cluster: KafkaCluster;
  readonly coordinator: GroupCoordinator;
  readonly member: GroupMember;
  readonly deadLetterWriter: DeadLetterWriter;
  readonly healthTracker: HealthTracker;
  readonly handler: Handler;
  follows(topic: string): boolean;
}

/** A member's work during one generation of its group: it discovers its topics, fetches them and commits offsets. */
export class Assignment {
  readonly cursors = new Map<string, PartitionCursor>();
  /** Aborted when the member no longer owns this generation's partitions. */
  private readonly revocation = new AbortController();
  private readonly ownersByTopic = new Map<string, string | undefined>();
  private readonly fetchers = new Map<string, Fetcher>();
  private readonly pendingBatches = new Set<Promise<void>>();

  private readonly sendHeartbeat = coalesceCalls(async (): Promise<void> => {
    this.revocation.signal.throwIfAborted();
    await this.context.member.sendHeartbeat(this.generation).catch((error: unknown) => {
      if (isRejoinRequired(error)) this.revocation.abort(error);
      throw error;
    });
  });

  constructor(
    private readonly context: AssignmentContext,
    private readonly generation: Generation,
    private readonly committedOffsets: Map<string, CommittedOffset>,
  ) {}

  /** Resolves when the generation ends or `shutdownSignal` is aborted, after committing the processed offsets. */
  async run(shutdownSignal: AbortSignal): Promise<void> {
    const { healthTracker, cluster } = this.context;
    const signal = AbortSignal.any([shutdownSignal, this.revocation.signal]);
    const commitOffsets = coalesceCalls(() => healthTracker.runTask('committing offsets', () => this.commitOffsets()));

    void runPeriodically(COMMIT_INTERVAL_MS, signal, commitOffsets);
    void runPeriodically(HEARTBEAT_INTERVAL_MS, signal, async () => {
      await healthTracker.runTask('staying in the consumer group', () =>
        this.sendHeartbeat().catch(throwUnlessRejoinRequired),
      );
    });
    void runPeriodically(DISCOVERY_INTERVAL_MS, signal, async () => {
      await healthTracker.runTask('listing topics', () => cluster.refreshMetadata());
      if (!signal.aborted) this.discoverPartitions(signal);
      // The broker's cost of a metadata request grows with the topic count, so the interval grows by 1 ms per topic.
      await sleep(cluster.topics.size, signal);
    });
    while (!signal.aborted) await sleep(60_000, signal);

    await Promise.race([Promise.all(this.pendingBatches), sleep(DRAIN_TIMEOUT_MS, this.revocation.signal)]);
    for (const cursor of this.cursors.values()) cursor.rewind();
    await Promise.race([commitOffsets(), sleep(DRAIN_TIMEOUT_MS)]);
    this.revocation.abort(new Error('the consumer has released its partitions'));
  }

  private discoverPartitions(signal: AbortSignal): void {
    this.updateExistingCursors();
    const newCursors = this.addNewCursors();
    if (newCursors.size > 0) {
      for (const fetcher of this.fetchers.values()) void fetcher.fetchNewPartitions(newCursors, signal);
    }
    this.startMissingFetchers(signal);
  }

  /** Removes the cursors of deleted or recreated topics, and backs off those whose partition has no leader. */
  private updateExistingCursors(): void {
    const { cluster } = this.context;
    for (const [key, cursor] of this.cursors) {
      if (cluster.topics.get(cursor.topic)?.id !== cursor.topicId) {
        cursor.rewind();
        this.cursors.delete(key);
      } else if (cluster.getLeader(cursor) === undefined) {
        cursor.backOff('the partition has no leader in Kafka', Date.now());
      }
    }
  }

  /** Creates a cursor for each owned partition that has none, and returns the new cursors. */
  private addNewCursors(): Set<PartitionCursor> {
    const newCursors = new Set<PartitionCursor>();
    for (const { name: topic, id: topicId, leaders } of this.context.cluster.topics.values()) {
      if (!this.context.follows(topic) || !this.isTopicOwner(topic)) continue;
      for (const partition of leaders.keys()) {
        const key = getCursorKey({ topicId, partition });
        if (this.cursors.has(key)) continue;
        const committed = this.committedOffsets.get(formatTopicPartition({ topic, partition }));
        const cursor = new PartitionCursor(topic, topicId, partition, getCommittedPosition(topicId, committed));
        this.cursors.set(key, cursor);
        newCursors.add(cursor);
      }
    }
    return newCursors;
  }

  private isTopicOwner(topic: string): boolean {
    const { memberInstanceIds, instanceId } = this.generation;
    const owner = this.ownersByTopic.getOrInsertComputed(topic, () => selectTopicOwner(topic, memberInstanceIds));
    return owner === instanceId;
  }

  private startMissingFetchers(signal: AbortSignal): void {
    const { cluster } = this.context;
    for (const broker of cluster.brokers.filter((address) => !this.fetchers.has(address))) {
      const fetcher = new Fetcher(
        cluster,
        broker,
        this.cursors,
        {
          onRecords: (cursor, decoded, byteCount) => this.dispatchBatch(cursor, decoded, byteCount),
          onSkip: (cursor, offset, count) => this.context.onSkip(cursor, offset, count),
          onTruncation: (cursor, offset) => this.context.onTruncation(cursor, offset),
        },
        this.context.handler.borrowsRecords ?? false,
      );
      this.fetchers.set(broker, fetcher);
      void fetcher.run(signal).finally(() => this.fetchers.delete(broker));
    }
  }

  private dispatchBatch(cursor: PartitionCursor, decoded: DecodedRecords, byteCount: number): void {
    const { records, nextOffset, leaderEpoch, compactedCount } = decoded;
    const { handler, deadLetterWriter, coordinator } = this.context;
    const { topic, topicId, partition, offset } = cursor;
    const now = Date.now();
    const inFlightBatch = cursor.beginBatch(
      { nextOffset, leaderEpoch, byteCount, timestamp: records[0]?.timestamp ?? now },
      now,
    );
    const retryLater = (cause: unknown): void => inFlightBatch.cancel(getErrorMessage(cause), Date.now());
    const deadLetterWrites: Promise<void>[] = [];

    const completion = handler
      .handle({
        topic,
        topicId,
        partition,
        records,
        retryLater,
        isCancelled: () => inFlightBatch.isCancelled(),
        confirmAssignment: this.sendHeartbeat,
        sendToDeadLetters: (record, reason) => {
          const deadLetter = {
            origin: getRecordOrigin(cursor, record),
            consumer: coordinator.groupId,
            reason,
            record: copyRecord(record),
          };
          deadLetterWrites.push(deadLetterWriter.write(deadLetter).catch(retryLater));
        },
      })
      .catch(retryLater)
      .then(async () => {
        await Promise.all(deadLetterWrites);
        // A cancelled batch is fetched again, so its compacted records would be counted twice.
        if (compactedCount > 0 && !inFlightBatch.isCancelled()) this.context.onSkip(cursor, offset, compactedCount);
        inFlightBatch.release();
        this.pendingBatches.delete(completion);
      });
    this.pendingBatches.add(completion);
  }

  private async commitOffsets(): Promise<void> {
    const uncommitted = [...this.cursors.values()]
      .filter((cursor) => cursor.hasUncommittedProgress)
      .map((cursor) => {
        const { topic, topicId, partition, processedOffset: offset, processedEpoch: leaderEpoch } = cursor;
        return { cursor, entry: { topic, topicId, partition, offset, leaderEpoch } };
      });
    await this.context.handler.checkpoint?.();
    if (uncommitted.length === 0) return;

    const errorCodes = await this.context.coordinator.commitOffsets(
      this.generation,
      uncommitted.map(({ entry }) => entry),
    );
    for (const { cursor, entry } of uncommitted) {
      const errorCode = errorCodes.get(formatTopicPartition(entry)) ?? -1;
      // A deleted topic needs no committed offset.
      if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) continue;
      if (errorCode !== 0) return throwUnlessRejoinRequired(new BrokerError(errorCode));
      cursor.committed = entry;
      this.committedOffsets.set(formatTopicPartition(entry), entry);
    }
  }
}

/** A rebalance is not a failure. The heartbeat detects it and ends the assignment. */
function throwUnlessRejoinRequired(error: unknown): void {
  if (!isRejoinRequired(error)) throw error;
}
