import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `attempt` until it succeeds. After `timeoutMs`, it throws the last error. */
export async function waitUntil<T>(attempt: () => T | Promise<T>, timeoutMs = 60_000, intervalMs = 100): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  while (true) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(intervalMs);
    }
  }
}
