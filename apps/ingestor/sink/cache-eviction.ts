import { sumBy } from '../../../lib/support/collections';
import { HOUR_MS } from '../../../lib/support/units';

const MAX_CACHED_FILES = 50_000;
const IDLE_TIMEOUT_MS = HOUR_MS;

export interface CachedFile {
  readonly file: { readonly path: string; readonly cachedBytes: number };
  readonly isBusy: boolean;
  readonly lastUsedAt: number;
}

/**
 * Returns the paths to evict from the eventId cache, least recently used first. Eviction is always safe, because a
 * file's eventIds are reloaded before its next write.
 */
export function selectFilesToEvict(cachedFiles: readonly CachedFile[], maxBytes: number, now: number): string[] {
  const evictedPaths: string[] = [];
  let totalBytes = sumBy(cachedFiles, ({ file }) => file.cachedBytes);
  const shouldEvict = ({ lastUsedAt }: CachedFile): boolean =>
    totalBytes > maxBytes ||
    cachedFiles.length - evictedPaths.length > MAX_CACHED_FILES ||
    lastUsedAt < now - IDLE_TIMEOUT_MS;
  const candidates = cachedFiles.filter((candidate) => !candidate.isBusy && shouldEvict(candidate));
  for (const oldest of candidates.sort((a, b) => a.lastUsedAt - b.lastUsedAt)) {
    if (!shouldEvict(oldest)) break;
    evictedPaths.push(oldest.file.path);
    totalBytes -= oldest.file.cachedBytes;
  }
  return evictedPaths;
}
