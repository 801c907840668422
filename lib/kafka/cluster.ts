import { coalesceCalls } from '../support/async';
import { BrokerConnection, type KafkaRequest } from './network/connection';
import { BrokerUnreachableError } from './errors';
import type { PartitionRef } from './partitions';
import { type ClusterMetadata, createMetadataRequest, type TopicMetadata } from './protocol/metadata';
import { createReusingAllocator } from './network/frame-reader';

const METADATA_TIMEOUT_MS = 3000;

/** A broker processes a connection's requests sequentially, so each kind of request that may block has its own. */
export type ConnectionPurpose =
  'metadata' | 'admin' | `produce ${number}` | 'first fetch' | 'group' | 'commit' | 'read' | 'query' | 'disks';

/** A client for one Kafka cluster. It caches the cluster's metadata and pools the connections to its brokers. */
export class KafkaCluster {
  private metadata: ClusterMetadata = { brokers: new Map(), topics: new Map() };
  private readonly connections = new Map<string, BrokerConnection>();
  private preferredBrokerIndex = 0;

  /** Reloads the metadata. On failure the cached metadata is retained, so that the cluster does not appear empty. */
  readonly refreshMetadata = coalesceCalls(async (): Promise<void> => {
    const metadata = await this.sendToAnyBroker('metadata', createMetadataRequest(), METADATA_TIMEOUT_MS);
    if (metadata.brokers.size === 0) {
      this.preferredBrokerIndex++;
      throw new Error('Kafka has no live broker yet');
    }
    this.metadata = metadata;
  });

  /**
   * @param bootstrapBrokers `host:port` of the brokers to request metadata from.
   * @param clientId Identifies this client in the brokers' logs.
   */
  constructor(
    readonly bootstrapBrokers: readonly string[],
    private readonly clientId: string,
  ) {}

  get topics(): ReadonlyMap<string, TopicMetadata> {
    return this.metadata.topics;
  }

  /** `host:port` of each live broker. */
  get brokers(): string[] {
    return [...this.metadata.brokers.values()];
  }

  get brokerIds(): number[] {
    return [...this.metadata.brokers.keys()];
  }

  listPartitions(topic: string): (PartitionRef & { readonly topicId: string })[] {
    const { id: topicId = '', leaders = [] } = this.topics.get(topic) ?? {};
    return leaders.map((_, partition) => ({ topic, topicId, partition }));
  }

  listMatchingPartitions(topicFilter: (topic: string) => boolean): ReturnType<KafkaCluster['listPartitions']> {
    return [...this.topics.keys()].filter(topicFilter).flatMap((topic) => this.listPartitions(topic));
  }

  /** Returns `host:port` of the partition's leader, or undefined if it has none. */
  getLeader({ topic, partition }: PartitionRef): string | undefined {
    return this.metadata.brokers.get(this.topics.get(topic)?.leaders[partition] ?? -1);
  }

  getConnection(address: string, purpose: ConnectionPurpose): BrokerConnection {
    return this.connections.getOrInsertComputed(
      `${purpose} ${address}`,
      () => new BrokerConnection(address, this.clientId),
    );
  }

  /** Creates an unpooled connection, which the caller must close. Each response overwrites the previous one. */
  createBufferReusingConnection(address: string): BrokerConnection {
    return new BrokerConnection(address, this.clientId, createReusingAllocator());
  }

  /** Tries the bootstrap brokers sequentially until one responds, so `request` must be idempotent. */
  async sendToAnyBroker<Response>(
    purpose: ConnectionPurpose,
    request: KafkaRequest<Response>,
    timeoutMs: number,
  ): Promise<Response> {
    let lastError: unknown = new BrokerUnreachableError('No Kafka broker is configured');
    const firstIndex = this.preferredBrokerIndex % this.bootstrapBrokers.length;
    for (const broker of [...this.bootstrapBrokers.slice(firstIndex), ...this.bootstrapBrokers.slice(0, firstIndex)]) {
      try {
        const response = await this.getConnection(broker, purpose).send(request, timeoutMs);
        this.preferredBrokerIndex = this.bootstrapBrokers.indexOf(broker);
        return response;
      } catch (error) {
        lastError = error;
      }
    }
    throw lastError;
  }

  close(): void {
    for (const connection of this.connections.values()) connection.close();
  }
}
