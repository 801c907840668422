import { rm } from 'node:fs/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { Problem } from '../../../lib/http/problem';
import { sumBy } from '../../../lib/support/collections';
import { getPoolLimitMb, getWorkerLimitMb, MEMORY_CHECK_INTERVAL_MS } from './memory-limits';
import type { QueryJob } from './run-query';
import type { JobResults, WorkerJob, WorkerReply } from './worker-jobs';
import { WorkerProcess } from './worker-process';

const CONCURRENCY_PER_QUEUE = 2;
const MAX_ATTEMPTS = 5;
const RESOURCE_LIMIT_ADVICE = 'Filter it by businessId and orderMonth, or group by fewer values.';

/**
 * `user` is for SQL that a user wrote. `builtIn` is for the console's reports, order search and traces. `conversion` is
 * for the uncommitted orders, which both need.
 */
export type QueryQueue = 'user' | 'builtIn' | 'conversion';

export interface QueryLimits extends Pick<QueryJob, 'maxRows'> {
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  /** A job can access no file outside these. */
  readonly allowedDirectories: readonly string[];
}

/** The pool adds `maxRows` to a query. */
type JobRequest = Omit<QueryJob, 'maxRows'> | Exclude<WorkerJob, QueryJob>;

interface Attempt {
  readonly queue: QueryQueue;
  readonly worker: WorkerProcess;
  readonly finished: Promise<void>;
  /** Set on preemption. Resolves when one of the attempts that kept running has finished. */
  retryCondition?: Promise<void>;
}

/** A missing reply counts as out of memory, because the memory watchdogs kill the process. */
const isOutOfMemory = (reply: WorkerReply | undefined): boolean =>
  reply === undefined || ('error' in reply && reply.error.startsWith('Out of Memory'));

/**
 * Runs queries in child processes, which are reused unless they had to be killed. Each queue has its own concurrency
 * limit, but they share one memory budget: when it is exceeded, a query is preempted and run again later.
 */
export class WorkerPool {
  private readonly queues: Record<QueryQueue, LimitFunction> = {
    user: pLimit(CONCURRENCY_PER_QUEUE),
    builtIn: pLimit(CONCURRENCY_PER_QUEUE),
    conversion: pLimit(CONCURRENCY_PER_QUEUE),
  };
  private readonly idleWorkers: WorkerProcess[] = [];
  private readonly attempts = new Set<Attempt>();
  private memoryTimer: NodeJS.Timeout | undefined;

  constructor(private readonly limits: QueryLimits) {
    this.prestartWorker();
  }

  /** @throws Problem 400, with the reason, if the job is rejected, fails or exceeds a limit. */
  runJob<Job extends JobRequest>(job: Job, queue: QueryQueue, signal: AbortSignal): Promise<JobResults[Job['kind']]> {
    const { timeoutSeconds, memoryMb, maxRows } = this.limits;
    return this.queues[queue](async () => {
      for (let attemptCount = 1; attemptCount <= MAX_ATTEMPTS; attemptCount++) {
        signal.throwIfAborted();
        const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
        const { reply, attempt } = await this.runAttempt(
          job.kind === 'query' ? { ...job, maxRows } : job,
          queue,
          AbortSignal.any([timeout, signal]),
        );
        if (reply && !('error' in reply)) return reply.result as JobResults[Job['kind']];
        if (reply?.isSystemError) throw new Error(`Writing the result failed: ${reply.error}`);
        if (reply && !isOutOfMemory(reply)) throw new Problem(400, reply.error);
        if (attempt.worker.hasCrashed) throw new Error("The query's worker process crashed. See the console's log");
        if (timeout.aborted) {
          throw new Problem(
            400,
            `The query ran for more than ${timeoutSeconds} s, which is the limit. ${RESOURCE_LIMIT_ADVICE}`,
          );
        }
        if (reply || !attempt.retryCondition) {
          throw new Problem(
            400,
            `The query needed more than ${memoryMb} MB of memory, which is the limit. ${RESOURCE_LIMIT_ADVICE}`,
          );
        }
        if ('outputFile' in job) await rm(job.outputFile, { force: true });
        await attempt.retryCondition;
      }
      throw new Error(`The query was preempted ${MAX_ATTEMPTS} times, because concurrent queries needed its memory`);
    });
  }

  private async runAttempt(
    job: WorkerJob,
    queue: QueryQueue,
    signal: AbortSignal,
  ): Promise<{ reply: WorkerReply | undefined; attempt: Attempt }> {
    const { promise: finished, resolve: markFinished }: PromiseWithResolvers<void> = Promise.withResolvers();
    const worker = this.acquireWorker();
    const attempt: Attempt = { queue, worker, finished };
    this.attempts.add(attempt);
    this.memoryTimer ??= setInterval(() => this.enforceMemoryLimits(), MEMORY_CHECK_INTERVAL_MS);
    try {
      const reply = await worker.runJob(job, signal);
      if (this.isReusable(worker, reply)) this.idleWorkers.push(worker);
      else worker.kill();
      return { reply, attempt };
    } finally {
      this.attempts.delete(attempt);
      markFinished();
      if (this.attempts.size === 0) {
        clearInterval(this.memoryTimer);
        this.memoryTimer = undefined;
        this.prestartWorker();
      }
    }
  }

  private isReusable(worker: WorkerProcess, reply: WorkerReply | undefined): boolean {
    if (isOutOfMemory(reply) || (reply && 'error' in reply && reply.hasOpenResult)) return false;
    // Memory that a worker retains would count against the next query's limit.
    return worker.readRssMb() <= getWorkerLimitMb(this.limits.memoryMb) / 2;
  }

  /**
   * Kills each worker that exceeds the per-worker limit. While the pool exceeds its total limit, it then kills idle
   * workers, user queries and built-in queries, in that order.
   */
  private enforceMemoryLimits(): void {
    const { memoryMb } = this.limits;
    const running: { attempt: Attempt; rssMb: number }[] = [];
    for (const attempt of this.attempts) {
      const rssMb = attempt.worker.readRssMb();
      if (rssMb > getWorkerLimitMb(memoryMb)) attempt.worker.kill();
      else if (rssMb > 0) running.push({ attempt, rssMb });
    }
    const getFreeMb = (): number => getPoolLimitMb(memoryMb) - sumBy(running, ({ rssMb }) => rssMb);

    while (this.idleWorkers.length > 0 && sumBy(this.idleWorkers, (worker) => worker.readRssMb()) > getFreeMb()) {
      this.idleWorkers.shift()?.kill();
    }
    while (getFreeMb() < 0) {
      const userQueries = running.filter(({ attempt }) => attempt.queue === 'user');
      const candidates = userQueries.length > 0 ? userQueries : running;
      const largest = candidates.reduce((a, b) => (b.rssMb > a.rssMb ? b : a));
      running.splice(running.indexOf(largest), 1);
      largest.attempt.retryCondition = Promise.race(running.map(({ attempt }) => attempt.finished));
      largest.attempt.worker.kill();
    }
  }

  /** Ensures that one worker is idle, so that the next query does not wait for a process to start. */
  private prestartWorker(): void {
    this.idleWorkers.push(this.acquireWorker());
  }

  private acquireWorker(): WorkerProcess {
    let worker = this.idleWorkers.pop();
    while (worker && !worker.isAlive) worker = this.idleWorkers.pop();
    return worker ?? new WorkerProcess(this.limits.memoryMb, this.limits.allowedDirectories);
  }
}
