import { type Action, createTransactionAction, DELETED_VERSION } from '../../../lib/delta/actions';
import { getPartitionDirectory, type Partition } from '../../../lib/lake/schema';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { parseDayFileIds, getDayFileMonth } from '../../../lib/order/paths';
import { decodeFingerprint, encodeFingerprint, type LineFingerprint } from './line-fingerprint';

// Each day file's offset is stored in the table, in the same commit as the rows that were read up to that offset.
// An offset may be deleted, because a file without one is read from its start with deduplication.
// These `txn` actions are a stored format, which docs/lake.md describes.

const DAY_FILE_PREFIX = 'olh:';
const LAST_LINE_PREFIX = 'olh-last-line:';
const JOURNAL_APP_ID = 'olh-journal';
const REREAD_COUNT_APP_ID = 'olh-rereads';
export const BUILDER_VERSION_APP_ID = 'olh-version';

/** A sentinel offset, which means that the file must be read again from its start. */
const REREAD_REQUESTED = -1;
/** A `fileId` that no file has. Its entry is a marker, which enables deduplication for every file at its path. */
const MARKER_FILE_ID = -1;

/** The first `length` bytes of a day file. A path can be reused by a new file, so `fileId` is part of the identity. */
export interface SourceFile {
  readonly path: string;
  readonly fileId: number;
  readonly length: number;
}

const getOffsetAppId = ({ path, fileId }: Omit<SourceFile, 'length'>): string => `${DAY_FILE_PREFIX}${path}#${fileId}`;
const getMarkerAppId = (path: string): string => getOffsetAppId({ path, fileId: MARKER_FILE_ID });
const getLastLineAppId = ({ fileId }: SourceFile): string => LAST_LINE_PREFIX + String(fileId);

export const hasOffset = (table: Snapshot, source: SourceFile): boolean =>
  table.transactions.has(getOffsetAppId(source));

/** Returns 0 if the file has not been read, or its offset has expired. */
export const getIngestedLength = (table: Snapshot, source: SourceFile): number =>
  Math.max(table.getTransactionVersion(getOffsetAppId(source)) ?? 0, 0);

/** Returns undefined for an offset stored by release 0.1.0, which wrote no fingerprints. */
export function getLastLine(table: Snapshot, source: SourceFile): LineFingerprint | undefined {
  const encoded = table.getTransactionVersion(getLastLineAppId(source));
  return encoded === undefined ? undefined : decodeFingerprint(encoded);
}

export const createOffsetActions = (source: SourceFile & { readonly lastLine: LineFingerprint }): Action[] => [
  createTransactionAction(getOffsetAppId(source), source.length),
  createTransactionAction(getLastLineAppId(source), encodeFingerprint(source.lastLine)),
];

export const isMarker = ({ fileId }: SourceFile): boolean => fileId === MARKER_FILE_ID;

export const hasMarker = (table: Snapshot, path: string): boolean => table.transactions.has(getMarkerAppId(path));

/** Commit it with every offset of a path that has a marker, so that the marker does not expire before that offset. */
export const createMarkerAction = (path: string): Action => createTransactionAction(getMarkerAppId(path), 0);

/** Creates the actions that delete one of the entries of `listSources`. */
export function createDeletionActions(source: SourceFile): Action[] {
  const appIds = isMarker(source) ? [getOffsetAppId(source)] : [getOffsetAppId(source), getLastLineAppId(source)];
  return appIds.map((appId) => createTransactionAction(appId, DELETED_VERSION));
}

/** Creates the actions that reset the offsets of `sources`, and enable deduplication for their paths. */
export const createRereadActions = (table: Snapshot, sources: readonly SourceFile[]): Action[] => [
  createTransactionAction(REREAD_COUNT_APP_ID, getRereadCount(table) + 1),
  ...sources.flatMap((source) => [
    createTransactionAction(getOffsetAppId(source), REREAD_REQUESTED),
    createMarkerAction(source.path),
  ]),
];

/** Returns the number of commits that have requested a reread. It notifies every builder of a new request. */
export const getRereadCount = (table: Snapshot): number => table.getTransactionVersion(REREAD_COUNT_APP_ID) ?? 0;

/** Yields the offsets and markers that were last written before `updatedBefore`. Each `length` is a `txn` version. */
export function* listSources(table: Snapshot, updatedBefore = Infinity): Generator<SourceFile> {
  for (const { appId, version, lastUpdated } of table.transactions.values()) {
    // Release 0.1.0 wrote no `lastUpdated`.
    if ((lastUpdated ?? 0) >= updatedBefore || !appId.startsWith(DAY_FILE_PREFIX)) continue;
    const [path = '', fileId] = appId.slice(DAY_FILE_PREFIX.length).split('#');
    yield { path, fileId: Number(fileId), length: version };
  }
}

/** Lists the day files that have been read into the table and still have an offset, which is their `length`. */
export const listIngestedSources = (table: Snapshot): SourceFile[] =>
  [...listSources(table)].filter(({ length }) => length > 0);

/** Lists the files for which a reread may have been requested. The journal doesn't show whether it was completed. */
export const listRereadSources = (table: Snapshot): SourceFile[] =>
  [...listSources(table)].filter(({ path, length }) => length !== 0 && hasMarker(table, path));

/** The table contains the lines of every journal entry that was written before the returned time. */
export const getJournalTime = (table: Snapshot): number => table.getTransactionVersion(JOURNAL_APP_ID) ?? 0;

export const createJournalTimeAction = (time: number): Action => createTransactionAction(JOURNAL_APP_ID, time);

/** Returns the newest table version that a builder committed. Another engine committed any later version. */
export const getBuilderVersion = (table: Snapshot): number | undefined =>
  table.getTransactionVersion(BUILDER_VERSION_APP_ID);

export const getBusinessKey = ({ regionId, businessId }: Pick<Partition, 'regionId' | 'businessId'>): string =>
  `${regionId}/${businessId}`;

export function getPartition({ path }: Pick<SourceFile, 'path'>): Partition {
  const { regionId, businessId } = parseDayFileIds(path);
  return { regionId, businessId, orderMonth: getDayFileMonth(path) };
}

export const getSourcePartitionDirectory = (source: SourceFile): string => getPartitionDirectory(getPartition(source));
