import type { Logger } from 'pino';
import { coalesceCalls, sleep } from '../../support/async';
import type { KafkaCluster } from '../cluster';
import { BrokerError, ErrorCode, throwIfFailed } from '../errors';
import { createDescribeConfigsRequest, createSetConfigsRequest, ResourceType } from '../protocol/configs';
import { createKafkajsRequest } from '../protocol/kafkajs-request';
import { createReassignRequest } from '../protocol/reassign';
import {
  findCorrections,
  listConfigNames,
  MAX_MESSAGE_BYTES_SETTING,
  type TopicConfig,
  type TopicSpec,
} from './topic-config';

const TIMEOUT_MS = 5000;
const METADATA_POLL_INTERVAL_MS = 20;
const BROKER_DEFAULT = -1;
const REPLICATION_FACTOR = 3;
/** A broker creates a request's partitions in one step, and meanwhile processes no leader change. */
const TOPICS_PER_REQUEST = 50;

/** How often a service should call `checkTopics`. Kafka applies a topic's retention only every five minutes. */
export const TOPIC_CHECK_INTERVAL_MS = 5000;

/** The errors with which Kafka rejected the check or the correction of a topic, by topic name. */
type TopicErrors = Map<string, BrokerError>;

/** Creates topics, and corrects the settings that another client gave them. Concurrent callers share requests. */
export class TopicManager {
  private readonly requestedSpecs = new Map<string, TopicSpec>();
  private readonly checkedTopics = new Map<string, { readonly topicId: string; readonly maxMessageBytes: number }>();

  private readonly prepareRequestedTopics = coalesceCalls(async (): Promise<TopicErrors> => {
    let specs = [...this.requestedSpecs.values()];
    this.requestedSpecs.clear();
    const missing = specs.filter(({ name }) => !this.cluster.topics.has(name));
    while (missing.length > 0) await this.createTopics(missing.splice(0, TOPICS_PER_REQUEST));

    // A new topic's metadata reaches each broker asynchronously, after the controller has created it.
    const deadline = Date.now() + TIMEOUT_MS;
    const errors: TopicErrors = new Map();
    for (;;) {
      if (specs.some(({ name }) => !this.cluster.topics.has(name))) await this.cluster.refreshMetadata();
      specs = specs.filter(({ name }) => !this.isPrepared(name));
      for (const [name, error] of await this.correctTopics(specs)) errors.set(name, error);
      specs = specs.filter(({ name }) => !this.isPrepared(name) && !errors.has(name));
      const [unprepared] = specs;
      if (!unprepared) return errors;
      if (Date.now() > deadline) {
        throw new Error(`Topic ${unprepared.name} is not in the Kafka metadata after ${TIMEOUT_MS} ms`);
      }
      await sleep(METADATA_POLL_INTERVAL_MS);
    }
  });

  constructor(
    private readonly cluster: KafkaCluster,
    private readonly log?: Logger,
  ) {}

  /** Whether the topic exists, and its settings have been checked. */
  isPrepared(topic: string): boolean {
    const checked = this.checkedTopics.get(topic);
    return checked !== undefined && checked.topicId === this.cluster.topics.get(topic)?.id;
  }

  /** Returns the topic's `max.message.bytes` as of its last check, or Infinity if it is unchecked. */
  getMaxMessageBytes(topic: string): number {
    return this.checkedTopics.get(topic)?.maxMessageBytes ?? Infinity;
  }

  /** Makes the next `prepareTopics` call check this topic again. */
  invalidateTopic(topic: string): void {
    this.checkedTopics.delete(topic);
  }

  /** Resolves when each topic `isPrepared`. */
  async prepareTopics(specs: readonly TopicSpec[]): Promise<void> {
    for (const spec of specs) this.requestedSpecs.set(spec.name, spec);
    throwIfAnyTopicFailed(specs, await this.prepareRequestedTopics());
  }

  /** Creates the missing topics, and checks all of `specs`, including the topics that are already prepared. */
  async maintainTopics(specs: readonly TopicSpec[]): Promise<void> {
    await this.cluster.refreshMetadata();
    await this.checkTopics(specs.filter(({ name }) => this.isPrepared(name)));
    await this.prepareTopics(specs);
  }

  /** Corrects the settings of those topics that exist. If one can't be corrected, it throws after checking the others. */
  async checkTopics(specs: readonly TopicSpec[]): Promise<void> {
    throwIfAnyTopicFailed(specs, await this.correctTopics(specs));
  }

