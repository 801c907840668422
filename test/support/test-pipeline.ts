import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LocalPipeline, type PipelineOptions } from '../../local/pipeline';
import { isPortFree } from '../../local/preflight';
import type { ProcessSpec } from '../../topology/process-spec';
import type { PlatformAddresses } from './platform';

export const DIST_DIRECTORY = join(__dirname, '../../dist');
const PORT_COUNT = 60;

/** Finds the first of `PORT_COUNT` consecutive free ports, below the kernel's ephemeral port range. */
export async function findFreePortBase() {
  while (true) {
    const portBase = 10_000 + randomInt(150) * PORT_COUNT;
    const ports = Array.from({ length: PORT_COUNT }, (_, index) => portBase + index);
    if ((await Promise.all(ports.map(isPortFree))).every(Boolean)) return portBase;
  }
}

/** Starts the pipeline that `olh up` runs, on free ports and in a temporary directory. */
export async function startTestPipeline(options: Partial<PipelineOptions> = {}) {
  const dataDirectory = mkdtempSync(join(tmpdir(), 'olh-test-'));
  const pipeline = await LocalPipeline.start({
    dataDirectory,
    distDirectory: DIST_DIRECTORY,
    portBase: await findFreePortBase(),
    signal: AbortSignal.timeout(600_000),
    ...options,
  });
  const getProcesses = (name: string) => pipeline.processes.filter(({ spec }) => spec.name === name);
  const getUrls = (name: string) => getProcesses(name).map(({ spec }) => spec.url);
  const addresses: PlatformAddresses = {
    producer: getUrls('producer')[0],
    console: getUrls('console')[0],
    ingestors: getUrls('ingestor'),
    nameNodes: getUrls('namenode'),
    brokers: getProcesses('kafka')
      .filter(({ spec }) => spec.regionId === '091')
      .map(({ spec }) => new URL(spec.url).host),
    gateway: getUrls('gateway')[0],
    inventory: getUrls('inventory')[0],
    orderStatus: getUrls('order-status')[0],
    keyFile: join(dataDirectory, 'signing-key.pem'),
  };
  return {
    pipeline,
    addresses,
    dataDirectory,
    getProcesses,
    getProcess: (name: string) => getProcesses(name)[0],
    /** Simulates an accidental second instance of an app, with the same settings and directories, on another port. */
    async startDuplicateProcess(name: string) {
      const { command, env } = getProcesses(name)[0].spec;
      return spawn(command[0], command.slice(1), {
        env: { ...env, OLH_PORT: String(await findFreePortBase()) },
        stdio: 'ignore',
      });
    },
    async stop() {
      await Promise.all(pipeline.processes.map((child) => child.stop('SIGKILL')));
      await pipeline.stop();
      rmSync(dataDirectory, { recursive: true, force: true });
    },
  };
}

/** Starts a pipeline that any test file can reach through `getSharedPlatform`. */
export async function startSharedPipeline(options: Partial<PipelineOptions>) {
  const sharedPipeline = await startTestPipeline(options);
  Object.assign(globalThis, { sharedPipeline });
  process.env.OLH_TEST_ADDRESSES = JSON.stringify(sharedPipeline.addresses);
  process.env.OLH_TEST_DATA_DIR = sharedPipeline.dataDirectory;
}

/** Creates an `overrideSpec` function that adds `settings` to the environment of every process. */
export const createEnvOverride = (settings: object) => (spec: ProcessSpec) => ({
  ...spec,
  env: { ...spec.env, ...settings },
});

/** Makes the lake commit, compact and delete expired files within seconds. */
export const FAST_LAKE_SETTINGS = { OLH_LAKE_COMMIT_MS: '0', OLH_LAKE_KEEP_MINUTES: '0.1' };

export type TestPipeline = Awaited<ReturnType<typeof startTestPipeline>>;
