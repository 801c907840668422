import { Platform } from '../../test/support/platform';
import { startTestPipeline, type TestPipeline } from '../../test/support/test-pipeline';
import { computePercentile } from './load';
import type { Workload } from './orders';

export interface BenchmarkOptions extends Workload {
  runs: number;
  /** If false, only orderLakeHouse is measured. */
  hasBaseline: boolean;
}

/** One measurement per run. `baseline` is empty if no baseline was measured. */
export interface Samples {
  ours: number[];
  baseline: number[];
}

export interface BenchmarkResult extends Samples {
  notes?: string[];
  /** The benchmark's additional targets, and whether each was met. */
  conditions?: Record<string, boolean>;
}

export interface Benchmark {
  unit: string;
  better: 'more' | 'less';
  /** The required speedup. A benchmark without a baseline has only `conditions`. */
  target?: number;
  measure(options: BenchmarkOptions): Promise<BenchmarkResult>;
}

export const computeMedian = (values: readonly number[]) =>
  (computePercentile(values, 0.5) + computePercentile(values, 0.4999)) / 2;

export const formatMeasurement = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** Prints details of the current run to standard error. */
export function logDetails(...lines: string[]) {
  for (const line of lines) console.error(`    ${line}`);
}

export const formatMedianAndRange = (values: readonly number[]) =>
  `${formatMeasurement(computeMedian(values))} (${formatMeasurement(Math.min(...values))} to ${formatMeasurement(Math.max(...values))})`;

/** Runs `callback` on new servers with default settings, with only the listed `apps` running. */
export async function withServers<T>(
  apps: string[],
  callback: (testPipeline: TestPipeline, platform: Platform) => Promise<T>,
) {
  const testPipeline = await startTestPipeline();
  try {
    for (const app of ['producer', 'ingestor', 'lake', 'console']) {
      if (!apps.includes(app)) await testPipeline.getProcess(app).stop();
    }
    return await callback(testPipeline, new Platform(testPipeline.addresses));
  } finally {
    await testPipeline.stop();
  }
}

/** Runs both sides in each round, alternating which goes first. The first `warmUpCount` rounds are discarded. */
export async function runAlternately(
  { runs, hasBaseline }: BenchmarkOptions,
  warmUpCount: number,
  sides: { before?: () => Promise<unknown> } & Record<keyof Samples, () => Promise<number>>,
) {
  const samples: Samples = { ours: [], baseline: [] };
  for (let round = -warmUpCount; round < runs; round++) {
    await sides.before?.();
    for (const side of round % 2 === 0 ? (['ours', 'baseline'] as const) : (['baseline', 'ours'] as const)) {
      if (side === 'baseline' && !hasBaseline) continue;
      const value = await sides[side]();
      console.error(`  ${round < 0 ? 'warm-up' : `run ${round + 1}`}, ${side}: ${formatMeasurement(value)}`);
      if (round >= 0) samples[side].push(value);
    }
  }
  return samples;
}
