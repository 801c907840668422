import { type Action, createTransactionAction } from '../delta/actions';
import type { Snapshot } from '../delta/snapshot';

// These `txn` actions are a stored format, which docs/lake.md describes.

export const KAFKA_OFFSET_PREFIX = 'olh-kafka:';

/** A partition of a business's topic. `topicId` distinguishes the topic from a deleted one of the same name. */
export interface BusinessPartition {
  readonly regionId: string;
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
}

const getAppId = ({ regionId, topic, topicId, partition }: BusinessPartition): string =>
  `${KAFKA_OFFSET_PREFIX}${regionId}/${topic}/${partition}#${topicId}`;

/**
 * Returns an offset before which every order of the partition has been added to `table`. Orders at or after it may
 * have been added too.
 */
export const getKafkaOffset = (table: Snapshot, partition: BusinessPartition): number =>
  table.getTransactionVersion(getAppId(partition)) ?? 0;

export const createKafkaOffsetAction = (partition: BusinessPartition, offset: number): Action =>
  createTransactionAction(getAppId(partition), offset);
