import assert from 'node:assert/strict';
import { CommittedTable } from '../../test/support/committed-table';
import { waitUntil } from '../../test/support/wait-until';
import { requestJson } from '../../test/support/http';
import { toScaledInteger } from '../../test/support/totals';
import { FULL_HEAP_MB, Spark } from '../baselines/spark';
import { Backlog } from '../support/backlog';
import { measureSeconds } from '../support/process';
import {
  formatMeasurement,
  runAlternately,
  computeMedian,
  withServers,
  type BenchmarkOptions,
  type BenchmarkResult,
  type Benchmark,
  type Samples,
} from '../support/benchmark';
import { waitForTableRowCount } from '../support/sink';

const DAYS = 10;
const TABLE = 'delta.`/lake/orders`';
const BUSINESS = '000000003';

interface Report {
  by: string;
  businessId?: string;
  from?: string;
  to?: string;
}

const REPORTS: Report[] = [
  { by: 'day' },
  { by: 'state', from: '2026-06-04', to: '2026-06-10' },
  { by: 'product' },
  { by: 'hour', businessId: BUSINESS },
  { by: 'outlet', businessId: BUSINESS, from: '2026-06-09', to: '2026-06-09' },
  { by: 'product', businessId: BUSINESS },
];

/** Builds the equivalent Spark query, without the average basket or the by-product row for order-level discounts. */
function buildSparkSql({ by, businessId, from, to }: Report) {
  const where =
    [businessId && `businessId = '${businessId}'`, from && `orderDate BETWEEN '${from}' AND '${to}'`]
      .filter(Boolean)
      .join(' AND ') || 'true';
  const group = {
    day: 'orderDate',
    state: 'stateId',
    outlet: 'outletId',
    hour: 'hour(timestampadd(MINUTE, utcOffsetMinutes, orderTime))',
    product: 'name',
  }[by];
  const items = `(
    SELECT regionId, businessId, currency, orderDate, kind, p.name, p.quantity * p.price AS gross,
      if(kind = 'refund', -1, 1) * (p.quantity * p.price - p.discount) AS total, array_position(products.name, p.name) = at + 1 AS counts
    FROM ${TABLE} LATERAL VIEW posexplode(products) AS at, p)`;
  return `
    SELECT regionId, businessId, currency, ${group}, sum(total), count_if(kind = 'sale' ${by === 'product' ? 'AND counts' : ''}),
      sum(if(kind = 'sale', gross, 0)), sum(if(kind = 'sale', gross - total, 0)), -sum(if(kind = 'refund', total, 0))
    FROM ${by === 'product' ? items : TABLE} WHERE ${where} GROUP BY 1, 2, 3, 4`;
}

const computeGeometricMean = (values: number[]) =>
  values.reduce((product, value) => product * value) ** (1 / values.length);

/** Measures both benchmarks on one table, because building it takes minutes. */
const measureWarmAndCold = (options: BenchmarkOptions) =>
  withServers(['ingestor', 'lake', 'console'], async (testPipeline) => {
    const backlog = new Backlog(testPipeline.addresses, options, 1_000_000, 20);
    while (backlog.days < DAYS) await backlog.addDay();
    await waitForTableRowCount(testPipeline, backlog.total);
    const table = new CommittedTable(testPipeline);
    for (const businessId of new Set(backlog.orders.map((order) => order.businessId))) {
      await table.waitUntilOffsetsStored(businessId);
    }
    // Compaction would change the files between runs. The ingestor stays, because each report requests its uncommitted orders.
    await testPipeline.getProcess('lake').stop();

    return Spark.withSession(testPipeline, FULL_HEAP_MB, async (spark) => {
      const reportResults = new Map<Report, string>();
      let isCold = false;
      function assertSameResult(report: Report, rows: unknown[][]) {
        const text = rows
          .map(([business, group, net, orders]) => [business, group, toScaledInteger(String(net), 7), orders].join())
          .sort()
          .join('\n');
        assert.ok(
          rows.length > 0 && text === (reportResults.get(report) ?? text),
          `The results of report ${JSON.stringify(report)} are empty or differ between runs`,
        );
        reportResults.set(report, text);
      }
      async function measureOurs(report: Report) {
        spark.suspend();
        if (isCold) {
          await testPipeline.getProcess('console').stop();
          testPipeline.getProcess('console').start();
          await waitUntil(async () =>
            assert.equal((await requestJson('GET', `${testPipeline.addresses.console}/readyz`)).status, 200),
          );
        }
        let result;
        const seconds = await measureSeconds(async () => {
          const response = await requestJson(
            'GET',
            `${testPipeline.addresses.console}/api/v1/report?${new URLSearchParams({ ...report })}`,
          );
          result = response.body;
        });
        assert.deepEqual(result.incompleteCauses, []);
        const columnIndexes = ['businessId', report.by, 'net', 'orders'].map((name) =>
          result.columns.findIndex((column) => column.name === name),
        );
        assertSameResult(
          report,
          result.rows.map((row) => columnIndexes.map((index) => row[index])).filter(([, group]) => group !== null),
        );
        return seconds;
      }
      async function measureBaseline(report: Report) {
        if (isCold) await spark.sendCommand('clear_caches');
        const { seconds, rows } = await spark.sendCommand('run_sql', buildSparkSql(report));
        assertSameResult(
          report,
          rows.map(([, business, , group, net, orders]) => [business, group, net, orders]),
        );
        return seconds;
      }
      async function measureReports(warmUpCount: number): Promise<BenchmarkResult> {
        const times = REPORTS.map((): Samples => ({ ours: [], baseline: [] }));
        const createRun = (side: keyof Samples, measureReport: typeof measureOurs) => async () => {
          for (const [index, report] of REPORTS.entries()) times[index][side].push(await measureReport(report));
          return computeGeometricMean(times.map((reportTimes) => reportTimes[side].at(-1)));
        };
        const samples = await runAlternately(options, warmUpCount, {
          ours: createRun('ours', measureOurs),
          baseline: createRun('baseline', measureBaseline),
        });
        const formatSides = (reportTimes: Samples) =>
          Object.entries(reportTimes)
            .filter(([, values]) => values.length > 0)
            .map(([side, values]) => `${side} ${formatMeasurement(computeMedian(values.slice(-options.runs)))} s`)
            .join(', ');
        return {
          ...samples,
          notes: REPORTS.map((report, index) => `${Object.values(report).join(' ')}: ${formatSides(times[index])}`),
        };
      }
      const warm = await measureReports(2);
      isCold = true;
      return { warm, cold: await measureReports(0) };
    });
  });

let sharedMeasurement: ReturnType<typeof measureWarmAndCold> | undefined;

const createQueryBenchmark = (target: number, state: 'warm' | 'cold'): Benchmark => ({
  unit: 'seconds',
  better: 'less',
  target,
  measure: async (options) => {
    sharedMeasurement ??= measureWarmAndCold(options);
    return (await sharedMeasurement)[state];
  },
});

export const QUERY_BENCHMARKS = {
  query: createQueryBenchmark(8, 'warm'),
  'query-cold': createQueryBenchmark(2, 'cold'),
};
