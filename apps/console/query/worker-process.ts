import { type ChildProcess, fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KIB } from '../../../lib/support/units';
import type { WorkerJob, WorkerReply } from './worker-jobs';

/** Encoding creates only short-lived garbage, for which V8 would otherwise grow the young generation past 100 MB. */
const NODE_FLAGS = ['--max-semi-space-size=4'];

/** A handle to one child process that runs worker.ts. */
export class WorkerProcess {
  private readonly child: ChildProcess;

  constructor(memoryMb: number, allowedDirectories: readonly string[]) {
    const workerArguments = [String(memoryMb), ...allowedDirectories];
    // DuckDB's client formats timestamps in the process's time zone.
    this.child = fork(join(__dirname, 'worker.js'), workerArguments, { env: { TZ: 'UTC' }, execArgv: NODE_FLAGS });
    this.child.on('error', () => undefined);
  }

  get isAlive(): boolean {
    return this.child.connected && !this.child.killed;
  }

  /** Whether it exited with an error code, as opposed to being killed. */
  get hasCrashed(): boolean {
    return Boolean(this.child.exitCode);
  }

  /** Reads /proc, which works while the worker's event loop is blocked. Returns 0 after exit, or on a non-Linux host. */
  readRssMb(): number {
    if (!this.isAlive) return 0;
    try {
      const status = readFileSync(`/proc/${this.child.pid}/status`, 'utf8');
      const rssKib = Number(/^VmRSS:\s*(\d+) kB/m.exec(status)?.[1] ?? 0);
      return rssKib / KIB;
    } catch {
      return 0;
    }
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }

  /** @returns Undefined if the process exited first. Aborting `signal` kills it. */
  async runJob(job: WorkerJob, signal: AbortSignal): Promise<WorkerReply | undefined> {
    const { promise, resolve } = Promise.withResolvers<WorkerReply | undefined>();
    const onExit = (): void => resolve(undefined);
    const onAbort = (): void => this.kill();
    signal.addEventListener('abort', onAbort);
    this.child.on('message', resolve).on('close', onExit).send(job);
    try {
      return await promise;
    } finally {
      signal.removeEventListener('abort', onAbort);
      this.child.off('message', resolve).off('close', onExit);
    }
  }
}
