// npm run bench -- [--only BENCHMARK,…] [--seed 1] [--shape typical|varied] [--runs 3] [--no-baseline] [--json]
// Linux only, for /proc.
import { parseArgs } from 'node:util';
import { INTAKE_BENCHMARKS } from './benchmarks/intake';
import { LAKE_BENCHMARKS, INGESTION_BENCHMARKS } from './benchmarks/ingestion';
import { LATENCY_BENCHMARKS } from './benchmarks/latency';
import { MULTI_TENANT_BENCHMARKS } from './benchmarks/multi-tenant';
import { QUERY_BENCHMARKS } from './benchmarks/query';
import { SHAPES } from './support/orders';
import { computeMedian, type Benchmark, type BenchmarkResult, formatMedianAndRange } from './support/benchmark';

const BENCHMARKS: Record<string, Benchmark> = {
  ...INGESTION_BENCHMARKS,
  ...INTAKE_BENCHMARKS,
  ...LATENCY_BENCHMARKS,
  ...MULTI_TENANT_BENCHMARKS,
  ...LAKE_BENCHMARKS,
  ...QUERY_BENCHMARKS,
};

function printResult(name: string, { unit, better, target }: Benchmark, result: BenchmarkResult, isJson: boolean) {
  const { notes = [], conditions = {} } = result;
  const ours = computeMedian(result.ours);
  const summary = `${name}: ours ${formatMedianAndRange(result.ours)}`;
  let comparison = {};
  if (result.baseline.length > 0) {
    const baseline = computeMedian(result.baseline);
    const speedup = better === 'more' ? ours / baseline : baseline / ours;
    console.log(
      `${summary}, baseline ${formatMedianAndRange(result.baseline)} ${unit}: ${speedup.toFixed(2)}×, target ${target}×`,
    );
    conditions[`${target}×`] = speedup >= target;
    comparison = { peer: baseline, ratio: speedup, target };
  } else {
    console.log(`${summary} ${unit}`);
  }
  for (const note of notes) console.log(`  ${note}`);
  for (const [text, isMet] of Object.entries(conditions)) console.log(`  ${isMet ? 'met' : 'MISSED'}: ${text}`);
  if (isJson) console.log(JSON.stringify({ row: name, ours, ...comparison, conditions }));
}

async function main() {
  const { values } = parseArgs({
    options: {
      only: { type: 'string', default: Object.keys(BENCHMARKS).join() },
      seed: { type: 'string', default: '1' },
      shape: { type: 'string', default: 'typical' },
      runs: { type: 'string', default: '3' },
      baseline: { type: 'boolean', default: true },
      json: { type: 'boolean' },
    },
    allowNegative: true,
  });
  const names = values.only.split(',');
  const seed = Number(values.seed);
  const runs = Number(values.runs);
  const shape = SHAPES.find((known) => known === values.shape);
  if (!names.every((name) => Object.hasOwn(BENCHMARKS, name))) {
    throw new Error(`--only must list benchmarks from ${Object.keys(BENCHMARKS).join()}; got ${values.only}`);
  }
  if (!shape) throw new Error(`--shape must be ${SHAPES.join(' or ')}; got ${values.shape}`);
  if (!Number.isInteger(seed) || !Number.isInteger(runs) || runs < 1 || runs > 20) {
    throw new Error(
      `--seed must be an integer and --runs an integer from 1 to 20; got ${values.seed} and ${values.runs}`,
    );
  }

  for (const name of names) {
    const benchmark = BENCHMARKS[name];
    console.error(`${name}, in ${benchmark.unit}`);
    const result = await benchmark.measure({ seed, shape, runs, hasBaseline: values.baseline });
    printResult(name, benchmark, result, values.json);
  }
}

main().then(
  () => process.exit(),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
