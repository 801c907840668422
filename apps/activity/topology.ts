import type { ActivityLine } from '../../lib/api/activity';
import type { Account } from '../../lib/topics/new-accounts';
import { describeAccount, describeArchived, describeError, describeEvent, parseRecord, type RawRecord } from './steps';
import { Stream } from './stream';

/** The steps that have side effects. Each must be idempotent. */
export interface TopologyPorts {
  readonly archiveRecords: (records: readonly RawRecord[]) => Promise<unknown>;
  readonly filterFirstSeen: (accounts: readonly Account[]) => Promise<Account[]>;
  readonly publishNewAccounts: (accounts: readonly Account[]) => Promise<unknown>;
  readonly publishActivity: (lines: readonly ActivityLine[]) => Promise<unknown>;
}

/**
 * Builds this topology, and returns its input stream.
 *
 * ```
 * raw ─┬─▶ /archive ─────────────────────────────────────────▶ activity-log
 *      └─▶ parse ─┬─ events ─────────────────────────────────▶ activity-log
 *                 ├─ accounts ─▶ first seen ─▶ new-accounts ─▶ activity-log
 *                 └─ errors ─────────────────────────────────▶ activity-log
 * ```
 */
export function createActivityTopology({
  archiveRecords,
  filterFirstSeen,
  publishNewAccounts,
  publishActivity,
}: TopologyPorts): Stream<RawRecord> {
  const raw = new Stream<RawRecord>();
  const parsed = raw.map(parseRecord);
  const events = parsed.flatMap((result) => result.events);
  const accounts = parsed.flatMap((result) => result.accounts);
  const errors = parsed.flatMap((result) => result.errors);

  raw.writeTo(archiveRecords).map(describeArchived).writeTo(publishActivity);
  events.map(describeEvent).writeTo(publishActivity);
  accounts.transform(filterFirstSeen).writeTo(publishNewAccounts).map(describeAccount).writeTo(publishActivity);
  errors.map(describeError).writeTo(publishActivity);
  return raw;
}
