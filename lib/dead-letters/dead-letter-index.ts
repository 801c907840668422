import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import type { DeadLetterFilter, DeadLetterState } from '../api/dead-letters';
import type { KafkaCluster } from '../kafka/cluster';
import { LogFollower } from '../kafka/log-follower';
import type { KafkaRecord, RecordPosition, RecordOrigin } from '../kafka/record';
import { DEAD_LETTERS, getDeadLetterBusinessId, readDeadLetter } from '../topics/dead-letters';
import { formatDeadLetterKey, readResolution, RESOLUTIONS } from '../topics/resolutions';

/** A resolution can be read before its dead letter, so the dead letter's columns may be temporarily null. */
const SCHEMA = `
  PRAGMA journal_mode = MEMORY;
  CREATE TABLE letters (
    key TEXT PRIMARY KEY, state TEXT NOT NULL DEFAULT 'open', claimPartition INTEGER, claimOffset INTEGER,
    partition INTEGER, offset INTEGER, writtenAt INTEGER, bytes INTEGER, reason TEXT, businessId TEXT, consumer TEXT,
    topic TEXT, topicId TEXT, originPartition INTEGER, originOffset INTEGER, originTimestamp INTEGER
  );
  CREATE INDEX byOrigin ON letters (topicId, originPartition, originOffset);
  CREATE INDEX byTime ON letters (writtenAt, partition, offset);
  CREATE INDEX unresolved ON letters (writtenAt, partition, offset) WHERE state IN ('open', 'replaying')`;

const INSERT_DEAD_LETTER = `
  INSERT INTO letters (key, partition, offset, writtenAt, bytes, reason, businessId, consumer, topic, topicId,
    originPartition, originOffset, originTimestamp)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
  ON CONFLICT DO UPDATE SET (partition, offset, writtenAt, bytes, reason, businessId, consumer, topic, topicId,
    originPartition, originOffset, originTimestamp) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)`;

/** The first `replaying` claim wins, and only `replayed` can override it. */
const INSERT_RESOLUTION = `
  INSERT INTO letters (key, state, claimPartition, claimOffset) VALUES (?1, ?2, ?3, ?4)
  ON CONFLICT DO UPDATE SET
    state = ?2, claimPartition = coalesce(claimPartition, ?3), claimOffset = coalesce(claimOffset, ?4)
  WHERE ?2 = 'replayed' OR claimOffset IS NULL`;

const COUNT_UNRESOLVED = "SELECT count(writtenAt) AS openCount FROM letters WHERE state IN ('open', 'replaying')";

/** SQLite uses the partial index `unresolved` only if the query repeats that index's condition. */
const STATE_CONDITIONS = {
  all: 'true',
  unresolved: "state IN ('open', 'replaying')",
  open: "state IN ('open', 'replaying') AND state = 'open'",
} as const;

type StateFilter = keyof typeof STATE_CONDITIONS;

const buildListQuery = (states: StateFilter): string => `
  SELECT * FROM letters
  WHERE ${STATE_CONDITIONS[states]}
    AND writtenAt < :before
    AND (:businessId IS NULL OR businessId = :businessId)
    AND (:reason IS NULL OR instr(lower(reason), lower(:reason)) > 0)
  ORDER BY writtenAt, partition, offset
  LIMIT :limit`;

export interface IndexedDeadLetter extends RecordPosition {
  readonly key: string;
  readonly state: DeadLetterState;
  /** The position of the winning `replaying` claim in the resolutions topic. */
  readonly claimPartition: number | null;
  readonly claimOffset: number | null;
  readonly writtenAt: number;
  readonly bytes: number;
  readonly reason: string;
  readonly consumer: string;
  readonly topic: string;
  readonly originPartition: number;
  readonly originOffset: number;
}

/**
 * Indexes a cluster's dead letters by origin and state, without their contents. The index is a temporary SQLite file,
 * so its memory use is bounded by SQLite's page cache, regardless of the number of dead letters.
 */
export class DeadLetterIndex {
  private readonly database = new DatabaseSync('');
  private readonly deadLetterFollower: LogFollower;
  private readonly resolutionFollower: LogFollower;
  private readonly selectByOrigin;
  /** The ids of the topics that have a dead letter. `has` needs no query for any other topic. */
  private readonly originTopicIds = new Set<string>();
  private cachedOpenCount: number | undefined;

