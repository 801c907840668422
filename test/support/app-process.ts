import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ProcessSpec } from '../../topology/process-spec';
import { findFreePortBase } from './test-pipeline';
import { waitUntil } from './wait-until';

/** Starts another instance of an app on free ports, with the spec's command and `env`, and waits until it is ready. */
export async function startAppProcess(
  { name, command: [program, ...args], env }: Pick<ProcessSpec, 'name' | 'command' | 'env'>,
  settings: Record<string, string> = {},
) {
  const port = await findFreePortBase();
  const child = spawn(program, args, {
    env: { ...env, ...settings, OLH_PORT: String(port), OLH_GATEWAY_PORT: String(port + 1) },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(child, 'exit');
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  await waitUntil(async () => assert.equal((await fetch(`http://127.0.0.1:${port}/readyz`)).status, 200));
  return Object.assign(cleanup.move(), {
    url: `http://127.0.0.1:${name === 'gateway' ? port + 1 : port}`,
    pid: child.pid,
  });
}
