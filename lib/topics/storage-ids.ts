import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import type { TopicSpec } from '../kafka/admin/topic-config';
import { createJsonRecord, readJsonRecord } from './json-record';

/**
 * The newest record describes the file system that holds the cluster's orders. The topic id identifies the cluster's
 * data.
 */
export const STORAGE_IDS: TopicSpec = { name: 'storage-ids', partitions: 1, isDurable: true };

export interface FileSystemState {
  readonly fileSystemId: string;
  /** HDFS has this generation or a later one, unless it was restored from a backup. */
  readonly generation: number;
  /** Whether the region has since run on another file system. */
  readonly wasReplaced: boolean;
}

export const toFileSystemRecord = (state: FileSystemState): ProducerRecord =>
  createJsonRecord(STORAGE_IDS, null, state);

/** Returns undefined if the record is not a valid file system state. */
export function readFileSystemState(record: KafkaRecord): FileSystemState | undefined {
  const { fileSystemId, generation, wasReplaced } = readJsonRecord(record) ?? {};
  const isValid =
    typeof fileSystemId === 'string' && typeof generation === 'number' && typeof wasReplaced === 'boolean';
  return isValid ? { fileSystemId, generation, wasReplaced } : undefined;
}
