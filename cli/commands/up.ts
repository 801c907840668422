import { type Command, InvalidArgumentError } from 'commander';
import { once } from 'node:events';
import { join, relative } from 'node:path';
import { formatSampleCommand } from '../../lib/api/intake';
import { STATUS_PATH } from '../../lib/api/status';
import { LocalPipeline } from '../../local/pipeline';
import { OPTIONAL_SERVICES, type OptionalService } from '../../local/plan';
import type { SupervisedProcess } from '../../local/supervised-process';
import { HDFS_DEFAULTS } from '../../topology/hdfs-layout';
import { printDownloadProgress } from '../download-progress';
import { createCommand, createIntegerParser } from '../options';
import { printTable, sanitizeText } from '../output';

const STATUS_TIMEOUT_MS = 10_000;

interface UpOptions {
  readonly dataDir: string;
  readonly portBase?: number;
  readonly nameNodeHeapMb: number;
  readonly dataNodeHeapMb: number;
  readonly with?: readonly OptionalService[];
}

const parseHeapMb = createIntegerParser(128, 2 ** 20);

function parseOptionalService(name: string): OptionalService {
  const service = OPTIONAL_SERVICES.find((candidate) => candidate === name.trim());
  if (!service) throw new InvalidArgumentError(`Expected one or more of ${OPTIONAL_SERVICES.join()}.`);
  return service;
}

function collectOptionalServices(text: string, previous: readonly OptionalService[] = []): OptionalService[] {
  return [...previous, ...text.split(',').map(parseOptionalService)];
}

export const createUpCommand = (): Command =>
  createCommand(
    'up',
    'Run Kafka, HDFS and the services on this machine, until Ctrl-C.',
    'olh up --with gateway,inventory',
  )
    .option('--data-dir <dir>', 'the directory for data and logs', '.olh')
    .option('--with <services>', `also run any of ${OPTIONAL_SERVICES.join()}`, collectOptionalServices)
    .option(
      '--port-base <port>',
      'allocate consecutive ports from this one, instead of the defaults',
      createIntegerParser(1024, 65_400),
    )
    .option(
      '--name-node-heap-mb <mb>',
      "the NameNode's heap, which limits the number of day files",
      parseHeapMb,
      HDFS_DEFAULTS.nameNodeHeapMb,
    )
    .option('--data-node-heap-mb <mb>', "the DataNode's heap", parseHeapMb, HDFS_DEFAULTS.dataNodeHeapMb)
    .action(runPipeline);

async function runPipeline(options: UpOptions): Promise<void> {
  const shutdownController = new AbortController();
  const shutdownRequested = once(shutdownController.signal, 'abort');
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => shutdownController.abort());

  console.log('Starting Kafka, HDFS and the services…');
  let pipeline: LocalPipeline;
  try {
    pipeline = await LocalPipeline.start({
      with: options.with,
      portBase: options.portBase,
      nameNodeHeapMb: options.nameNodeHeapMb,
      dataNodeHeapMb: options.dataNodeHeapMb,
      dataDirectory: options.dataDir,
      distDirectory: join(__dirname, '..'),
      signal: shutdownController.signal,
      onDownload: printDownloadProgress,
      onSlowStart: (child) => void reportSlowStart(child),
      onExit: ({ spec, logFile }, exitReason) =>
        console.error(`${spec.id} exited (${exitReason}). Restarting it; see ${relative('.', logFile)}`),
    });
  } catch (error) {
    if (shutdownController.signal.aborted) return;
    throw error;
  }

  printReadyMessage(pipeline, options);
  await reportPlatformProblems(pipeline);
  await shutdownRequested;
  console.log('Stopping…');
  await pipeline.stop();
  console.log(`Stopped. The data remains in ${options.dataDir}.`);
}

const getServiceUrl = ({ processes }: LocalPipeline, name: string): string =>
  processes.find(({ spec }) => spec.name === name)?.spec.url ?? '';

/** Returns the `problems` in a JSON response, or none on any error. Kafka and HDFS processes have no such endpoint. */
async function fetchProblems(url: string): Promise<string[]> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });
    const { problems } = (await response.json()) as { problems: string[] };
    return problems.map(sanitizeText);
  } catch {
    return [];
  }
}

async function reportSlowStart({ spec, logFile }: SupervisedProcess): Promise<void> {
  const problemLines = (await fetchProblems(`${spec.url}/readyz`)).map((problem) => `\n  ${problem}`);
  console.error(`${spec.id} is not ready yet; see ${relative('.', logFile)}${problemLines.join('')}`);
}

/** Process readiness does not cover platform-level problems, such as data loss or a nearly full disk. */
async function reportPlatformProblems(pipeline: LocalPipeline): Promise<void> {
  const problems = await fetchProblems(getServiceUrl(pipeline, 'console') + STATUS_PATH);
  for (const problem of problems) console.error(`\nWarning: ${problem}`);
}

function printReadyMessage(pipeline: LocalPipeline, { dataDir, portBase }: UpOptions): void {
  const consoleUrl = getServiceUrl(pipeline, 'console');
  const urlOption = portBase === undefined ? '' : ` --url ${consoleUrl}`;
  console.log('\norderLakeHouse is ready.\n');
  printTable(pipeline.processes.map(({ spec }) => ['', spec.name, spec.url]));
  console.log(`
The console is at ${consoleUrl}. In another terminal, post an order and read it back from HDFS:

  ${formatSampleCommand(getServiceUrl(pipeline, 'producer'))}
  npx olh cat /orders${urlOption}

Logs are in ${join(dataDir, 'logs')}. Ctrl-C stops everything.`);
}
