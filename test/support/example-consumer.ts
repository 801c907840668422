import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Platform } from './platform';
import { findFreePortBase } from './test-pipeline';

export const EXAMPLE_CONSUMER_PATH = 'examples/own-consumer/main.ts';

/** Runs the documented example consumer until `callback` settles. */
export async function withExampleConsumer(
  platform: Platform,
  callback: (example: { url: string; dataDirectory: string }) => Promise<unknown>,
) {
  const dataDirectory = mkdtempSync(join(tmpdir(), 'olh-example-'));
  const port = await findFreePortBase();
  const settings = {
    OLH_PORT: String(port),
    OLH_REGION_ID: '091',
    OLH_KAFKA_BROKERS: platform.addresses.brokers.join(),
    OLH_DATA_DIR: dataDirectory,
  };
  const child = spawn(process.execPath, ['--import', 'tsx', EXAMPLE_CONSUMER_PATH], {
    env: { ...process.env, ...settings },
    stdio: 'ignore',
  });
  try {
    await callback({ url: `http://127.0.0.1:${port}`, dataDirectory });
  } finally {
    child.kill('SIGKILL');
    rmSync(dataDirectory, { recursive: true, maxRetries: 3 });
  }
}
