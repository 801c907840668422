import { isOutOfMemory } from '../../../lib/db/duckdb';
import { MIB } from '../../../lib/support/units';

const MAX_STAGED_BYTES = 96 * MIB;
/** Greater than `MAX_LINE_BYTES`. Worst-case JSON of this size can be converted within the minimum `OLH_LAKE_MEMORY_MB`. */
const MIN_BATCH_BYTES = MIB;
const SHRINK_FACTOR = 4;
const SUCCESSES_PER_DOUBLING = 4;

/**
 * Adapts the maximum batch size to DuckDB's memory limit. Parsing needs from 3 to over 50 times a batch's size in
 * memory, depending on the structure of its JSON, so no constant size suits all orders.
 */
export class BatchLimit {
  maxBytes = MAX_STAGED_BYTES;
  private successCount = 0;

  /** Runs `processBatch`, and retries it with a smaller `maxBytes` after each out-of-memory error. */
  async run<T>(processBatch: (maxBytes: number) => Promise<T>): Promise<T> {
    try {
      const result = await processBatch(this.maxBytes);
      this.successCount++;
      if (this.successCount % SUCCESSES_PER_DOUBLING === 0)
        this.maxBytes = Math.min(this.maxBytes * 2, MAX_STAGED_BYTES);
      return result;
    } catch (error) {
      if (!isOutOfMemory(error) || this.maxBytes === MIN_BATCH_BYTES) throw error;
      this.maxBytes = Math.max(Math.floor(this.maxBytes / SHRINK_FACTOR), MIN_BATCH_BYTES);
      this.successCount = 0;
      return this.run(processBatch);
    }
  }
}
