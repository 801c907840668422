import { SingleBar } from 'cli-progress';
import type { Command } from 'commander';
import { randomInt } from 'node:crypto';
import type { PlatformStatus } from '../../lib/api/status';
import type { Order } from '../../lib/order/schema';
import { sleep } from '../../lib/support/async';
import { formatCount } from '../../lib/support/format';
import { DEFAULT_REGION_ID } from '../../topology/names';
import { requireConfirmation } from '../confirm';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser, createIntegerParser, parseDate } from '../options';
import { postBatch } from '../order-poster';
import { printJson } from '../output';
import { MalformedOrderWriter } from '../simulation/malformed';
import { generateSimulatedOrders, type SimulationOptions } from '../simulation/orders';

const ORDERS_PER_REQUEST = 500;
const BATCHES_PER_SECOND = 20;
const WORKER_COUNT = 4;

interface SimulateOptions extends ConsoleOptions, Omit<SimulationOptions, 'seed' | 'regionId' | 'lastDay'> {
  readonly rate?: number;
  readonly malformed: number;
  readonly seed?: number;
  readonly region: string;
  readonly lastDay?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export const createSimulateCommand = (): Command =>
  createConsoleCommand('simulate', 'Post synthetic orders.', 'olh simulate --count 10000 --rate 500 --businesses 20')
    .option('--count <n>', 'the number of orders', createIntegerParser(1, 1e9), 1000)
    .option('--rate <n>', 'orders per second (default: unlimited)', createIntegerParser(1, 1e7))
    .option('--businesses <n>', 'the number of businesses, starting at 000000001', createIntegerParser(1, 100_000), 3)
    .option('--states <n>', 'the number of states', createIntegerParser(1, 10_000), 5)
    .option('--days <n>', 'the number of days that the orders span', createIntegerParser(1, 3660), 1)
    .option('--last-day <yyyy-mm-dd>', 'the last of those days (default: today)', parseDate)
    .option(
      '--seed <n>',
      'the same seed and options generate the same orders (default: random)',
      createIntegerParser(0, 2 ** 31 - 1),
    )
    .option(
      '--malformed <percent>',
      'corrupt this percentage of the orders, and write those directly to Kafka',
      createIntegerParser(0, 100),
      0,
    )
    .option('--region <id>', 'the region to post to', createIdParser('regionId'), DEFAULT_REGION_ID)
    .option('-y, --yes', 'skip the confirmation prompt for a Docker deployment')
    .option('--json', 'print the summary as JSON')
    .action(runSimulation);

async function runSimulation(options: SimulateOptions): Promise<void> {
  const { count, region: regionId, seed = randomInt(1e6), lastDay = new Date().toISOString().slice(0, 10) } = options;
  const { deployment, services } = await new ConsoleClient(options.url).requestJson<PlatformStatus>('status');
  const regionServices = services.filter((service) => service.regionId === regionId);
  const producer = regionServices.find(({ name }) => name === 'producer');
  if (!producer)
    throw new Error(`Region ${regionId} has no producer in this deployment. olh status lists the regions.`);
  if (deployment === 'docker' && !options.yes) {
    await requireConfirmation(
      `This is a Docker deployment. Permanently add ${formatCount(count)} synthetic orders to its real orders?`,
    );
  }

  const startedAt = performance.now();
  const malformedWriter = new MalformedOrderWriter(regionServices, options.malformed);
  await postOrders(producer.url, malformedWriter, { ...options, seed, regionId, lastDay }, options.rate);
  const seconds = (performance.now() - startedAt) / 1000;
  const { malformedCount } = malformedWriter;
  if (options.json) return printJson({ orders: count, malformed: malformedCount, seed, seconds });
  console.log(
    `Posted ${formatCount(count)} orders in ${seconds.toFixed(1)} s (${formatCount(count / seconds)} per second), with --seed ${seed}.`,
  );
  if (malformedCount > 0)
    console.log(`${formatCount(malformedCount)} of them were malformed: see olh dead-letters list.`);
}

/** `Iterator.take` would close the generator, which the workers share. */
function takeBatch(orders: Iterator<Order>, maxSize: number): Order[] {
  const batch: Order[] = [];
  while (batch.length < maxSize) {
    const result = orders.next();
    if (result.done) break;
    batch.push(result.value);
  }
  return batch;
}

async function postOrders(
  producerUrl: string,
  malformedWriter: MalformedOrderWriter,
  simulation: SimulationOptions,
  ordersPerSecond = Infinity,
): Promise<void> {
  const orders = generateSimulatedOrders(simulation);
  const batchSize = Math.min(Math.ceil(ordersPerSecond / BATCHES_PER_SECOND), ORDERS_PER_REQUEST);
  const progressBar = new SingleBar({ format: '{bar} {percentage}%  {value}/{total} orders', clearOnComplete: true });
  const startedAt = performance.now();
  let generatedCount = 0;

  async function runWorker(): Promise<void> {
    for (let batch = takeBatch(orders, batchSize); batch.length > 0; batch = takeBatch(orders, batchSize)) {
      generatedCount += batch.length;
      const lines = batch
        .filter((order) => !malformedWriter.enqueueIfSampled(order))
        .map((order) => JSON.stringify(order));
      const dueAt = startedAt + (generatedCount / ordersPerSecond) * 1000;
      await sleep(dueAt - performance.now());
      if (lines.length > 0) await postBatch({ url: producerUrl }, lines);
      await malformedWriter.flush();
      progressBar.increment(batch.length);
    }
  }

  progressBar.start(simulation.count, 0);
  try {
    await Promise.all(Array.from({ length: WORKER_COUNT }, runWorker));
  } finally {
    orders.return(undefined);
    malformedWriter.close();
    progressBar.stop();
  }
}
