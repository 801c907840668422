import { LRUCache } from 'lru-cache';
import { Problem } from '../../lib/http/problem';
import type { AcceptedOrder } from '../../lib/order/accept';
import { getDayFileDate } from '../../lib/order/paths';
import { getDestination } from '../../lib/order/stored-line';
import { formatCount } from '../../lib/support/format';
import { DAY_MS, MINUTE_MS } from '../../lib/support/units';

const MAX_KNOWN_PATHS = 100_000;
const MAX_BUCKETS = 40_000;
/** Long enough to include the orders that a POS client kept while it was offline. */
const RECENT_DAYS = 7;

const formatUtcDate = (time: number): string => new Date(time).toISOString().slice(0, 'yyyy-MM-dd'.length);

/** A local date can be one day ahead of the UTC date. */
const isRecentDate = (date: string, now: number): boolean =>
  date >= formatUtcDate(now - RECENT_DAYS * DAY_MS) && date <= formatUtcDate(now + DAY_MS);

/**
 * Limits the rate at which each token creates day files, with leaky buckets that hold one minute's quota. A token has
 * one bucket for recent dates and one for all others, so that its import does not delay its live orders.
 *
 * A bucket that is not full admits a request of any size, which may overfill it. Otherwise a batch with more dates than
 * the quota could never be stored.
 */
export class DayFileLimiter {
  /** The gateway has no access to HDFS, so a day file counts as new unless an order for it was admitted recently. */
  private readonly knownPaths = new LRUCache<string, true>({ max: MAX_KNOWN_PATHS });
  /** The time at which each bucket is empty again. */
  private readonly drainTimes = new LRUCache<string, number>({ max: MAX_BUCKETS });

  constructor(private readonly maxFilesPerMinute: number) {}

  /**
   * Admits all of `orders`, and counts their new day files, or admits and counts none.
   * @throws Problem 429 if a new day file's bucket is full.
   */
  admitOrders(tokenDigest: string, orders: readonly Pick<AcceptedOrder, 'line'>[], now: number): void {
    const paths = new Set(orders.map(({ line }) => getDestination(line).path));
    const newPaths = [...paths].filter((path) => !this.knownPaths.get(path));
    if (newPaths.length === 0) return;

    const pathsByBucket = Map.groupBy(
      newPaths,
      (path) => `${tokenDigest}/${isRecentDate(getDayFileDate(path), now) ? 'recent' : 'history'}`,
    );
    const getDrainTime = (bucket: string): number => Math.max(this.drainTimes.get(bucket) ?? now, now);
    const overflowMs = Math.max(...pathsByBucket.keys().map(getDrainTime)) - now - MINUTE_MS;
    if (overflowMs >= 0) throw this.createLimitProblem(overflowMs);

    for (const [bucket, { length: fileCount }] of pathsByBucket) {
      this.drainTimes.set(bucket, getDrainTime(bucket) + (fileCount * MINUTE_MS) / this.maxFilesPerMinute);
    }
    for (const path of newPaths) this.knownPaths.set(path, true);
  }

  private createLimitProblem(overflowMs: number): Problem {
    const retryAfterSeconds = Math.floor(overflowMs / 1000) + 1;
    const detail =
      `A token is limited to ${formatCount(this.maxFilesPerMinute)} new day files per minute, and each state and date has its own day file. ` +
      `Nothing was stored. Retry the same request in ${retryAfterSeconds} s.`;
    return new Problem(429, detail, {}, { 'retry-after': String(retryAfterSeconds) });
  }
}
