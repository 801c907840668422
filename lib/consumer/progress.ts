import { sumBy } from '../support/collections';
import type { PartitionCursor } from './partition-cursor';

/**
 * Minimum backoff duration before a partition is reported as blocked. Leader elections and topic creation cause
 * shorter backoffs.
 */
const MIN_REPORTED_BACKOFF_MS = 1500;
/** Exceeds the time that a day file waits in the ingestor's append queue when thousands of files are active. */
const STALL_THRESHOLD_MS = 180_000;

export const MAX_LISTED_BLOCKED_TOPICS = 20;

export interface BlockedTopic {
  readonly topic: string;
  readonly cause: string;
}

export interface ConsumerProgress {
  readonly topicCount: number;
  /** The number of unprocessed records. */
  readonly lag: number;
  /** The age of the oldest unprocessed record. */
  readonly oldestSeconds: number;
  /** Sorted by topic name. */
  readonly blockedTopics: readonly BlockedTopic[];
}

export const formatBlockedTopic = ({ topic, cause }: BlockedTopic): string => `${topic}: ${cause}`;

export function computeProgress(cursors: readonly PartitionCursor[], now: number): ConsumerProgress {
  const causesByTopic = new Map<string, string>();
  let minTimestamp = now;
  for (const cursor of cursors) {
    const { topic, backoff, oldestTimestamp = now } = cursor;
    if (cursor.measureStallMs(now) > STALL_THRESHOLD_MS && !causesByTopic.has(topic)) {
      causesByTopic.set(topic, `no progress for over ${STALL_THRESHOLD_MS / 1000} s, although no error was reported`);
    }
    if (backoff && now - backoff.since >= MIN_REPORTED_BACKOFF_MS) causesByTopic.set(topic, backoff.cause);
    minTimestamp = Math.min(minTimestamp, oldestTimestamp);
  }
  return {
    topicCount: new Set(cursors.map(({ topic }) => topic)).size,
    lag: sumBy(cursors, ({ lag }) => lag),
    oldestSeconds: (now - minTimestamp) / 1000,
    blockedTopics: [...causesByTopic].sort().map(([topic, cause]) => ({ topic, cause })),
  };
}
