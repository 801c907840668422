export type TopicConfig = Readonly<Record<string, string>>;

export interface TopicSpec {
  readonly name: string;
  /** Applies only at creation. Another client may have created the topic with more. @default the brokers' default */
  readonly partitions?: number;
  /** Set at creation, and restored if another client changes it. */
  readonly config?: TopicConfig;
  /** Whether no record may be lost. If so, `DURABLE_CONFIG` and at least two replicas are also enforced. */
  readonly isDurable?: boolean;
}

export const MAX_MESSAGE_BYTES_SETTING = 'max.message.bytes';
const MIN_INSYNC_REPLICAS = 'min.insync.replicas';

/** The brokers' default. A topic that only the platform writes must accept every record that it sends. */
export const DEFAULT_SIZE_LIMIT: TopicConfig = { [MAX_MESSAGE_BYTES_SETTING]: '1048588' };

/** The brokers' defaults, which a topic's own settings can override. */
const DURABLE_CONFIG: TopicConfig = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'unclean.leader.election.enable': 'false',
  'flush.messages': '1',
  // The consumers have no codecs.
  'compression.type': 'uncompressed',
  // Retention deletes by this timestamp, so a client's clock must not set it.
  'message.timestamp.type': 'LogAppendTime',
};

/** Lists the settings that `findCorrections` compares, and `MAX_MESSAGE_BYTES_SETTING`. */
export const listConfigNames = ({ config = {} }: TopicSpec): string[] => [
  ...new Set([...Object.keys(DURABLE_CONFIG), ...Object.keys(config), MIN_INSYNC_REPLICAS, MAX_MESSAGE_BYTES_SETTING]),
];

/** Returns the settings that must change for a topic with `actual` settings to satisfy `spec`. */
export function findCorrections(spec: TopicSpec, actual: TopicConfig, brokerCount: number): TopicConfig {
  const required: Record<string, string> = { ...(spec.isDurable && DURABLE_CONFIG), ...spec.config };
  if (spec.isDurable && brokerCount > 1 && Number(actual[MIN_INSYNC_REPLICAS]) < 2) required[MIN_INSYNC_REPLICAS] = '2';
  return Object.fromEntries(Object.entries(required).filter(([name, value]) => actual[name] !== value));
}
