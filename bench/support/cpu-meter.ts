import { sumBy } from '../../lib/support/collections';
import type { TestPipeline } from '../../test/support/test-pipeline';
import { getCpuSeconds, readCpuTimes } from './process';

/**
 * Returns a function that describes the CPU time since this call: that of the pipeline's running processes, of
 * `extraPids`, of this process, and of its children that have exited, such as `olh import`.
 */
export function startCpuMeter(testPipeline: TestPipeline, extraPids: Record<string, number> = {}) {
  function readSecondsByName() {
    const processes = testPipeline.pipeline.processes.map(({ spec, pid }) => [spec.name, pid] as const);
    const { ownSeconds, exitedChildSeconds } = readCpuTimes(process.pid);
    return new Map([
      ...[...processes, ...Object.entries(extraPids)]
        .filter(([, pid]) => pid !== undefined)
        .map(([name, pid]) => [name, getCpuSeconds(pid)] as const),
      ['harness', ownSeconds],
      ['commands', exitedChildSeconds],
    ]);
  }
  const startedAt = performance.now();
  const initialSeconds = readSecondsByName();
  return () => {
    const usages = [...readSecondsByName()]
      .map(([name, seconds]) => ({ name, seconds: seconds - (initialSeconds.get(name) ?? 0) }))
      .filter(({ seconds }) => seconds > 0);
    const totalSeconds = sumBy(usages, ({ seconds }) => seconds);
    const elapsedSeconds = (performance.now() - startedAt) / 1000;
    const details = usages.map(({ name, seconds }) => `${name} ${seconds.toFixed(1)}`).join(', ');
    return `${totalSeconds.toFixed(1)} CPU-seconds in ${elapsedSeconds.toFixed(1)} s: ${details}`;
  };
}
