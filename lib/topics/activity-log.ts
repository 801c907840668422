import { ACTIVITY_TYPES, type ActivityLine } from '../api/activity';
import { advanceWatermark, isNewRecord, type Watermark } from '../kafka/watermark';
import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import { isObject } from '../order/schema';
import { createJsonRecord, readJsonRecord } from './json-record';

export const ACTIVITY_GROUP = 'orderLakeHouseActivityGroup';

export const ACTIVITY_LOG: TopicSpec = { name: 'activity-log', partitions: 1, config: DEFAULT_SIZE_LIMIT };

export const toActivityRecord = (line: ActivityLine): ProducerRecord => createJsonRecord(ACTIVITY_LOG, null, line);

/**
 * Returns a function that parses the activity log's records in order, and returns undefined for a duplicate or an
 * invalid record. The lines of one type and source partition are written in order, and a retry resumes at or before
 * the last one written. One watermark per type and partition therefore detects all duplicates.
 */
export function createActivityLineReader(): (record: KafkaRecord) => ActivityLine | undefined {
  const watermarks = new Map<string, Watermark>();
  return (record) => {
    const value = readJsonRecord(record);
    if (!isObject(value?.origin) || !ACTIVITY_TYPES.some((type) => type === value.type)) return undefined;
    const line = value as unknown as ActivityLine;
    const { topicId, partition } = line.origin;
    const key = `${line.type}/${topicId}/${partition}`;
    if (!isNewRecord(watermarks.get(key), line.origin)) return undefined;
    watermarks.set(key, advanceWatermark(watermarks.get(key), line.origin));
    return line;
  };
}
