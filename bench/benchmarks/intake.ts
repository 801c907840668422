import assert from 'node:assert/strict';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { LATEST, listOffsets } from '../../lib/kafka/admin/offsets';
import { readLog } from '../../lib/kafka/log-reader';
import { formatTopicPartition } from '../../lib/kafka/partitions';
import { isBusinessTopic } from '../../lib/topics/business-orders';
import { withSpringService } from '../baselines/spring';
import { toBatchBodies, postAll } from '../support/load';
import { generateOrderLines } from '../support/orders';
import { getCpuSeconds } from '../support/process';
import {
  formatMeasurement,
  runAlternately,
  computeMedian,
  withServers,
  type BenchmarkOptions,
  type Benchmark,
  type Samples,
  formatMedianAndRange,
} from '../support/benchmark';
import { getPeakRssMb } from '../../test/support/process-memory';

const WARM_UP_MS = 45_000;

/** Calls `postOrders`, and asserts that it appended each order to Kafka exactly once. */
async function postAndVerify<T>(cluster: KafkaCluster, count: number, postOrders: () => Promise<T>) {
  await cluster.refreshMetadata();
  const partitions = cluster.listMatchingPartitions(isBusinessTopic);
  const endOffsets = await listOffsets(cluster, partitions, LATEST);
  const result = await postOrders();
  const occurrenceCounts = new Uint8Array(count);
  for (const ref of partitions) {
    for await (const records of readLog(cluster, ref, endOffsets.get(formatTopicPartition(ref)))) {
      for (const { value } of records)
        occurrenceCounts[Number(/"orderId":"\d+-(\d+)"/.exec(value.toString('latin1'))[1]) - 1]++;
    }
  }
  assert.ok(
    occurrenceCounts.every((occurrenceCount) => occurrenceCount === 1),
    `Expected each of the ${count} orders in Kafka exactly once`,
  );
  return result;
}

const createIntakeBenchmark = (target: number, count: number, batchSize?: number): Benchmark => ({
  unit: 'orders per CPU-second',
  better: 'more',
  target,
  measure: (options: BenchmarkOptions) =>
    withServers(['producer'], (testPipeline) =>
      withSpringService(testPipeline, async (spring) => {
        const lines = generateOrderLines(options, count);
        const bodies = batchSize ? toBatchBodies(lines, batchSize) : lines;
        const postOrders = (url: string, requestBodies = bodies) =>
          postAll(`${url}/api/v1/order${batchSize ? 's' : ''}`, requestBodies, batchSize ? 4 : 64);
        const services = {
          ours: { url: testPipeline.addresses.producer, pid: testPipeline.getProcess('producer').pid },
          baseline: spring,
        };
        for (const { url } of Object.values(services)) {
          for (const endsAt = Date.now() + WARM_UP_MS; Date.now() < endsAt;) {
            await postOrders(url, bodies.slice(0, bodies.length / 5));
          }
        }
        const cluster = new KafkaCluster(testPipeline.addresses.brokers, 'bench');
        const rates: Samples = { ours: [], baseline: [] };
        const createRun = (side: keyof Samples) => () =>
          postAndVerify(cluster, count, async () => {
            const { url, pid } = services[side];
            const initialCpuSeconds = getCpuSeconds(pid);
            rates[side].push(count / (await postOrders(url)));
            return count / (getCpuSeconds(pid) - initialCpuSeconds);
          });
        const samples = await runAlternately(options, 0, {
          ours: createRun('ours'),
          baseline: createRun('baseline'),
        });
        if (!options.hasBaseline) {
          return { ...samples, notes: [`orders per second: ${formatMedianAndRange(rates.ours)}`] };
        }
        const notes = [
          `orders per second: ours ${formatMedianAndRange(rates.ours)}, baseline ${formatMedianAndRange(rates.baseline)}`,
          `peak MB: ours ${formatMeasurement(getPeakRssMb(services.ours.pid))}, baseline ${formatMeasurement(getPeakRssMb(spring.pid))}`,
        ];
        const conditions = batchSize
          ? {}
          : {
              'throughput at least the baseline': computeMedian(rates.ours) >= computeMedian(rates.baseline),
              'at most half the baseline memory': getPeakRssMb(services.ours.pid) <= getPeakRssMb(spring.pid) / 2,
            };
        return { ...samples, notes, conditions };
      }),
    ),
});

export const INTAKE_BENCHMARKS = {
  intake: createIntakeBenchmark(1.25, 60_000),
  'intake-batch': createIntakeBenchmark(1.5, 400_000, 500),
};
