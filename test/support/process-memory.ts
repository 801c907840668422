import { readFileSync } from 'node:fs';

/** Reads the peak resident set size from /proc, so it requires Linux. */
export const getPeakRssMb = (pid: number) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
