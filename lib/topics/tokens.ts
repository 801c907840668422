import type { TokenGrant } from '../api/tokens';
import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import { createJsonRecord, readJsonRecord } from './json-record';

/** A topic on the dispatch cluster that logs token grants and revocations. */
export const TOKENS: TopicSpec = { name: 'gateway.tokens', partitions: 1, config: DEFAULT_SIZE_LIMIT, isDurable: true };

export interface TokenEvent {
  readonly granted?: TokenGrant;
  /** The id of the revoked token. */
  readonly revoked?: string;
}

export const toTokenRecord = (event: TokenEvent): ProducerRecord => createJsonRecord(TOKENS, null, event);

export const readTokenEvent = (record: KafkaRecord): TokenEvent => readJsonRecord(record) ?? {};