  private async correctTopics(specs: readonly TopicSpec[]): Promise<TopicErrors> {
    const errors: TopicErrors = new Map();
    const existing = specs.filter(({ name }) => this.cluster.topics.has(name));
    while (existing.length > 0) {
      const batch = new Map(existing.splice(0, TOPICS_PER_REQUEST).map((spec) => [spec.name, spec]));
      const topics = [...batch.values()].map((spec) => ({ name: spec.name, configNames: listConfigNames(spec) }));
      const { resources } = await this.cluster.sendToAnyBroker(
        'admin',
        createDescribeConfigsRequest(topics),
        TIMEOUT_MS,
      );
      for (const resource of resources) {
        const spec = batch.get(resource.resourceName);
        if (!spec || resource.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) continue;
        const entries = resource.configEntries.map(({ configName, configValue }) => [configName, configValue] as const);
        try {
          throwIfFailed(resource);
          await this.correctTopic(spec, Object.fromEntries(entries));
        } catch (error) {
          if (!(error instanceof BrokerError)) throw error;
          errors.set(spec.name, error);
        }
      }
    }
    return errors;
  }

  private async correctTopic(spec: TopicSpec, actual: TopicConfig): Promise<void> {
    const { cluster, log } = this;
    const topic = cluster.topics.get(spec.name);
    if (!topic) return;
    const { brokerIds } = cluster;

    const corrections = findCorrections(spec, actual, brokerIds.length);
    if (Object.keys(corrections).length > 0) {
      const request = createSetConfigsRequest(ResourceType.TOPIC, spec.name, corrections);
      (await cluster.sendToAnyBroker('admin', request, TIMEOUT_MS)).forEach(throwIfFailed);
      const found = Object.fromEntries(Object.keys(corrections).map((name) => [name, actual[name]]));
      log?.warn({ topic: spec.name, found, corrections }, "corrected a topic's settings");
    }
    if (spec.isDurable && brokerIds.length > 1 && topic.replicas.some(({ length }) => length === 1)) {
      const replicas = topic.replicas.map((replicaIds) =>
        [...new Set([...replicaIds, ...brokerIds])].slice(0, REPLICATION_FACTOR),
      );
      const request = createReassignRequest(spec.name, replicas, TIMEOUT_MS);
      (await cluster.sendToAnyBroker('admin', request, TIMEOUT_MS)).forEach(throwIfFailed);
      log?.warn({ topic: spec.name, replicas }, 'added replicas to a topic that had only one');
    }
    const maxMessageBytes = Number(corrections[MAX_MESSAGE_BYTES_SETTING] ?? actual[MAX_MESSAGE_BYTES_SETTING]);
    this.checkedTopics.set(spec.name, { topicId: topic.id, maxMessageBytes });
  }

  private async createTopics(specs: readonly TopicSpec[]): Promise<void> {
    const request = createKafkajsRequest<{ topicErrors: { errorCode: number }[] }>('CreateTopics', 3, {
      topics: specs.map(({ name: topic, partitions = BROKER_DEFAULT, config = {} }) => ({
        topic,
        numPartitions: partitions,
        replicationFactor: BROKER_DEFAULT,
        configEntries: Object.entries(config).map(([name, value]) => ({ name, value })),
      })),
      validateOnly: false,
      timeout: TIMEOUT_MS,
    });
    const { topicErrors } = await this.cluster.sendToAnyBroker('admin', request, TIMEOUT_MS);
    topicErrors.filter(({ errorCode }) => errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS).forEach(throwIfFailed);

    // Waiting for these topics before the next request prevents a burst of new topics from delaying leader changes.
    const deadline = Date.now() + TIMEOUT_MS;
    while (Date.now() < deadline) {
      await this.cluster.refreshMetadata();
      if (specs.every(({ name }) => this.cluster.topics.has(name))) return;
      await sleep(METADATA_POLL_INTERVAL_MS);
    }
    throw new Error(`Kafka created ${specs.length} topics, but not all are in its metadata after ${TIMEOUT_MS} ms`);
  }
}

function throwIfAnyTopicFailed(specs: readonly TopicSpec[], errors: TopicErrors): void {
  for (const { name } of specs) {
    const cause = errors.get(name);
    if (cause) throw new Error(`The settings of topic ${name} can't be corrected: ${cause.message}`, { cause });
  }
}
