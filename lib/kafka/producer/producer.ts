import { Partitioners, type PartitionMetadata } from 'kafkajs';
import { withTimeout } from '../../support/async';
import { getErrorMessage } from '../../support/errors';
import { MIB } from '../../support/units';
import { encodeBatch, estimateRecordSize } from '../protocol/batch-encoder';
import type { KafkaCluster } from '../cluster';
import { BrokerError, classifyProduceError, ErrorCode, BrokerUnreachableError } from '../errors';
import { formatTopicPartition } from '../partitions';
import { type PartitionProduceData, createProduceRequest } from '../protocol/produce';
import { BatchField, type OutgoingRecord, type RecordPosition } from '../record';
import { type IndexedRecord, SendOperation } from './send-operation';
import { RecordRejectedError, SendError } from './errors';
import { packRecords, PartitionAccumulator } from './accumulator';
import { SEND_TIMEOUT_MS } from './defaults';
import type { TopicSpec } from '../admin/topic-config';
import { TopicManager } from '../admin/topic-manager';
import type { BrokerConnection } from '../network/connection';

/** How long a leader waits for its replicas to acknowledge. */
const BROKER_TIMEOUT_MS = 5000;
const RESPONSE_TIMEOUT_MS = BROKER_TIMEOUT_MS + 1000;
const RETRY_BACKOFF_MS = 50;
/** A broker syncs one connection's partitions to disk sequentially, and those of different connections in parallel. */
const PRODUCE_CONNECTIONS = ['produce 1', 'produce 2', 'produce 3', 'produce 4'] as const;
const MIN_PARTITIONS_PER_REQUEST = 8;
const MAX_REQUEST_BYTES = 2 * MIB;

/** Maps a key to the same partition as the Java client does. */
const selectPartition = Partitioners.DefaultPartitioner();

export interface ProducerRecord {
  readonly topic: TopicSpec;
  readonly record: OutgoingRecord;
}

/**
 * Writes records with `acks=all`, and batches concurrent calls into few requests. It replaces kafkajs's producer, which
 * can report success for records that it lost. A retry after a lost response may write a record twice.
 */
