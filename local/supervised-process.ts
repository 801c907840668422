import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ProcessSpec } from '../topology/process-spec';
import { buildHealthCheckCommand, buildStartScript } from '../topology/shell';
import { getPidFilePath } from './local-target';
import type { Reaper } from './reaper';

const STOP_TIMEOUT_MS = 25_000;
const STABLE_AFTER_MS = 10_000;
const BASE_RESTART_DELAY_MS = 100;
const MAX_RESTART_DELAY_MS = 3000;
const MAX_LOG_BYTES = 10 * 2 ** 20;

/** A child process that is restarted with exponential backoff whenever it exits, from `start` until `stop`. */
export class SupervisedProcess {
  readonly logFile: string;
  /** The number of consecutive exits within `STABLE_AFTER_MS` of starting. */
  consecutiveCrashCount = 0;
  /** Whether the process is restarted when it exits. */
  shouldRestart = false;
  private process: ChildProcess | undefined;
  private restartTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly spec: ProcessSpec,
    private readonly dataDirectory: string,
    private readonly reaper: Reaper,
    private readonly onExit: (child: SupervisedProcess, exitReason: string) => void,
  ) {
    this.logFile = join(dataDirectory, 'logs', `${spec.id}.log`);
    mkdirSync(spec.host.configDirectory, { recursive: true });
    for (const [name, text] of Object.entries(spec.files)) writeFileSync(join(spec.host.configDirectory, name), text);
  }

  get pid(): number | undefined {
    return this.process?.pid;
  }

  start(): void {
    this.shouldRestart = true;
    clearTimeout(this.restartTimer);
    if (this.process) return;

    const logDescriptor = this.openLog();
    // A separate process group ensures that Ctrl-C reaches only the parent, which stops the processes in order.
    const child = spawn('bash', ['-c', buildStartScript(this.spec)], {
      cwd: this.spec.host.configDirectory,
      detached: true,
      stdio: ['ignore', logDescriptor, logDescriptor],
    });
    closeSync(logDescriptor);
    const { pid } = child;
    if (pid === undefined) throw new Error(`Could not start bash for ${this.spec.id}`);
    this.process = child;
    this.reaper.register(pid);
    writeFileSync(getPidFilePath(this.dataDirectory, this.spec.id), String(pid));

    const startedAt = Date.now();
    child.once('exit', (code, signal) => {
      // A setup command can outlive the shell that started it, so the rest of the process group is killed.
      this.sendSignal('SIGKILL');
      this.process = undefined;
      this.reaper.unregister(pid);
      rmSync(getPidFilePath(this.dataDirectory, this.spec.id), { force: true });
      if (!this.shouldRestart) return;
      this.consecutiveCrashCount = Date.now() - startedAt < STABLE_AFTER_MS ? this.consecutiveCrashCount + 1 : 0;
      const restartDelayMs = Math.min(BASE_RESTART_DELAY_MS * 2 ** this.consecutiveCrashCount, MAX_RESTART_DELAY_MS);
      this.restartTimer = setTimeout(() => {
        if (this.shouldRestart) this.start();
      }, restartDelayMs);
      this.onExit(this, signal ?? `exit status ${String(code)}`);
    });
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.shouldRestart = false;
    clearTimeout(this.restartTimer);
    if (!this.process) return;
    const exited = once(this.process, 'exit');
    const killTimer = setTimeout(() => this.sendSignal('SIGKILL'), STOP_TIMEOUT_MS);
    this.sendSignal(signal);
    this.sendSignal('SIGCONT');
    await exited;
    clearTimeout(killTimer);
  }

  /** Sends `signal` to the whole process group. */
  sendSignal(signal: NodeJS.Signals): void {
    try {
      if (this.pid !== undefined) process.kill(-this.pid, signal);
    } catch {
      // The process group no longer exists.
    }
  }

  async isHealthy(): Promise<boolean> {
    const healthCheck = spawn('bash', ['-c', buildHealthCheckCommand(this.spec.health)], { stdio: 'ignore' });
    await once(healthCheck, 'exit');
    return healthCheck.exitCode === 0;
  }

  /** Opens the log for appending, after rotating it if it exceeds `MAX_LOG_BYTES`. */
  private openLog(): number {
    mkdirSync(dirname(this.logFile), { recursive: true });
    const size = statSync(this.logFile, { throwIfNoEntry: false })?.size ?? 0;
    if (size > MAX_LOG_BYTES) renameSync(this.logFile, `${this.logFile}.1`);
    return openSync(this.logFile, 'a');
  }
}
