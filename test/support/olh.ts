import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

/** Starts a Node.js script. `done` resolves with its exit status and output, and `output` grows while it runs. */
export function startScript(
  script: string,
  args: string[],
  env: Record<string, string> = {},
  input: Buffer | string | null = '',
) {
  const child = spawn(process.execPath, [script, ...args], { env: { ...process.env, ...env } });
  child.stdin.on('error', () => undefined);
  if (input !== null) child.stdin.end(input);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output.stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    output.stderr += text;
  });
  return { child, output, done: once(child, 'close').then(([status]) => ({ status, ...output })) };
}

export const startBundle = (
  bundle: string,
  args: string[],
  env?: Record<string, string>,
  input?: Buffer | string | null,
) => startScript(join(__dirname, '../../dist', bundle, 'main.js'), args, env, input);

export const startOlh = (args: string[], env?: Record<string, string>, input?: Buffer | null) =>
  startBundle('cli', args, env, input);

export const runOlh = (args: string[], env?: Record<string, string>) => startOlh(args, env).done;
