import type { Order } from '../../lib/order/schema';
import { getExpectedDayFilePath } from '../../test/support/orders';
import type { Platform } from '../../test/support/platform';
import type { TestPipeline } from '../../test/support/test-pipeline';
import { sumOrders } from '../../test/support/totals';
import { readCommitLatencies } from '../latency/commit-times';
import { HdfsReader } from '../latency/hdfs-reader';
import { HistoryImport } from '../latency/history-import';
import { measureLatencies } from '../latency/measure';
import { formatLatencies } from '../latency/open-loop';
import { OrderPoster } from '../latency/order-poster';
import { OrderScheduler, type Schedule } from '../latency/schedule';
import { SqlReader } from '../latency/sql-reader';
import {
  type Benchmark,
  type BenchmarkOptions,
  computeMedian,
  formatMeasurement,
  formatMedianAndRange,
  logDetails,
  withServers,
} from '../support/benchmark';
import { computePercentile } from '../support/load';
import { measureSeconds } from '../support/process';
import { waitForCommittedOffsets, waitForTableRowCount } from '../support/sink';
import { assertFilesContain, assertTableTotals } from '../support/verify';

const WARM_UP_SECONDS = 15;
const WIDE_SECONDS = 45;
const SQL_LIMIT_SECONDS = 2;
const SQL_POLL_INTERVAL_MS = 400;
const DELTA_LOG_LIMIT_SECONDS = 30;
/** A run that accepts less of the offered rate has measured a lighter load. */
const MIN_ACCEPTED_FRACTION = 0.98;

interface Environment {
  readonly testPipeline: TestPipeline;
  readonly platform: Platform;
  readonly poster: OrderPoster;
  readonly scheduler: OrderScheduler;
}

interface MeasuredLoad {
  readonly schedule: Schedule;
  /** The orders that are sent by other means than `schedule`. */
  readonly otherOrders: readonly Order[];
  /** Further results, by description. They are read after `schedule` has ended. */
  getFigures(): Promise<Record<string, number>>;
}

interface Scenario {
  readonly businessCount: number;
  readonly ordersPerSecond: number;
  readonly fileLimitSeconds: number;
  readonly filePollIntervalMs: number;
  createLoad(environment: Environment, options: BenchmarkOptions): MeasuredLoad;
}

async function waitUntilStored({ testPipeline, platform }: Environment, orderCount: number) {
  await waitForCommittedOffsets(platform, orderCount);
  await waitForTableRowCount(testPipeline, orderCount);
}

/** Runs `scenario` once, on new servers with every default service. */
const measureScenario = (scenario: Scenario, options: BenchmarkOptions) =>
  withServers(['producer', 'ingestor', 'lake', 'console'], async (testPipeline, platform) => {
    const poster = new OrderPoster(testPipeline.addresses.producer);
    const scheduler = new OrderScheduler(options, scenario.businessCount);
    const environment = { testPipeline, platform, poster, scheduler };
    const setupSeconds = await measureSeconds(async () => {
      for (const orders of scheduler.generateFirstOrders()) await poster.postOrders(orders);
      await waitUntilStored(environment, poster.acceptedOrders.length);
    });
    logDetails(
      `created the topics and ${poster.acceptedOrders.length} day files in ${formatMeasurement(setupSeconds)} s`,
    );

    const load = scenario.createLoad(environment, options);
    const runQuery = (sql: string) => platform.runQuery(sql);
    using fileReader = await HdfsReader.start(testPipeline);
    using sqlReader = new SqlReader(runQuery, 'orders', SQL_POLL_INTERVAL_MS);
    const probes = {
      file: fileReader.createProbe(getExpectedDayFilePath, scenario.filePollIntervalMs),
      SQL: sqlReader.probe,
    };
    const { latencies, acceptanceTimes, acceptedRate } = await measureLatencies(testPipeline, {
      poster,
      warmUp: { schedule: scheduler.generateConstantRate(scenario.ordersPerSecond, WARM_UP_SECONDS), probes },
      measured: { schedule: load.schedule, probes },
      extraPids: { reader: fileReader.pid },
    });
    logDetails(sqlReader.formatSummary());
    const figures = await load.getFigures();

    const orders = [...poster.acceptedOrders, ...load.otherOrders];
    await waitUntilStored(environment, orders.length);
    const commitLatencies = await readCommitLatencies(testPipeline, acceptanceTimes);
    logDetails(`to the Delta log: ${formatLatencies(commitLatencies)}`);
    await assertFilesContain(testPipeline.addresses, '/orders', orders);
    await assertTableTotals(runQuery, 'orders', sumOrders(orders));
    return {
      fileSeconds: computePercentile(latencies.file, 0.99),
      sqlSeconds: computePercentile(latencies.SQL, 0.99),
      deltaLogSeconds: computePercentile(commitLatencies, 1),
      acceptedRate,
      figures,
    };
  });

