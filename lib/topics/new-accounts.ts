import type { RecordOrigin } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import { createJsonRecord } from './json-record';

export const NEW_ACCOUNTS: TopicSpec = { name: 'new-accounts', partitions: 1, config: DEFAULT_SIZE_LIMIT };

/** A business, or one of its outlets. */
export interface Account {
  readonly businessId: string;
  readonly outletId?: string;
  /** The order record in which the account was found. */
  readonly origin: RecordOrigin;
}

export const formatAccountKey = ({ businessId, outletId }: Account): string =>
  outletId ? `${businessId}/${outletId}` : businessId;

export const toAccountRecord = (account: Account): ProducerRecord =>
  createJsonRecord(NEW_ACCOUNTS, formatAccountKey(account), account);
