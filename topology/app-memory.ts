import type { AppName } from './deployment-target';

/** How a service divides its container's memory. The sizes add up to at most `MAX_MEMORY_SHARE` of the limit. */
export interface ContainerMemoryBudget {
  /** Node's code and stacks, and native libraries. */
  readonly runtimeMb: number;
  /** Requests, fetches and pages outside the JavaScript heap, including those that await garbage collection. */
  readonly buffersMb: number;
  /** The ingestor's id cache, the lake's DuckDB, or SQLite's page cache. */
  readonly cacheMb: number;
  readonly youngGenerationMb: number;
  readonly oldGenerationMb: number;
}

/** The console divides its memory among processes, in `getConsoleBudget`. */
export type BudgetedApp = Exclude<AppName, 'console'>;

/** The remainder is a margin for allocator fragmentation and for the kernel's socket buffers. */
const MAX_MEMORY_SHARE = 0.85;

export const DEFAULT_APP_MEMORY_MB: Readonly<Record<AppName, number>> = {
  producer: 512,
  ingestor: 1024,
  lake: 1536,
  console: 1792,
  gateway: 512,
  inventory: 768,
  'order-status': 768,
  activity: 768,
};

export const MIN_APP_MEMORY_MB: Readonly<Record<BudgetedApp, number>> = {
  producer: 384,
  ingestor: 512,
  lake: 768,
  gateway: 384,
  inventory: 512,
  'order-status': 512,
  activity: 512,
};

/** V8's young generation is two semi-spaces, and a space of the same size for large objects. */
const SEMI_SPACES_PER_YOUNG_GENERATION = 3;

/** The `cache_size` of lib/db/database.ts. */
const SQLITE_CACHE_MB = 64;

interface MemoryProfile extends Pick<ContainerMemoryBudget, 'runtimeMb' | 'buffersMb'> {
  /** @param availableMb The memory available to the cache and the old generation combined. */
  readonly getCacheMb: (containerMb: number, availableMb: number) => number;
}

/** lib/intake admits 64 MiB of requests, each of which exists as a body, as lines and as a Kafka batch. */
const INTAKE_PROFILE: MemoryProfile = { runtimeMb: 56, buffersMb: 144, getCacheMb: () => 0 };
const SQLITE_CONSUMER_PROFILE: MemoryProfile = { runtimeMb: 64, buffersMb: 96, getCacheMb: () => SQLITE_CACHE_MB };

const PROFILES: Readonly<Record<BudgetedApp, MemoryProfile>> = {
  producer: INTAKE_PROFILE,
  gateway: INTAKE_PROFILE,
  ingestor: { runtimeMb: 56, buffersMb: 112, getCacheMb: (_, availableMb) => Math.floor(availableMb / 2) },
  // Its heap holds the table's file list.
  lake: { runtimeMb: 88, buffersMb: 48, getCacheMb: (containerMb) => Math.floor(containerMb / 2) },
  inventory: SQLITE_CONSUMER_PROFILE,
  // It also loads DuckDB, to export 10,000 statuses at a time.
  'order-status': { ...SQLITE_CONSUMER_PROFILE, runtimeMb: 128 },
  activity: SQLITE_CONSUMER_PROFILE,
};

export function getMemoryBudget(app: BudgetedApp, containerMb = DEFAULT_APP_MEMORY_MB[app]): ContainerMemoryBudget {
  const { runtimeMb, buffersMb, getCacheMb } = PROFILES[app];
  // V8 rounds a semi-space up to a power of two.
  const semiSpaceMb = app === 'lake' || containerMb < DEFAULT_APP_MEMORY_MB[app] ? 8 : 16;
  const youngGenerationMb = SEMI_SPACES_PER_YOUNG_GENERATION * semiSpaceMb;
  const availableMb = Math.floor(containerMb * MAX_MEMORY_SHARE) - runtimeMb - buffersMb - youngGenerationMb;
  const cacheMb = getCacheMb(containerMb, availableMb);
  return { runtimeMb, buffersMb, cacheMb, youngGenerationMb, oldGenerationMb: availableMb - cacheMb };
}

/**
 * The memory that the console's workers use in addition to that of two queries. See
 * apps/console/query/memory-limits.ts.
 */
const WORKER_OVERHEAD_MB = 384;
/** The memory of the console process outside its old generation, plus a margin. */
const CONSOLE_OVERHEAD_MB = 128;

export function getConsoleBudget(containerMb: number): { oldGenerationMb: number; queryMemoryMb: number } {
  const oldGenerationMb = Math.max(256, Math.floor(containerMb / 7));
  const queryMemoryMb = Math.floor((containerMb - oldGenerationMb - CONSOLE_OVERHEAD_MB - WORKER_OVERHEAD_MB) / 2);
  return { oldGenerationMb, queryMemoryMb };
}

/** Intake has a high allocation rate and a small live heap, so by default V8 would run ten major GCs per second. */
const INTAKE_GC_FLAGS = ['--heap-growing-percent=300', '--single-threaded-gc'];
/** On a busy machine, a parallel scavenge pauses the ingestor until its helper threads get a CPU. */
const INGESTOR_GC_FLAGS = ['--heap-growing-percent=150', '--no-parallel-scavenge'];

/**
 * By default glibc raises these thresholds to the size of the largest buffer that has been freed. It then serves
 * 16 MiB bodies from its heap, which fragments, and does not return that memory to the kernel.
 */
const INTAKE_MALLOC_ENV = { MALLOC_MMAP_THRESHOLD_: String(2 ** 20), MALLOC_TRIM_THRESHOLD_: String(8 * 2 ** 20) };

const isIntake = (app: AppName): boolean => app === 'producer' || app === 'gateway';

export const getAllocatorEnv = (app: AppName): Record<string, string> => (isIntake(app) ? INTAKE_MALLOC_ENV : {});

/**
 * Returns the Node flags that enforce the budget. Without them, V8 sizes both generations from the machine's memory.
 */
export function getHeapFlags(app: AppName, containerMb: number): string[] {
  if (app === 'console') return [`--max-old-space-size=${getConsoleBudget(containerMb).oldGenerationMb}`];
  const { oldGenerationMb, youngGenerationMb } = getMemoryBudget(app, containerMb);
  return [
    `--max-old-space-size=${oldGenerationMb}`,
    `--max-semi-space-size=${youngGenerationMb / SEMI_SPACES_PER_YOUNG_GENERATION}`,
    ...(isIntake(app) ? INTAKE_GC_FLAGS : []),
    ...(app === 'ingestor' ? INGESTOR_GC_FLAGS : []),
  ];
}
