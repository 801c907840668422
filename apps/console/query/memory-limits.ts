// The workers' share of the console's container. topology/app-memory.ts derives OLH_QUERY_MEMORY_MB to match.

export const MEMORY_CHECK_INTERVAL_MS = 20;

/** The RSS limit of one worker. The margin above `queryMemoryMb` covers Node and DuckDB's untracked allocations. */
export const getWorkerLimitMb = (queryMemoryMb: number): number => queryMemoryMb + 256;

/** The RSS limit of all workers combined. */
export const getPoolLimitMb = (queryMemoryMb: number): number => 2 * queryMemoryMb + 384;
