import type { Action } from '../../../lib/delta/actions';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { DAY_MS } from '../../../lib/support/units';
import { createDeletionActions, isMarker, listSources, type SourceFile } from './source-offsets';

/** A day file's offset is deleted once it has not changed for this long. */
export const OFFSET_RETENTION_MS = 3 * DAY_MS;
/** Limits the size of a commit. A table of release 0.1.0 has an offset for every day file that was ever read. */
const MAX_DELETIONS_PER_COMMIT = 20_000;

/**
 * Creates the actions that delete expired offsets and markers.
 * @param pendingPaths These paths are skipped, because their entries may be the only record of an unfinished reread.
 */
export function createExpiryActions(table: Snapshot, pendingPaths: ReadonlySet<string>, now: number): Action[] {
  const listExpiredSources = (): IteratorObject<SourceFile> =>
    listSources(table, now - OFFSET_RETENTION_MS).filter(({ path }) => !pendingPaths.has(path));
  const offsets = listExpiredSources()
    .filter((source) => !isMarker(source))
    .take(MAX_DELETIONS_PER_COMMIT)
    .toArray();
  // A marker must not be deleted before the offsets of its path.
  const markers = offsets.length < MAX_DELETIONS_PER_COMMIT ? listExpiredSources().filter(isMarker) : [];
  return [...offsets, ...markers].flatMap(createDeletionActions);
}
