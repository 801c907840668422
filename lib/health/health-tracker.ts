import type { Logger } from 'pino';
import { sleep, runPeriodically } from '../support/async';
import { getErrorMessage } from '../support/errors';
import { MINUTE_MS } from '../support/units';

const RETRY_DELAY_MS = 500;
const MAX_BACKOFF_MS = 10_000;

/** Tracks which tasks are failing. It logs when a failure starts, changes its cause or ends, and not on every retry. */
export class HealthTracker {
  private readonly causeByTask = new Map<string, string>();

  constructor(private readonly log: Logger) {}

  reportFailure(taskName: string, error: unknown): void {
    const cause = getErrorMessage(error);
    if (this.causeByTask.get(taskName) !== cause) this.log.warn({ cause }, `${taskName} failed`);
    this.causeByTask.set(taskName, cause);
  }

  clearFailure(taskName: string): void {
    if (this.causeByTask.delete(taskName)) this.log.info(`${taskName} succeeded`);
  }

  /** Runs `task` once and returns whether it succeeded. An error is recorded instead of thrown. */
  async runTask(taskName: string, task: () => Promise<unknown>): Promise<boolean> {
    try {
      await task();
    } catch (error) {
      this.reportFailure(taskName, error);
      return false;
    }
    this.clearFailure(taskName);
    return true;
  }

  /**
   * Runs `task` every `intervalMs` in the background, or after `RETRY_DELAY_MS` if it failed. The task counts as
   * failing until its first success.
   */
  scheduleReadinessTask(taskName: string, intervalMs: number, signal: AbortSignal, task: () => Promise<unknown>): void {
    this.causeByTask.set(taskName, 'not attempted yet');
    void runPeriodically(RETRY_DELAY_MS, signal, async () => {
      if (await this.runTask(taskName, task)) await sleep(intervalMs - RETRY_DELAY_MS, signal);
    });
  }

  /**
   * Runs an expensive task periodically, and retries it with exponential backoff. A failure is reported only once it
   * has lasted a minute, or `intervalMs` if that is shorter, because Kafka and HDFS may start after the service.
   */
  scheduleTask(taskName: string, intervalMs: number, signal: AbortSignal, task: () => Promise<unknown>): void {
    void runPeriodically(intervalMs, signal, async () => {
      const reportTime = Date.now() + Math.min(MINUTE_MS, intervalMs);
      for (let backoffMs = RETRY_DELAY_MS; !signal.aborted; backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS)) {
        try {
          await task();
          return this.clearFailure(taskName);
        } catch (error) {
          if (Date.now() >= reportTime) this.reportFailure(taskName, error);
        }
        await sleep(Math.min(backoffMs, intervalMs), signal);
      }
    });
  }

  listFailures(): string[] {
    return [...this.causeByTask].map(([taskName, cause]) => `${taskName}: ${cause}`);
  }
}
