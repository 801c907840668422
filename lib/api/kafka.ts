import { createIdSchema } from '../order/schema';

export interface PartitionView {
  readonly partition: number;
  readonly leader: string | null;
  /** `start` and `end` are offsets. Both are null while the partition has no leader. */
  readonly start: number | null;
  readonly end: number | null;
}

export interface TopicView {
  readonly name: string;
  readonly partitions: readonly PartitionView[];
}

export interface GroupView {
  readonly groupId: string;
  /** The number of uncommitted records, by topic. Topics without lag are omitted. */
  readonly lag: Readonly<Record<string, number>>;
}

export interface KafkaView {
  readonly brokers: readonly { readonly address: string; readonly isLive: boolean }[];
  readonly topics: readonly TopicView[];
  readonly groups: readonly GroupView[];
}

export interface MessageView {
  readonly offset: number;
  readonly writtenAt: string;
  readonly key: string | null;
  /** The first `MAX_PREVIEW_BYTES` of the value, as text. */
  readonly value: string | null;
  readonly bytes: number;
}

export const MESSAGES_PER_PAGE = 20;
export const MAX_PREVIEW_BYTES = 4096;

const CLUSTER_PARAMETERS = {
  regionId: createIdSchema('regionId'),
  dispatch: { type: 'boolean', default: false, description: "Use the gateway's cluster instead of the region's." },
} as const;

export const KAFKA_ENDPOINTS = {
  view: {
    path: '/api/v1/kafka',
    summary: "Describe a region's Kafka cluster",
    responseDescription: 'The `brokers`, `topics` and consumer `groups` of the cluster.',
    parameters: CLUSTER_PARAMETERS,
    required: ['regionId'],
  },
  messages: {
    path: '/api/v1/kafka/messages',
    summary: "List a partition's last 20 messages before an offset",
    responseDescription: '`messages`, newest first.',
    parameters: {
      ...CLUSTER_PARAMETERS,
      topic: { type: 'string', pattern: '^[\\w.-]{1,249}$' },
      partition: { type: 'integer', minimum: 0 },
      before: { type: 'integer', minimum: 0, default: Number.MAX_SAFE_INTEGER },
    },
    required: ['regionId', 'topic', 'partition'],
  },
} as const;