const createBenchmark = (scenario: Scenario): Benchmark => ({
  unit: 'seconds to the file',
  better: 'less',
  async measure(options) {
    const runs: Awaited<ReturnType<typeof measureScenario>>[] = [];
    while (runs.length < options.runs) {
      console.error(`  run ${runs.length + 1}`);
      runs.push(await measureScenario(scenario, options));
    }
    const [fileSeconds, sqlSeconds, deltaLogSeconds, acceptedRates] = (
      ['fileSeconds', 'sqlSeconds', 'deltaLogSeconds', 'acceptedRate'] as const
    ).map((name) => runs.map((run) => run[name]));
    return {
      ours: fileSeconds,
      baseline: [],
      notes: [
        `p99 seconds to SQL: ${formatMedianAndRange(sqlSeconds)}`,
        `maximum seconds to the Delta log: ${formatMedianAndRange(deltaLogSeconds)}`,
        `accepted orders per second: ${formatMedianAndRange(acceptedRates)}`,
        ...Object.keys(runs[0].figures).map(
          (description) => `${description}: ${formatMedianAndRange(runs.map(({ figures }) => figures[description]))}`,
        ),
      ],
      conditions: {
        [`at most ${scenario.fileLimitSeconds} s to the file`]: computeMedian(fileSeconds) <= scenario.fileLimitSeconds,
        [`at most ${SQL_LIMIT_SECONDS} s to SQL`]: computeMedian(sqlSeconds) <= SQL_LIMIT_SECONDS,
        [`at most ${DELTA_LOG_LIMIT_SECONDS} s to the Delta log`]:
          computeMedian(deltaLogSeconds) <= DELTA_LOG_LIMIT_SECONDS,
        [`${scenario.ordersPerSecond} orders per second accepted`]:
          Math.min(...acceptedRates) >= scenario.ordersPerSecond * MIN_ACCEPTED_FRACTION,
      },
    };
  },
});

const wideScenario: Scenario = {
  businessCount: 1000,
  ordersPerSecond: 500,
  fileLimitSeconds: 15,
  filePollIntervalMs: 1000,
  createLoad({ scheduler }) {
    return {
      schedule: scheduler.generateConstantRate(this.ordersPerSecond, WIDE_SECONDS),
      otherOrders: [],
      getFigures: async () => ({}),
    };
  },
};

const isolationScenario: Scenario = {
  businessCount: 1,
  ordersPerSecond: 100,
  fileLimitSeconds: 1,
  filePollIntervalMs: 50,
  createLoad({ testPipeline, platform, poster, scheduler }, options) {
    const history = new HistoryImport(testPipeline, platform, options);
    const requests = scheduler.generateConstantRate(this.ordersPerSecond, Infinity);
    let importResult: ReturnType<HistoryImport['run']>;
    /** Starts the import with the first request, and ends when the table has the imported orders. */
    function* generateDuringImport() {
      let isImporting = true;
      const stop = () => void (isImporting = false);
      importResult = history.run(poster);
      importResult.then(stop, stop);
      while (isImporting) yield requests.next().value;
    }
    return {
      schedule: generateDuringImport(),
      otherOrders: history.orders,
      async getFigures() {
        const { commandSeconds, fileSeconds, tableSeconds } = await importResult;
        return {
          'seconds until olh import exited': commandSeconds,
          'seconds until the import was in its files': fileSeconds,
          'seconds until the import was in the table': tableSeconds,
        };
      },
    };
  },
};

export const MULTI_TENANT_BENCHMARKS = {
  'fresh-wide': createBenchmark(wideScenario),
  isolation: createBenchmark(isolationScenario),
};