export class KafkaProducer {
  /** The accumulators, keyed by `topic/partition`. An empty accumulator is removed. */
  private readonly accumulators = new Map<string, PartitionAccumulator>();
  private readonly busyConnections = new Set<BrokerConnection>();
  private isDispatchScheduled = false;
  private retryTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly cluster: KafkaCluster,
    private readonly timeoutMs: number = SEND_TIMEOUT_MS,
    private readonly topicManager = new TopicManager(cluster),
  ) {}

  /**
   * Prepares any new topics, sends `records`, and resolves with their positions once Kafka has acknowledged them all.
   * @throws SendError, or its subclass RecordRejectedError, within `timeoutMs`.
   */
  async send(records: readonly ProducerRecord[]): Promise<RecordPosition[]> {
    const deadline = Date.now() + this.timeoutMs;
    if (records.some(({ topic }) => !this.topicManager.isPrepared(topic.name))) await this.prepareTopics(records);
    if (this.findOversizedRecord(records)) await this.throwIfStillOversized(records);

    const operation = new SendOperation(records.length, deadline);
    for (const [accumulator, partitionRecords] of this.groupByPartition(records)) {
      for (const { items, bytes } of packRecords(partitionRecords)) {
        accumulator.push(operation.createBatch(accumulator.topic, items, bytes));
      }
    }
    this.scheduleDispatch();
    return operation.positions;
  }

  private async prepareTopics(records: readonly ProducerRecord[]): Promise<void> {
    const preparation = this.topicManager.prepareTopics(records.map(({ topic }) => topic));
    try {
      await withTimeout(
        preparation,
        this.timeoutMs,
        () => new Error(`Timed out after ${this.timeoutMs} ms while creating or checking the Kafka topic`),
      );
    } catch (error) {
      throw new SendError(getErrorMessage(error), false);
    }
  }

  private findOversizedRecord(records: readonly ProducerRecord[]): ProducerRecord | undefined {
    return records.find(({ topic, record }) => {
      const maxBytes = this.topicManager.getMaxMessageBytes(topic.name);
      // The estimate is an upper bound, and much cheaper than encoding.
      return BatchField.RECORDS + estimateRecordSize(record) > maxBytes && encodeBatch([record], 0).length > maxBytes;
    });
  }

  /** Reloads the limit, which may have been raised. It runs before any record is sent, so the call fails atomically. */
  private async throwIfStillOversized(records: readonly ProducerRecord[]): Promise<void> {
    for (const { topic } of records) this.topicManager.invalidateTopic(topic.name);
    await this.prepareTopics(records);
    const oversized = this.findOversizedRecord(records);
    if (oversized) throw new RecordRejectedError(oversized.topic.name, ErrorCode.MESSAGE_TOO_LARGE, false);
  }

  /** Records that share a key's Buffer instance are partitioned with one hash computation. */
  private groupByPartition(records: readonly ProducerRecord[]): Map<PartitionAccumulator, IndexedRecord[]> {
    const cacheByTopic = new Map<string, Map<Buffer | null, PartitionAccumulator>>();
    const entries = records.map(({ topic, record }, index) => {
      const cache = cacheByTopic.getOrInsertComputed(topic.name, () => new Map<Buffer | null, PartitionAccumulator>());
      const accumulator = cache.getOrInsertComputed(record.key, () => this.getAccumulator(topic, record));
      return { accumulator, record, index };
    });
    return Map.groupBy(entries, ({ accumulator }) => accumulator);
  }

  private getAccumulator(spec: TopicSpec, record: OutgoingRecord): PartitionAccumulator {
    const topic = spec.name;
    const leaders = this.cluster.topics.get(topic)?.leaders;
    if (!leaders) throw new SendError(`Topic ${topic} was deleted before the records were sent`, false);
    // For a record with a key, the partitioner reads only the length of this array.
    const partitionMetadata = leaders as unknown as PartitionMetadata[];
    const partition = selectPartition({ topic, partitionMetadata, message: { key: record.key ?? '', value: null } });
    return this.accumulators.getOrInsertComputed(
      formatTopicPartition({ topic, partition }),
      () => new PartitionAccumulator(spec, partition),
    );
  }

  /** Dispatches at the end of this event loop iteration, so that concurrent calls share a batch. */
  private scheduleDispatch(): void {
    this.retryTimer ??= setInterval(() => this.expireAndDispatch(), RETRY_BACKOFF_MS);
    if (this.isDispatchScheduled) return;
    this.isDispatchScheduled = true;
    setImmediate(() => {
      this.isDispatchScheduled = false;
      this.dispatchBatches();
    });
  }

  private expireAndDispatch(): void {
    const now = Date.now();
    for (const accumulator of this.accumulators.values()) accumulator.expire(now);
    this.dispatchBatches();
    if (this.accumulators.size > 0) return;
    clearInterval(this.retryTimer);
    this.retryTimer = undefined;
  }

  private dispatchBatches(): void {
    const now = Date.now();
    for (const [key, accumulator] of this.accumulators) if (accumulator.isEmpty) this.accumulators.delete(key);
    const ready = [...this.accumulators.values()].filter((accumulator) => accumulator.isReady(now));
    for (const [leader, accumulators] of Map.groupBy(ready, (accumulator) => this.cluster.getLeader(accumulator))) {
      if (leader === undefined) {
        for (const accumulator of accumulators) {
          this.scheduleRetry(accumulator, `${formatTopicPartition(accumulator)} has no leader in Kafka`, false);
        }
      } else {
        this.distributeRequests(leader, accumulators);
      }
    }
  }

  /** Divides a broker's ready partitions among its idle connections. */
  private distributeRequests(broker: string, accumulators: PartitionAccumulator[]): void {
    const connections = PRODUCE_CONNECTIONS.map((purpose) => this.cluster.getConnection(broker, purpose));
    const idleConnections = connections.filter((connection) => !this.busyConnections.has(connection));
    // Each request has a fixed cost, so a small one is deferred while another request to this broker is in flight.
    if (accumulators.length < MIN_PARTITIONS_PER_REQUEST && idleConnections.length < connections.length) return;
    const partitionsPerRequest = Math.max(
      Math.ceil(accumulators.length / idleConnections.length),
      MIN_PARTITIONS_PER_REQUEST,
    );
    for (const connection of idleConnections) {
      if (accumulators.length === 0) break;
      void this.sendProduceRequest(connection, accumulators.splice(0, partitionsPerRequest));
    }
  }

  private async sendProduceRequest(
    connection: BrokerConnection,
    candidates: readonly PartitionAccumulator[],
  ): Promise<void> {
    const awaitingResponse = new Map<string, PartitionAccumulator>();
    const batches: PartitionProduceData[] = [];
    let requestBytes = 0;
    for (const accumulator of candidates) {
      const batch = encodeBatch(accumulator.takeBatch(), Date.now());
      const key = formatTopicPartition(accumulator);
      batches.push({ topic: accumulator.topic, partition: accumulator.partition, batch });
      awaitingResponse.set(key, accumulator);
      // Reinserting moves the partition to the end of the iteration order, so that full requests starve no partition.
      this.accumulators.delete(key);
      this.accumulators.set(key, accumulator);
      requestBytes += batch.length;
      if (requestBytes >= MAX_REQUEST_BYTES) break;
    }

    this.busyConnections.add(connection);
    let errorMessage = "Kafka's Produce response omitted the partition";
    let mayBeStored = true;
    try {
      const request = createProduceRequest(batches, BROKER_TIMEOUT_MS);
      const { topics } = await connection.send(request, RESPONSE_TIMEOUT_MS);
      for (const { topicName: topic, partitions } of topics) {
        for (const { partition, errorCode, baseOffset } of partitions) {
          const key = formatTopicPartition({ topic, partition });
          const accumulator = awaitingResponse.get(key);
          if (!accumulator) continue;
          awaitingResponse.delete(key);
          if (errorCode === 0) accumulator.acknowledge(Number(baseOffset));
          else this.handleErrorCode(accumulator, errorCode);
        }
      }
    } catch (error) {
      errorMessage = getErrorMessage(error);
      mayBeStored = !(error instanceof BrokerUnreachableError);
    }
    for (const accumulator of awaitingResponse.values()) this.scheduleRetry(accumulator, errorMessage, mayBeStored);
    this.busyConnections.delete(connection);
    this.scheduleDispatch();
  }

  private handleErrorCode(accumulator: PartitionAccumulator, errorCode: number): void {
    const errorClass = classifyProduceError(errorCode);
    if (errorClass === 'retriable') return this.scheduleRetry(accumulator, new BrokerError(errorCode).message, true);
    if (errorClass === 'too large' && accumulator.shrinkBatch()) return;
    // The topic's settings may have changed since they were checked.
    this.topicManager.invalidateTopic(accumulator.topic);
    accumulator.rejectBatch(errorCode);
  }

  private scheduleRetry(accumulator: PartitionAccumulator, errorMessage: string, mayBeStored: boolean): void {
    accumulator.requeue(errorMessage, mayBeStored);
    accumulator.retryAt = Date.now() + RETRY_BACKOFF_MS;
    const recovery = this.cluster.topics.has(accumulator.topic)
      ? this.cluster.refreshMetadata()
      : this.topicManager.prepareTopics([accumulator.spec]);
    // A failure can be ignored: the next attempt then fails too, and repeats this recovery.
    recovery.catch(() => undefined);
  }
}
