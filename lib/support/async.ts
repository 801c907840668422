import { setTimeout } from 'node:timers/promises';

/** Resolves after `ms`, or as soon as `signal` is aborted. It never rejects. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(Math.max(ms, 0), undefined, { signal }).catch(() => undefined);
}

/** Rejects with `createError()` unless `promise` settles within `timeoutMs`. The operation itself is not cancelled. */
export async function withTimeout<T>(promise: Promise<T>, timeoutMs: number, createError: () => Error): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = globalThis.setTimeout(() => reject(createError()), timeoutMs);
  });
  try {
    return await Promise.race([promise, timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Returns a function whose concurrent callers share runs of `task`, one run at a time. Each caller gets the result of a
 * run that started after its call, so the result is never older than the call.
 */
export function coalesceCalls<T>(task: () => Promise<T>): () => Promise<T> {
  let previousRun: Promise<unknown> = Promise.resolve();
  let queuedRun: Promise<T> | undefined;
  return () => {
    if (queuedRun) return queuedRun;
    const run = previousRun.then(() => {
      queuedRun = undefined;
      return task();
    });
    previousRun = run.catch(() => undefined);
    queuedRun = run;
    return run;
  };
}

/** Runs `task` repeatedly until `signal` is aborted, and sleeps for `intervalMs` after each run. */
export async function runPeriodically(intervalMs: number, signal: AbortSignal, task: () => unknown): Promise<void> {
  while (!signal.aborted) {
    await task();
    await sleep(intervalMs, signal);
  }
}

/**
 * Runs `task` for each item, at most `maxConcurrency` at a time. After a failure it starts no further tasks, and
 * rejects once the running ones have settled.
 */
export async function forEachConcurrently<T>(
  items: Iterable<T>,
  maxConcurrency: number,
  task: (item: T) => Promise<unknown>,
): Promise<void> {
  // The workers share one generator. When a worker throws, its loop closes the generator, which ends the other loops.
  const queue = (function* () {
    yield* items;
  })();
  const workers = Array.from({ length: maxConcurrency }, async () => {
    for (const item of queue) await task(item);
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
