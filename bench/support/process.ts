import { readFileSync } from 'node:fs';
import { sumBy } from '../../lib/support/collections';

const TICKS_PER_SECOND = 100;

/** Reads the CPU seconds of a process itself, and of its children that have exited. */
export function readCpuTimes(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  return {
    ownSeconds: (fields[11] + fields[12]) / TICKS_PER_SECOND,
    exitedChildSeconds: (fields[13] + fields[14]) / TICKS_PER_SECOND,
  };
}

/** Returns the CPU seconds of a process and all its descendants, such as the console's workers. */
export function getCpuSeconds(pid: number): number {
  const { ownSeconds, exitedChildSeconds } = readCpuTimes(pid);
  // Node.js starts its children from the main thread.
  const childPids = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return ownSeconds + exitedChildSeconds + sumBy(childPids, (childPid) => getChildCpuSeconds(Number(childPid)));
}

function getChildCpuSeconds(pid: number) {
  try {
    return getCpuSeconds(pid);
  } catch (error) {
    // The child has exited since it was listed.
    if (['ENOENT', 'ESRCH'].includes(error.code)) return 0;
    throw error;
  }
}

export async function measureSeconds(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}
