import type { KafkaRecord, RecordPosition } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';

// Kafka cannot delete a single record, so each dead letter's resolution is recorded in a separate topic.

export const RESOLUTIONS: TopicSpec = {
  name: 'orders.DLT.resolutions',
  partitions: 1,
  config: DEFAULT_SIZE_LIMIT,
  isDurable: true,
};

/** `replaying` claims the dead letter for one stored line, before it is sent. The first claim in the log wins. */
export type Resolution = { readonly deadLetterKey: string } & (
  { readonly state: 'replaying'; readonly line: Buffer } | { readonly state: 'replayed' | 'discarded' }
);

const STATE_HEADER = 'olh-state';

/** The key omits partition 0, which is the only partition unless another client created the topic. */
export const formatDeadLetterKey = (deadLettersTopicId: string, { partition, offset }: RecordPosition): string =>
  partition === 0 ? `${deadLettersTopicId}/${offset}` : `${deadLettersTopicId}/${partition}/${offset}`;

export const toResolutionRecord = (resolution: Resolution): ProducerRecord => ({
  topic: RESOLUTIONS,
  record: {
    key: Buffer.from(resolution.deadLetterKey),
    value: resolution.state === 'replaying' ? resolution.line : null,
    headers: [{ key: STATE_HEADER, value: Buffer.from(resolution.state) }],
  },
});

/** Returns undefined if the record is not a valid resolution. */
export function readResolution({ key, value, headers }: KafkaRecord): Resolution | undefined {
  const state = headers.find((header) => header.key === STATE_HEADER)?.value?.toString();
  if (state === 'replayed' || state === 'discarded') return { deadLetterKey: String(key), state };
  return state === 'replaying' && value ? { deadLetterKey: String(key), state, line: value } : undefined;
}
