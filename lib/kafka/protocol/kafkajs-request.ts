import { requests } from 'kafkajs/src/protocol/requests';
import type { KafkaRequest } from '../network/connection';

/** Creates a kafkajs request without its `parse` step, in which one partition's error would hide all other results. */
export function createKafkajsRequest<Response>(apiName: string, version: number, args: object): KafkaRequest<Response> {
  const { request, response } = requests[apiName]?.protocol({ version })(args) as KafkaRequest<Response>;
  return { request, response: { decode: (payload) => response.decode(payload), parse: (decoded) => decoded } };
}
