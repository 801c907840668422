import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import type { AcceptedOrder } from '../order/accept';
import { createChecksummedRecord } from './business-orders';

// Each region has a queue on the dispatch cluster. Its producer creates it, so the gateway needs no region list.

export const getDispatchQueue = (regionId: string): TopicSpec => ({
  name: `dispatch.${regionId}`,
  isDurable: true,
  config: DEFAULT_SIZE_LIMIT,
});

export const isDispatchQueue = (topic: string): boolean => /^dispatch\.\d{3}$/.test(topic);

export const getQueueRegionId = (topic: string): string => topic.slice(-3);

/** Returns the id of the consumer group in which a region's producer reads its dispatch queue. */
export const getRelayGroupId = (regionId: string): string => `orderLakeHouseProducer${regionId}Group`;

export const toQueueRecord = ({ regionId, businessId, stateId, line }: AcceptedOrder): ProducerRecord => ({
  topic: getDispatchQueue(regionId),
  record: createChecksummedRecord(`${businessId}/${stateId}`, line),
});
