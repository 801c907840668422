import {
  type Admin,
  ConfigResourceTypes,
  Kafka,
  type KafkaMessage,
  logLevel,
  type Message,
  Partitioners,
} from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { stopIdleTimer } from '../../lib/kafka/network/idle-timer';
import { waitUntil } from './wait-until';

stopIdleTimer(RequestQueue.prototype);

export type ConsumedMessage = KafkaMessage & { topic: string; partition: number };

const toConfigEntries = (config: Record<string, string>) =>
  Object.entries(config).map(([name, value]) => ({ name, value }));

/** A Kafka client on kafkajs's public API, which shares no record encoding with the product. */
export class PlainKafka {
  private readonly kafka: Kafka;

  constructor(brokers: string[]) {
    this.kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING, connectionTimeout: 10_000, retry: { retries: 8 } });
  }

  async withAdmin<T>(callback: (admin: Admin) => Promise<T>) {
    const admin = this.kafka.admin();
    await admin.connect();
    return callback(admin).finally(() => admin.disconnect());
  }

  async createTopic(topic: string, config: Record<string, string> = {}, replicationFactor = -1) {
    const topics = [{ topic, replicationFactor, configEntries: toConfigEntries(config) }];
    assert.ok(
      await this.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false })),
      `Topic ${topic} already exists`,
    );
    await waitUntil(() => this.withAdmin((admin) => admin.fetchTopicOffsets(topic)));
  }

  async getTopicConfig(name: string) {
    const request = { resources: [{ type: ConfigResourceTypes.TOPIC, name }], includeSynonyms: false };
    const { resources } = await this.withAdmin((admin) => admin.describeConfigs(request));
    return Object.fromEntries(
      resources[0].configEntries.map(({ configName, configValue }) => [configName, configValue]),
    );
  }

  /** Replaces all of the topic's configuration overrides. */
  async setTopicConfig(name: string, config: Record<string, string>) {
    const resources = [{ type: ConfigResourceTypes.TOPIC, name, configEntries: toConfigEntries(config) }];
    await this.withAdmin((admin) => admin.alterConfigs({ validateOnly: false, resources }));
  }

  async produceMessages(topic: string, messages: Message[]) {
    // If one partition of a new topic is not ready, kafkajs sends the other partitions' records again too.
    const producer = this.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, idempotent: true });
    await producer.connect();
    await producer.send({ topic, messages }).finally(() => producer.disconnect());
  }

  /**
   * Reads the topics up to their current end offsets. The last record of a partition must not be a transaction marker.
   */
  async readMessages(topics: string[]) {
    const pendingLastOffsets = new Map<string, number>();
    await this.withAdmin(async (admin) => {
      for (const topic of topics) {
        for (const { partition, low, high } of await admin.fetchTopicOffsets(topic)) {
          if (low !== high) pendingLastOffsets.set(`${topic}/${partition}`, Number(high) - 1);
        }
      }
    });

    const messages: ConsumedMessage[] = [];
    const consumer = this.kafka.consumer({ groupId: `test-${randomUUID()}`, maxWaitTimeInMs: 100 });
    await consumer.connect();
    try {
      await consumer.subscribe({ topics, fromBeginning: true });
      await consumer.run({
        autoCommit: false,
        eachBatch: async ({ batch: { topic, partition, messages: batch } }) => {
          const key = `${topic}/${partition}`;
          for (const message of batch) {
            if (!pendingLastOffsets.has(key)) return;
            messages.push({ ...message, topic, partition });
            if (Number(message.offset) === pendingLastOffsets.get(key)) pendingLastOffsets.delete(key);
          }
        },
      });
      await waitUntil(() => {
        if (pendingLastOffsets.size > 0) {
          throw new Error(`Partitions ${[...pendingLastOffsets.keys()]} were not read to their end offsets`);
        }
      });
    } finally {
      await consumer.disconnect();
    }
    return messages;
  }

  async readDeadLetters(businessId: string) {
    const topics = await this.withAdmin((admin) => admin.listTopics());
    const deadLetters = topics.includes('orders.DLT') ? await this.readMessages(['orders.DLT']) : [];
    return deadLetters.filter(({ headers }) => String(headers?.['kafka_dlt-original-topic']) === businessId);
  }
}
