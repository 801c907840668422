import type { KafkaCluster, ConnectionPurpose } from '../cluster';
import type { KafkaRequest } from '../network/connection';
import { throwIfFailed } from '../errors';
import {
  groupByTopic,
  flattenPartitions,
  formatTopicPartition,
  type PartitionRef,
  type TopicResponses,
} from '../partitions';
import { type LogPosition, UNKNOWN_EPOCH } from '../protocol/fetch';
import { createKafkajsRequest } from '../protocol/kafkajs-request';

const TIMEOUT_MS = 4000;
const COMMIT_TIMEOUT_MS = 8000;

/** `offset` is the next offset to read. */
export interface CommittedOffset extends PartitionRef, LogPosition {
  /** Empty if another program made the commit. */
  readonly topicId: string;
}

export interface MemberIdentity {
  readonly memberId: string;
  readonly groupGenerationId: number;
}

interface OffsetFetchResponse {
  readonly errorCode: number;
  readonly responses: TopicResponses<{ offset: string; metadata: string | null }>;
}

interface FindCoordinatorResponse {
  readonly errorCode: number;
  readonly coordinator: { readonly host: string; readonly port: number };
}

/** A client for the broker that manages one consumer group's membership and offsets. */
export class GroupCoordinator {
  private address: string | undefined;

  constructor(
    private readonly cluster: KafkaCluster,
    readonly groupId: string,
  ) {}

  /** Any failure clears the cached address, because the coordinator may have moved to another broker. */
  async sendRequest<Response extends { errorCode?: number }>(
    purpose: ConnectionPurpose,
    request: KafkaRequest<Response>,
    timeoutMs = TIMEOUT_MS,
  ): Promise<Response> {
    let response: Response | undefined;
    try {
      this.address ??= await this.findAddress();
      response = await this.cluster.getConnection(this.address, purpose).send(request, timeoutMs);
      return response;
    } finally {
      if (response === undefined || response.errorCode) this.address = undefined;
    }
  }

  /** Returns every offset that the group has committed, keyed by `topic/partition`. */
  async fetchCommittedOffsets(): Promise<Map<string, CommittedOffset>> {
    const request = createKafkajsRequest<OffsetFetchResponse>('OffsetFetch', 4, { groupId: this.groupId, topics: [] });
    const response = await this.sendRequest('commit', request);
    const entries = flattenPartitions(response.responses);
    [response, ...entries].forEach(throwIfFailed);
    return new Map(
      entries.map(({ topic, partition, offset, metadata }) => [
        formatTopicPartition({ topic, partition }),
        { topic, partition, offset: Number(offset), ...parseOffsetMetadata(metadata) },
      ]),
    );
  }

  /** Resolves with each partition's error code, keyed by `topic/partition`. */
  async commitOffsets(member: MemberIdentity, offsets: readonly CommittedOffset[]): Promise<Map<string, number>> {
    const request = createKafkajsRequest<{ errorCode?: number; responses: TopicResponses }>('OffsetCommit', 5, {
      groupId: this.groupId,
      ...member,
      topics: groupByTopic(offsets, ({ partition, offset, topicId, leaderEpoch }) => ({
        partition,
        offset,
        metadata: `topicId=${topicId},leaderEpoch=${leaderEpoch}`,
      })),
    });
    const { responses } = await this.sendRequest('commit', request, COMMIT_TIMEOUT_MS);
    return new Map(flattenPartitions(responses).map((entry) => [formatTopicPartition(entry), entry.errorCode]));
  }

  private async findAddress(): Promise<string> {
    const request = createKafkajsRequest<FindCoordinatorResponse>('GroupCoordinator', 2, { groupId: this.groupId });
    const response = await this.cluster.sendToAnyBroker('metadata', request, TIMEOUT_MS);
    throwIfFailed(response);
    return `${response.coordinator.host}:${response.coordinator.port}`;
  }
}

function parseOffsetMetadata(metadata: string | null): Pick<CommittedOffset, 'topicId' | 'leaderEpoch'> {
  const match = /^topicId=(\w+)(?:,leaderEpoch=(-?\d+))?$/.exec(metadata ?? '');
  const [, topicId = '', leaderEpoch = UNKNOWN_EPOCH] = match ?? [];
  return { topicId, leaderEpoch: Number(leaderEpoch) };
}

/** Looks up the coordinator on every call. It is for infrequent callers, whose cached address could be stale. */
export const listCommittedOffsets = (cluster: KafkaCluster, groupId: string): Promise<Map<string, CommittedOffset>> =>
  new GroupCoordinator(cluster, groupId).fetchCommittedOffsets();

/** Returns the committed position, or offset 0 if there is none or it belongs to a deleted topic of the same name. */
export function getCommittedPosition(topicId: string, committed: CommittedOffset | undefined): LogPosition {
  const isValid = committed !== undefined && [topicId, ''].includes(committed.topicId) && committed.offset >= 0;
  return isValid ? committed : { offset: 0, leaderEpoch: UNKNOWN_EPOCH };
}

export const getCommittedOffset = (topicId: string, committed: CommittedOffset | undefined): number =>
  getCommittedPosition(topicId, committed).offset;
