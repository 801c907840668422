import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { ServiceStatus } from '../../lib/api/status';
import { startScript } from '../support/olh';
import { Platform } from '../support/platform';
import { waitUntil } from '../support/wait-until';
import { REPOSITORY_DIRECTORY } from './release';

export interface PlatformOptions {
  /** A built checkout, whose CLI runs every command. */
  readonly codeDirectory: string;
  readonly dataDirectory: string;
  readonly portBase: number;
}

type Runner = ReturnType<typeof startScript>;

const START_TIMEOUT_MS = 150_000;

const getCliPath = (codeDirectory: string) => join(codeDirectory, 'dist/cli/main.js');

/** A platform that one version's `olh up` runs, with every optional service. */
export class RunningPlatform extends Platform {
  private constructor(
    private readonly options: PlatformOptions,
    private readonly runner: Runner,
    private readonly services: readonly ServiceStatus[],
  ) {
    const getUrl = (name: string) => services.find((service) => service.name === name).url;
    super({
      producer: getUrl('producer'),
      console: getUrl('console'),
      ingestors: [getUrl('ingestor')],
      nameNodes: [getUrl('namenode')],
      brokers: [new URL(getUrl('kafka')).host],
      gateway: getUrl('gateway'),
      inventory: getUrl('inventory'),
      orderStatus: getUrl('order-status'),
      keyFile: join(options.dataDirectory, 'signing-key.pem'),
    });
  }

  static async start(options: PlatformOptions) {
    const { codeDirectory, dataDirectory, portBase } = options;
    const args = ['--with', 'gateway,inventory,activity', '--data-dir', dataDirectory, '--port-base', String(portBase)];
    // Without a commit interval, the table reaches its first checkpoint in seconds.
    const runner = startScript(getCliPath(codeDirectory), ['up', ...args], { OLH_LAKE_COMMIT_MS: '0' });
    try {
      const consoleUrl = await waitForConsoleUrl(runner);
      const services = await waitUntil(async () => {
        const status = await (await fetch(`${consoleUrl}/api/v1/status`)).json();
        assert.ok(status.healthy, JSON.stringify(status));
        return status.services;
      });
      return new RunningPlatform(options, runner, services);
    } catch (error) {
      await stopRunner(runner);
      throw error;
    }
  }

  /** The release reads only the table, and rejects the parameter that selects this. */
  override async queryRows(sql: string) {
    return (await this.runQuery(sql, { committedOnly: this.options.codeDirectory === REPOSITORY_DIRECTORY })).rows;
  }

  override runOlh(...args: string[]) {
    const env = { OLH_URL: this.addresses.console, OLH_KEY_FILE: this.addresses.keyFile };
    return startScript(getCliPath(this.options.codeDirectory), args, env).done;
  }

  /** Runs a command that must succeed, and resolves with its standard output. */
  async runCli(...args: string[]) {
    const { status, stdout, stderr } = await this.runOlh(...args);
    assert.equal(status, 0, `olh ${args.join(' ')}: ${stdout}${stderr}`);
    return stdout;
  }

  async runCliAsJson(...args: string[]) {
    return JSON.parse(await this.runCli(...args, '--json'));
  }

  /** Shuts services down gracefully. The runner would restart them, so it is suspended until `stop`. */
  async stopServices(...names: string[]) {
    this.runner.child.kill('SIGSTOP');
    const pids = names.map((name) => this.services.find((service) => service.name === name).pid);
    for (const pid of pids) process.kill(pid, 'SIGTERM');
    // A suspended parent does not reap its children, so they remain as zombies.
    const getState = (pid: number) => execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
    await waitUntil(() => pids.forEach((pid) => assert.match(getState(pid), /^\s*Z/)));
  }

  stop() {
    return stopRunner(this.runner);
  }

  [Symbol.asyncDispose]() {
    return this.stop();
  }
}

async function waitForConsoleUrl({ child, output }: Runner) {
  const url = await waitUntil(() => {
    const match = /The console is at (\S+)\./.exec(output.stdout);
    assert.ok(match || child.exitCode !== null, `olh up is not ready: ${output.stderr}`);
    return match?.[1];
  }, START_TIMEOUT_MS);
  assert.ok(url, `olh up exited with ${child.exitCode}: ${output.stderr}`);
  return url;
}

async function stopRunner({ child, done }: Runner) {
  child.kill('SIGTERM');
  child.kill('SIGCONT');
  await done;
}
