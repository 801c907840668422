import { parseDayFileIds } from '../../../lib/order/paths';
import { FairLimiter, getLimitPerKey } from '../../../lib/support/fair-limiter';

/** A reconciliation mostly waits for HDFS to recover a lease, so many can run concurrently. */
const MAX_CONCURRENT_RECONCILIATIONS = 64;
const MAX_CONCURRENT_READS = 4;

export interface WriteLimits {
  readonly maxAppends: number;
  readonly maxOpenFiles: number;
}

/** Bounds the ingestor's use of HDFS, and shares it between businesses so that a backlog delays only its own. */
export class WriteScheduler {
  private readonly reconciliationLimiter = new FairLimiter(MAX_CONCURRENT_RECONCILIATIONS);
  private readonly readLimiter = new FairLimiter(MAX_CONCURRENT_READS);
  private readonly appendLimiter: FairLimiter;
  private readonly openPathsByBusiness = new Map<string, Set<string>>();
  openFileCount = 0;

  constructor(private readonly limits: WriteLimits) {
    this.appendLimiter = new FairLimiter(limits.maxAppends);
  }

  limitReconciliations(path: string, reconcile: () => Promise<void>): Promise<void> {
    return this.reconciliationLimiter.run(getBusinessId(path), reconcile);
  }

  limitReads(path: string, read: () => Promise<void>): Promise<void> {
    return this.readLimiter.run(getBusinessId(path), read);
  }

  /** Limits the appends that must open their file, which costs HDFS far more than a write to an open file. */
  limitAppends<T>(path: string, append: () => Promise<T>): Promise<T> {
    return this.appendLimiter.run(getBusinessId(path), append);
  }

  /** Returns whether another file may stay open. If so, call `releaseOpenFileSlot` after closing it. */
  tryAcquireOpenFileSlot(path: string): boolean {
    const { maxOpenFiles } = this.limits;
    const businessPaths = this.openPathsByBusiness.getOrInsertComputed(getBusinessId(path), () => new Set());
    if (this.openFileCount >= maxOpenFiles || businessPaths.size >= getLimitPerKey(maxOpenFiles)) return false;
    businessPaths.add(path);
    this.openFileCount++;
    return true;
  }

  releaseOpenFileSlot(path: string): void {
    this.openPathsByBusiness.get(getBusinessId(path))?.delete(path);
    this.openFileCount--;
  }
}

const getBusinessId = (path: string): string => parseDayFileIds(path).businessId;
