import Encoder from 'kafkajs/src/protocol/encoder';
import { sumBy } from '../../support/collections';
import type { KafkaRequest } from '../network/connection';
import { groupByTopic, type PartitionRef } from '../partitions';
import { createKafkajsRequest } from './kafkajs-request';

const ACKS_ALL = -1;

export interface PartitionProduceData extends PartitionRef {
  /** One encoded record batch. */
  readonly batch: Buffer;
}

export interface ProduceResponse {
  readonly topics: { topicName: string; partitions: { partition: number; errorCode: number; baseOffset: string }[] }[];
}

/** Creates a Produce request for batches that are already encoded. kafkajs decodes the response. */
export function createProduceRequest(
  batches: readonly PartitionProduceData[],
  timeoutMs: number,
): KafkaRequest<ProduceResponse> {
  const topics = groupByTopic(batches, (batch) => batch);
  const encoder = new Encoder(sumBy(batches, ({ batch }) => batch.length + 64));
  encoder.writeString(null).writeInt16(ACKS_ALL).writeInt32(timeoutMs).writeInt32(topics.length);
  for (const { topic, partitions } of topics) {
    encoder.writeString(topic).writeInt32(partitions.length);
    for (const { partition, batch } of partitions) encoder.writeInt32(partition).writeBytes(batch);
  }
  const { request, response } = createKafkajsRequest<ProduceResponse>('Produce', 7, { acks: ACKS_ALL, topicData: [] });
  return { request: { ...request, encode: () => encoder }, response };
}
