import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import type { TopicSpec } from '../kafka/admin/topic-config';
import { isObject } from '../order/schema';

export const createJsonRecord = (topic: TopicSpec, key: string | null, value: object): ProducerRecord => ({
  topic,
  record: { key: key === null ? null : Buffer.from(key), value: Buffer.from(JSON.stringify(value)), headers: [] },
});

/** Returns undefined if the value is not a JSON object, which is possible because any client can write to any topic. */
export function readJsonRecord({ value }: KafkaRecord): Record<string, unknown> | undefined {
  try {
    const parsed: unknown = JSON.parse(String(value));
    return isObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
