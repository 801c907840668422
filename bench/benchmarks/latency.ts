import { getExpectedDayFilePath } from '../../test/support/orders';
import type { Platform } from '../../test/support/platform';
import type { TestPipeline } from '../../test/support/test-pipeline';
import { sumOrders } from '../../test/support/totals';
import { FULL_HEAP_MB, Spark } from '../baselines/spark';
import { HdfsReader } from '../latency/hdfs-reader';
import { type LatencyRun, measureLatencies } from '../latency/measure';
import { OrderPoster } from '../latency/order-poster';
import type { Probe } from '../latency/probe';
import { OrderScheduler, type Schedule } from '../latency/schedule';
import { SqlReader } from '../latency/sql-reader';
import {
  type Benchmark,
  type BenchmarkOptions,
  computeMedian,
  logDetails,
  runAlternately,
  type Samples,
  withServers,
} from '../support/benchmark';
import { computePercentile } from '../support/load';
import { createServiceSink, type Sink } from '../support/sink';
import { assertFilesContain, assertTableTotals, type QueryRunner } from '../support/verify';

type Side = keyof Samples;

const BUSINESS_COUNT = 20;
const ORDERS_PER_SECOND = 1000;
const MEASURED_SECONDS = 50;
const WARM_UP_SECONDS = 20;
/** At most a tenth of the p99 that each side is expected to have. Shorter intervals would take CPU time from it. */
const FILE_POLL_INTERVAL_MS = { ours: 10, baseline: 100 };
const ONBOARD_POLL_INTERVAL_MS = { ours: 2, baseline: 2 };
const SQL_POLL_INTERVAL_MS = 200;
const SPARK_TABLE_PATH = '/spark-table';

interface Environment {
  readonly testPipeline: TestPipeline;
  readonly platform: Platform;
  readonly poster: OrderPoster;
  readonly scheduler: OrderScheduler;
  /** Undefined if no baseline is measured. */
  readonly spark: Spark | undefined;
}

/** Starts the servers, the producer and Spark, and creates every business's topic. */
const withEnvironment = <T>(options: BenchmarkOptions, callback: (environment: Environment) => Promise<T>) =>
  withServers(['producer'], async (testPipeline, platform) => {
    const poster = new OrderPoster(testPipeline.addresses.producer);
    const scheduler = new OrderScheduler(options, BUSINESS_COUNT);
    for (const orders of scheduler.generateFirstOrders()) await poster.postOrders(orders);
    const runWithSpark = (spark?: Spark) => callback({ testPipeline, platform, poster, scheduler, spark });
    return options.hasBaseline ? Spark.withSession(testPipeline, FULL_HEAP_MB, runWithSpark) : runWithSpark();
  });

/** Lets `sink` write all earlier orders, runs the load, and lets `sink` write that too. */
async function measureSide(
  { testPipeline, poster, scheduler, spark }: Environment,
  side: Side,
  sink: Sink,
  { warmUpProbe, measured, extraPids }: { warmUpProbe: Probe } & Pick<LatencyRun<'reader'>, 'measured' | 'extraPids'>,
) {
  await sink.catchUp(poster.acceptedOrders.length);
  const { latencies } = await measureLatencies(testPipeline, {
    poster,
    warmUp: {
      schedule: scheduler.generateConstantRate(ORDERS_PER_SECOND, WARM_UP_SECONDS),
      probes: { reader: warmUpProbe },
    },
    measured,
    extraPids: side === 'baseline' ? { ...extraPids, spark: spark.pid } : extraPids,
  });
  await sink.catchUp(poster.acceptedOrders.length);
  return latencies.reader;
}

const addLatencyLimit = (samples: Samples, limitSeconds: number) => ({
  ...samples,
  conditions: { [`at most ${limitSeconds} s`]: computeMedian(samples.ours) <= limitSeconds },
});

