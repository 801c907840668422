import type { TestPipeline } from '../../test/support/test-pipeline';
import { FULL_HEAP_MB, Spark } from '../baselines/spark';
import { Backlog } from '../support/backlog';
import { startCpuMeter } from '../support/cpu-meter';
import { assertTableTotals } from '../support/verify';
import { measureUpperBounds } from '../support/upper-bounds';
import { logDetails, runAlternately, withServers, type Benchmark } from '../support/benchmark';
import { createColdIngestorSink, type Sink } from '../support/sink';
import { getPeakRssMb } from '../../test/support/process-memory';

const ORDER_COUNT = 1_000_000;
/** Spark has one Kafka client per partition. With 1,000 businesses, a 2 GB heap spends most of its time in GC. */
const HEAP_MB_PER_BUSINESS = 8;
/** The first value is the minimum heap with which Spark starts. */
const SMALL_HEAPS_MB = [512, 640, 768, 1024, 2048];

const createDrainRun = (testPipeline: TestPipeline, sink: Sink, backlog: Backlog) => async () => {
  const formatCpuUsage = startCpuMeter(testPipeline, sink instanceof Spark ? { spark: sink.pid } : {});
  const seconds = await sink.catchUp(backlog.total);
  logDetails(formatCpuUsage());
  await sink.suspend();
  await backlog.verify(sink.root);
  return backlog.count / seconds;
};

const createIngestionBenchmark = (businessCount: number, warmUpCount: number, withTable = false): Benchmark => ({
  unit: 'orders per second',
  better: 'more',
  target: 2,
  measure: (options) =>
    withServers(withTable ? ['lake'] : [], (testPipeline, platform) =>
      Spark.withSession(testPipeline, FULL_HEAP_MB + businessCount * HEAP_MB_PER_BUSINESS, async (spark) => {
        const backlog = new Backlog(testPipeline.addresses, options, ORDER_COUNT, businessCount);
        const ours = createColdIngestorSink(testPipeline, platform, withTable);
        const brokers = testPipeline.addresses.brokers.join();
        await spark.sendCommand('start_ingestion', brokers, spark.root);
        if (withTable) await spark.sendCommand('build_table', brokers, '/spark-table');
        await ours.suspend();
        spark.suspend();
        const samples = await runAlternately(options, warmUpCount, {
          before: () => backlog.addDay(),
          ours: createDrainRun(testPipeline, ours, backlog),
          baseline: createDrainRun(testPipeline, spark, backlog),
        });
        if (!withTable) return { ...samples, notes: await measureUpperBounds(testPipeline.addresses, backlog) };

        const { days, sums } = backlog;
        const expected = { orders: sums.orders * days, total: sums.total * BigInt(days) };
        for (const table of options.hasBaseline ? ['/lake/orders', '/spark-table'] : ['/lake/orders']) {
          await assertTableTotals(spark.runQuery, `delta.\`${table}\``, expected);
        }
        return samples;
      }),
    ),
});

/** Each run starts a new process on the same backlog, because peak RSS covers the lifetime of a process. */
const memoryBenchmark: Benchmark = {
  unit: 'MB',
  better: 'less',
  target: 4,
  measure: (options) =>
    withServers([], async (testPipeline, platform) => {
      const backlog = new Backlog(testPipeline.addresses, options, ORDER_COUNT, 20);
      await backlog.addDay();
      const heapSizesMb = [...SMALL_HEAPS_MB];
      async function measureBaseline(): Promise<number> {
        return Spark.withSession(testPipeline, heapSizesMb[0], async (spark) => {
          await spark.sendCommand('start_ingestion', testPipeline.addresses.brokers.join(), spark.root);
          await createDrainRun(testPipeline, spark, backlog)();
          return getPeakRssMb(spark.pid);
        }).catch((error) =>
          /OutOfMemory/.test(error.message) && heapSizesMb.shift() && heapSizesMb[0]
            ? measureBaseline()
            : Promise.reject(error),
        );
      }
      async function measureOurs() {
        const ingestor = testPipeline.getProcess('ingestor');
        await platform.hdfs.sendRequest('DELETE', '/orders', 'DELETE', { recursive: true });
        await platform.kafka.withAdmin((admin) => admin.deleteGroups(['orderLakeHouseIngestorGroup']));
        const sink = createColdIngestorSink(testPipeline, platform);
        await sink.catchUp(backlog.total);
        const megabytes = getPeakRssMb(ingestor.pid);
        await sink.suspend();
        await backlog.verify(sink.root);
        return megabytes;
      }
      return {
        ...(await runAlternately(options, 0, { ours: measureOurs, baseline: measureBaseline })),
        notes: [`Spark's heap: ${heapSizesMb[0]} MB`],
      };
    }),
};

export const INGESTION_BENCHMARKS = {
  land: createIngestionBenchmark(20, 3),
  'land-memory': memoryBenchmark,
  'land-wide': createIngestionBenchmark(1000, 1),
};
export const LAKE_BENCHMARKS = { lake: createIngestionBenchmark(20, 2, true) };
