import { DEFAULT_APP_MEMORY_MB, getHeapFlags, MIN_APP_MEMORY_MB } from '../../topology/app-memory';
import { startAppProcess } from '../support/app-process';
import { createToken } from '../support/gateway';
import { createBearerHeader } from '../support/http';
import { postOnManyConnections, postWorstCaseLoad } from '../support/intake-load';
import { createOrder, generateBusinessId } from '../support/orders';
import { Platform } from '../support/platform';
import { getPeakRssMb } from '../support/process-memory';
import { startTestPipeline, type TestPipeline } from '../support/test-pipeline';

const BATCHES_PER_CLIENT = 2;
/** Exceeds the number of requests that intake admits concurrently. */
const CONNECTION_COUNT = 16_000;
const order = createOrder(generateBusinessId());

let testPipeline: TestPipeline;
let headers: object;

beforeAll(async () => {
  testPipeline = await startTestPipeline({ with: ['gateway'] });
  headers = createBearerHeader((await createToken(new Platform(testPipeline.addresses), order.businessId)).token);
  // Only Kafka is needed, and the other processes would compete for the CPU.
  const otherProcesses = testPipeline.pipeline.processes.filter(({ spec }) => spec.name !== 'kafka');
  await Promise.all(otherProcesses.map((child) => child.stop('SIGKILL')));
}, 300_000);

afterAll(() => testPipeline?.stop());

// The gateway is first, so that the producer also relays its backlog while under load.
test.each([
  ['gateway', DEFAULT_APP_MEMORY_MB.gateway],
  ['producer', MIN_APP_MEMORY_MB.producer],
] as const)('the %s stays within 95%% of %d MB under the largest batches and a Kafka outage', async (name, limitMb) => {
  const { spec } = testPipeline.getProcess(name);
  const command = [process.execPath, ...getHeapFlags(name, limitMb), spec.command.at(-1)];
  await using app = await startAppProcess({ ...spec, command }, { OLH_RATE_LIMIT: '1000000' });

  const counts = await postWorstCaseLoad(app.url, order, headers, BATCHES_PER_CLIENT);
  expect(counts.unavailable).toBeGreaterThan(0);
  const loadPeakMb = Math.round(getPeakRssMb(app.pid));

  const broker = testPipeline.getProcess('kafka');
  broker.sendSignal('SIGSTOP');
  try {
    expect(await postOnManyConnections(app.url, order, headers, CONNECTION_COUNT)).toEqual([503]);
  } finally {
    broker.sendSignal('SIGCONT');
  }
  const peakMb = Math.round(getPeakRssMb(app.pid));
  process.stdout.write(`${name} in ${limitMb} MB: peak RSS ${loadPeakMb} MB under load, ${peakMb} MB in the outage\n`);
  expect(peakMb).toBeLessThan(0.95 * limitMb);
});
