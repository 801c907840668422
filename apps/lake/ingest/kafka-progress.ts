import { type Action, createTransactionAction } from '../../../lib/delta/actions';
import type { Snapshot } from '../../../lib/delta/snapshot';
import type { TopicOffsets } from '../../../lib/journal/journal-offsets';
import { createKafkaOffsetAction, getKafkaOffset, KAFKA_OFFSET_PREFIX } from '../../../lib/lake/kafka-offsets';
import { getBusinessKey, getPartition, type SourceFile } from './source-offsets';

/** Creates an action for each offset that differs from the table's. One decreases if Kafka has truncated its log. */
export const createKafkaOffsetActions = (table: Snapshot, { offsets, ...topic }: TopicOffsets): Action[] =>
  offsets.flatMap((offset, index) => {
    const partition = { ...topic, partition: index };
    return offset === getKafkaOffset(table, partition) ? [] : [createKafkaOffsetAction(partition, offset)];
  });

/** Creates the actions that reset the offsets of the businesses of `sources`, whose rows the table may have lost. */
export function createKafkaResetActions(table: Snapshot, sources: readonly SourceFile[]): Action[] {
  const prefixes = new Set(sources.map((source) => KAFKA_OFFSET_PREFIX + getBusinessKey(getPartition(source))));
  return [...table.transactions.keys()]
    .filter((appId) => prefixes.has(appId.slice(0, appId.lastIndexOf('/'))))
    .map((appId) => createTransactionAction(appId, 0));
}