interface FileScenario {
  readonly target: number;
  readonly limitSeconds: number;
  readonly quantile: number;
  readonly pollIntervalMs: Record<Side, number>;
  createSchedule(scheduler: OrderScheduler): Schedule;
}

const createFileBenchmark = (scenario: FileScenario): Benchmark => ({
  unit: 'seconds',
  better: 'less',
  target: scenario.target,
  measure: (options) =>
    withEnvironment(options, async (environment) => {
      const { testPipeline, platform, poster, scheduler, spark } = environment;
      await spark?.sendCommand('start_ingestion', testPipeline.addresses.brokers.join(), spark.root, {
        'kafka.metadata.max.age.ms': 1000,
      });
      spark?.suspend();
      using reader = await HdfsReader.start(testPipeline);
      const createRun = (side: Side, sink: Sink, getPath: typeof getExpectedDayFilePath) => async () => {
        const latencies = await measureSide(environment, side, sink, {
          warmUpProbe: reader.createProbe(getPath, FILE_POLL_INTERVAL_MS[side]),
          measured: {
            schedule: scenario.createSchedule(scheduler),
            probes: { reader: reader.createProbe(getPath, scenario.pollIntervalMs[side]) },
          },
          extraPids: { reader: reader.pid },
        });
        await assertFilesContain(testPipeline.addresses, sink.root, poster.acceptedOrders);
        await sink.suspend();
        return computePercentile(latencies, scenario.quantile);
      };
      const samples = await runAlternately(options, 0, {
        ours: createRun('ours', createServiceSink(testPipeline, platform, ['ingestor']), getExpectedDayFilePath),
        baseline: createRun('baseline', spark, spark?.getDirectory),
      });
      return addLatencyLimit(samples, scenario.limitSeconds);
    }),
});

const sqlBenchmark: Benchmark = {
  unit: 'seconds',
  better: 'less',
  target: 5,
  measure: (options) =>
    withEnvironment(options, async (environment) => {
      const { testPipeline, platform, poster, scheduler, spark } = environment;
      await spark?.sendCommand('build_low_latency_table', testPipeline.addresses.brokers.join(), SPARK_TABLE_PATH);
      spark?.suspend();
      const createRun = (side: Side, sink: Sink, runQuery: QueryRunner, table: string) => async () => {
        using reader = new SqlReader(runQuery, table, SQL_POLL_INTERVAL_MS);
        const latencies = await measureSide(environment, side, sink, {
          warmUpProbe: reader.probe,
          measured: {
            schedule: scheduler.generateConstantRate(ORDERS_PER_SECOND, MEASURED_SECONDS),
            probes: { reader: reader.probe },
          },
          extraPids: {},
        });
        logDetails(reader.formatSummary());
        await assertTableTotals(runQuery, table, sumOrders(poster.acceptedOrders));
        await sink.suspend();
        return computePercentile(latencies, 0.99);
      };
      const services = createServiceSink(testPipeline, platform, ['ingestor', 'lake', 'console']);
      const samples = await runAlternately(options, 0, {
        ours: createRun('ours', services, (sql) => platform.runQuery(sql), 'orders'),
        baseline: createRun('baseline', spark, spark?.runQuery, `delta.\`${SPARK_TABLE_PATH}\``),
      });
      return addLatencyLimit(samples, 1);
    }),
};

export const LATENCY_BENCHMARKS = {
  fresh: createFileBenchmark({
    target: 20,
    limitSeconds: 0.1,
    quantile: 0.99,
    pollIntervalMs: FILE_POLL_INTERVAL_MS,
    createSchedule: (scheduler) => scheduler.generateConstantRate(ORDERS_PER_SECOND, MEASURED_SECONDS),
  }),
  'fresh-sql': sqlBenchmark,
  onboard: createFileBenchmark({
    target: 2,
    limitSeconds: 2,
    quantile: 0.5,
    pollIntervalMs: ONBOARD_POLL_INTERVAL_MS,
    createSchedule: (scheduler) => scheduler.generateNewBusinesses(9),
  }),
};
