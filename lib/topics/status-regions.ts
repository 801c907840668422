import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import { isId } from '../order/schema';
import { createJsonRecord, readJsonRecord } from './json-record';

/** A topic on the dispatch cluster. A region's latest record states whether it has an order-status service. */
export const STATUS_REGIONS: TopicSpec = {
  name: 'gateway.status-regions',
  partitions: 1,
  config: DEFAULT_SIZE_LIMIT,
  isDurable: true,
};

export interface StatusRegionEvent {
  readonly regionId: string;
  readonly isRegistered: boolean;
}

export const toStatusRegionRecord = (event: StatusRegionEvent): ProducerRecord =>
  createJsonRecord(STATUS_REGIONS, event.regionId, event);

/** Returns undefined if the record is not a valid event. */
export function readStatusRegionEvent(record: KafkaRecord): StatusRegionEvent | undefined {
  const { regionId, isRegistered } = readJsonRecord(record) ?? {};
  const isValid = typeof regionId === 'string' && isId('regionId', regionId) && typeof isRegistered === 'boolean';
  return isValid ? { regionId, isRegistered } : undefined;
}
