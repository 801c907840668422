import type { TopicSpec } from '../../../../../lib/kafka/admin/topic-config';
import type { KafkaRequest } from '../../../../../lib/kafka/network/connection';
import { formatTopicPartition, type PartitionRef } from '../../../../../lib/kafka/partitions';
import { decodeBatches } from '../../../../../lib/kafka/protocol/batch-decoder';
import type { ProduceResponse } from '../../../../../lib/kafka/protocol/produce';

const Decoder = jest.requireActual('kafkajs/src/protocol/decoder');

export const BROKER_A = 'broker-a:9092';
export const BROKER_B = 'broker-b:9092';
export const NO_LEADER = 'no leader';

export interface ReceivedBatch extends PartitionRef {
  readonly values: string[];
  readonly byteLength: number;
}

export interface ReceivedRequest {
  readonly broker: string;
  readonly receivedAt: number;
  readonly acks: number;
  readonly batches: ReceivedBatch[];
}

function decodeProduceRequest(payload: Buffer): Pick<ReceivedRequest, 'acks' | 'batches'> {
  const decoder = new Decoder(payload);
  decoder.readString(); // transactional id
  const acks = decoder.readInt16();
  decoder.readInt32(); // timeout
  const batchesByTopic = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray((): ReceivedBatch => {
      const partition = decoder.readInt32();
      const batch = decoder.readBytes();
      const { records } = decodeBatches({ batches: batch, abortedTransactions: [] }, 0);
      return { topic, partition, values: records.map(({ value }) => String(value)), byteLength: batch.length };
    });
  });
  return { acks, batches: batchesByTopic.flat() };
}

/** An in-memory implementation of the `KafkaCluster` members that `KafkaProducer` uses. It opens no sockets. */
export class FakeCluster {
  /** Each topic's leader addresses, by partition, or `NO_LEADER`. */
  readonly topics = new Map<string, { leaders: string[] }>();
  /** Every Produce request, including those that failed. */
  readonly requests: ReceivedRequest[] = [];
  readonly refreshMetadata = jest.fn(async () => {});
  /** Replace it to inject connection errors and delays. */
  readonly handleRequest = jest.fn(async (request: ReceivedRequest) => this.appendBatches(request));
  /** Replace it to inject error codes. A batch is appended only if its code is 0. */
  readonly getErrorCode = jest.fn<number, [ReceivedBatch]>(() => 0);
  private readonly logs = new Map<string, string[]>();
  private readonly connections = new Map<string, object>();

  getLeader({ topic, partition }: PartitionRef): string | undefined {
    const leader = this.topics.get(topic)?.leaders[partition];
    return leader === NO_LEADER ? undefined : leader;
  }

  getConnection(broker: string, purpose: string): object {
    return this.connections.getOrInsertComputed(`${purpose} ${broker}`, () => ({
      send: async ({ request }: KafkaRequest<ProduceResponse>) => {
        const { buffer } = (await request.encode()) as unknown as { buffer: Buffer };
        const received = { broker, receivedAt: Date.now(), ...decodeProduceRequest(buffer) };
        this.requests.push(received);
        return this.handleRequest(received);
      },
    }));
  }

  /** Returns the values that a partition has stored. */
  getLog(topic: string, partition = 0): string[] {
    return this.logs.getOrInsert(formatTopicPartition({ topic, partition }), []);
  }

  appendBatches({ batches }: ReceivedRequest): ProduceResponse {
    const topics = batches.map((batch) => {
      const { topic, partition, values } = batch;
      const log = this.getLog(topic, partition);
      const errorCode = this.getErrorCode(batch);
      const baseOffset = errorCode === 0 ? log.length : -1;
      if (errorCode === 0) log.push(...values);
      return { topicName: topic, partitions: [{ partition, errorCode, baseOffset: String(baseOffset) }] };
    });
    return { topics };
  }
}

/** An in-memory implementation of the `TopicManager` members that `KafkaProducer` uses. */
export class FakeTopicManager {
  /** The limit in Kafka. `getMaxMessageBytes` returns its value as of the topic's last preparation. */
  maxMessageBytes = Infinity;
  private readonly checkedLimits = new Map<string, number>();

  readonly prepareTopics = jest.fn(async (specs: readonly TopicSpec[]) => {
    // Like the real preparation, this one never completes synchronously.
    await Promise.resolve();
    for (const { name } of specs) {
      this.cluster.topics.getOrInsert(name, { leaders: [BROKER_A] });
      if (!this.isPrepared(name)) this.checkedLimits.set(name, this.maxMessageBytes);
    }
  });

  constructor(private readonly cluster: FakeCluster) {}

  isPrepared(topic: string): boolean {
    return this.checkedLimits.has(topic) && this.cluster.topics.has(topic);
  }

  getMaxMessageBytes(topic: string): number {
    return this.checkedLimits.get(topic) ?? Infinity;
  }

  invalidateTopic(topic: string): void {
    this.checkedLimits.delete(topic);
  }
}