  constructor(readonly cluster: KafkaCluster) {
    this.database.exec(SCHEMA);
    this.selectByOrigin = this.database.prepare(
      'SELECT 1 FROM letters WHERE (topicId, originPartition, originOffset, originTimestamp, consumer) = (?, ?, ?, ?, ?)',
    );
    this.deadLetterFollower = new LogFollower(cluster, DEAD_LETTERS.name, {
      visit: (records, partition) => this.addDeadLetters(records, partition),
      reset: () => this.executeMany('DELETE FROM letters WHERE writtenAt IS NOT NULL', [[]]),
    });
    this.resolutionFollower = new LogFollower(cluster, RESOLUTIONS.name, {
      visit: (records, partition) => this.addResolutions(records, partition),
      reset: () =>
        this.executeMany("UPDATE letters SET (state, claimPartition, claimOffset) = ('open', NULL, NULL)", [[]]),
    });
  }

  /** Resolves when the index includes every record that was written before the call. */
  async catchUp(): Promise<void> {
    await Promise.all([this.deadLetterFollower.catchUp(), this.resolutionFollower.catchUp()]);
  }

  get openCount(): number {
    this.cachedOpenCount ??= Number(this.database.prepare(COUNT_UNRESOLVED).get()?.openCount);
    return this.cachedOpenCount;
  }

  /**
   * Whether `consumer` has written a dead letter for this record. The timestamp distinguishes records that have the
   * same offset before and after a log truncation.
   */
  has(consumer: string, { topicId, partition, offset, timestamp }: Omit<RecordOrigin, 'topic'>): boolean {
    if (!this.originTopicIds.has(topicId)) return false;
    return this.selectByOrigin.get(topicId, partition, offset, timestamp, consumer) !== undefined;
  }

  findDeadLetter(position: RecordPosition): IndexedDeadLetter | undefined {
    const select = this.database.prepare('SELECT * FROM letters WHERE key = ? AND writtenAt IS NOT NULL');
    return select.get(formatDeadLetterKey(this.deadLetterFollower.topicId, position)) as IndexedDeadLetter | undefined;
  }

  /** Lists the oldest first. `unresolved` means `open`, or a replay that has not finished. */
  listDeadLetters(states: StateFilter, filter: DeadLetterFilter, limit: number): IndexedDeadLetter[] {
    const select = this.database.prepare(buildListQuery(states));
    const { businessId = null, reason = null } = filter;
    const before = filter.before === undefined ? Number.MAX_SAFE_INTEGER : Date.parse(filter.before);
    return select.all({ businessId, reason, before, limit }) as unknown as IndexedDeadLetter[];
  }

  private addDeadLetters(records: readonly KafkaRecord[], partition: number): void {
    const rows = records.map((record) => {
      const deadLetter = readDeadLetter(record);
      const { origin, consumer, reason } = deadLetter;
      const { offset, timestamp } = record;
      this.originTopicIds.add(origin.topicId);
      return [
        formatDeadLetterKey(this.deadLetterFollower.topicId, { partition, offset }),
        partition,
        offset,
        timestamp,
        deadLetter.record.value?.length ?? 0,
        reason,
        getDeadLetterBusinessId(deadLetter),
        consumer,
        origin.topic,
        origin.topicId,
        origin.partition,
        origin.offset,
        origin.timestamp,
      ];
    });
    this.executeMany(INSERT_DEAD_LETTER, rows);
  }

  private addResolutions(records: readonly KafkaRecord[], partition: number): void {
    const rows = records.flatMap((record) => {
      const resolution = readResolution(record);
      if (!resolution) return [];
      const claim = resolution.state === 'replaying' ? [partition, record.offset] : [null, null];
      return [[resolution.deadLetterKey, resolution.state, ...claim]];
    });
    this.executeMany(INSERT_RESOLUTION, rows);
  }

  /** Runs the statement once for each list of parameters, in one transaction. */
  private executeMany(sql: string, parameterLists: readonly SQLInputValue[][]): void {
    const statement = this.database.prepare(sql);
    this.cachedOpenCount = undefined;
    this.database.exec('BEGIN');
    try {
      for (const parameters of parameterLists) statement.run(...parameters);
      this.database.exec('COMMIT');
    } finally {
      if (this.database.isTransaction) this.database.exec('ROLLBACK');
    }
  }
}
