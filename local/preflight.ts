import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import type { ProcessSpec } from '../topology/process-spec';
import { SetupError } from './setup-error';

export async function isPortFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

export async function assertPortsFree(processes: readonly ProcessSpec[]): Promise<void> {
  const usedPorts: string[] = [];
  for (const { name, endpoints } of processes) {
    for (const { port } of endpoints) {
      if (!(await isPortFree(port))) usedPorts.push(`${port} (for the ${name})`);
    }
  }
  if (usedPorts.length === 0) return;
  const subject = usedPorts.length === 1 ? `Port ${usedPorts.join()} is` : `Ports ${usedPorts.join(', ')} are`;
  throw new SetupError(
    `${subject} already in use. ` +
      'Stop the listening process (find it with lsof -i :PORT), or choose other ports with --port-base, such as --port-base 18000.',
  );
}

/** Locks the data directory against other `olh up` processes, and returns a function that releases the lock. */
export async function lockDataDirectory(dataDirectory: string): Promise<() => Promise<void>> {
  // Hadoop and Kafka parse these paths as comma-separated URIs, and class paths are split at colons.
  if (/[,:%#?]/.test(dataDirectory)) {
    throw new SetupError(
      `--data-dir must not contain any of , : % # ? because Kafka and HDFS cannot use such a path; got ${dataDirectory}`,
    );
  }
  await mkdir(dataDirectory, { recursive: true });
  try {
    const release = await lock(dataDirectory, {
      lockfilePath: join(dataDirectory, 'lock'),
      // The retries take longer than `stale`, so a lock left by a killed process expires before they end.
      stale: 3000,
      update: 1000,
      retries: { retries: 9, factor: 1, minTimeout: 500 },
      // System suspend makes the lock appear stale. Continuing is safe, since Kafka and HDFS lock their directories.
      onCompromised: () => undefined,
    });
    return () => release().catch(() => undefined);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    throw new SetupError(
      `The data directory ${dataDirectory} is in use by another olh up. Stop that process, or choose another directory with --data-dir.`,
    );
  }
}
