import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isServer } from '../topology/images';
import type { ProcessSpec } from '../topology/process-spec';
import { MAVEN_ARTIFACTS } from '../topology/versions';
import { SupervisedProcess } from './supervised-process';
import { fetchJars, type FetchJarsOptions } from './jars';
import { findJava } from './java';
import { createLocalTarget } from './local-target';
import { planProcesses, type ClusterSize } from './plan';
import { lockDataDirectory, assertPortsFree } from './preflight';
import { Reaper } from './reaper';
import { SetupError } from './setup-error';

const SLOW_START_MS = 45_000;
const HEALTH_POLL_INTERVAL_MS = 100;
const MAX_STARTUP_CRASHES = 4;
/** Exceeds the number of lines that a daemon logs in one failed start, including stack traces. */
const SEARCHED_LOG_LINES = 100;
const PRINTED_LOG_LINES = 15;

/** In shutdown order: apps drain while the servers run, and a NameNode writes to the JournalNodes until it stops. */
const SHUTDOWN_PHASES = ['apps', 'servers', 'quorum'] as const;

function getShutdownPhase({ software, name }: ProcessSpec): (typeof SHUTDOWN_PHASES)[number] {
  if (!isServer(software)) return 'apps';
  return name === 'journalnode' || name === 'zookeeper' ? 'quorum' : 'servers';
}

export interface PipelineOptions extends ClusterSize, FetchJarsOptions {
  readonly dataDirectory: string;
  /** The directory of the bundled apps. */
  readonly distDirectory: string;
  readonly portBase?: number;
  /** Transforms each process's spec before it starts, for example to add a setting. */
  readonly overrideSpec?: (spec: ProcessSpec) => ProcessSpec;
  /** Called for a process that is still unhealthy after `SLOW_START_MS`. The pipeline continues to wait for it. */
  readonly onSlowStart?: (child: SupervisedProcess) => void;
  /** Called when a process exits unexpectedly, before it is restarted. */
  readonly onExit?: (child: SupervisedProcess, exitReason: string) => void;
}

/** Runs Kafka, HDFS and the apps as child processes on 127.0.0.1. */
export class LocalPipeline {
  private constructor(
    readonly processes: readonly SupervisedProcess[],
    private readonly reaper: Reaper,
    private readonly releaseLock: () => Promise<void>,
  ) {}

  /** Resolves once every process is healthy. If it rejects, no process is left running. */
  static async start(options: PipelineOptions): Promise<LocalPipeline> {
    const { distDirectory, portBase, overrideSpec = (spec: ProcessSpec) => spec, onExit = () => undefined } = options;
    const dataDirectory = resolve(options.dataDirectory);
    const javaExecutable = findJava();
    const releaseLock = await lockDataDirectory(dataDirectory);
    const reaper = new Reaper();
    const processes: SupervisedProcess[] = [];
    const pipeline = new LocalPipeline(processes, reaper, releaseLock);
    try {
      const jarDirectories = {
        kafka: await fetchJars('kafka', MAVEN_ARTIFACTS.kafka, options),
        hadoop: await fetchJars('hdfs', MAVEN_ARTIFACTS.hdfs, options),
      };
      const target = createLocalTarget({ dataDirectory, distDirectory, javaExecutable, jarDirectories, portBase });
      const specs = planProcesses(target, options).map(overrideSpec);
      await assertPortsFree(specs);
      processes.push(...specs.map((spec) => new SupervisedProcess(spec, dataDirectory, reaper, onExit)));
      for (const child of processes) child.start();
      await pipeline.waitUntilHealthy(options);
      return pipeline;
    } catch (error) {
      await pipeline.stop();
      throw error;
    }
  }

  /** Waits for every process that has not been stopped. Throws if any process is in a crash loop. */
  async waitUntilHealthy({ signal, onSlowStart }: Pick<PipelineOptions, 'signal' | 'onSlowStart'> = {}): Promise<void> {
    for (const child of this.processes) {
      const slowStartTimer = setTimeout(() => onSlowStart?.(child), SLOW_START_MS);
      try {
        while (child.shouldRestart && !(await child.isHealthy())) {
          const crashedProcess = this.processes.find(
            ({ consecutiveCrashCount, pid }) => consecutiveCrashCount >= MAX_STARTUP_CRASHES && !pid,
          );
          if (crashedProcess) throw await createCrashLoopError(crashedProcess);
          await sleep(HEALTH_POLL_INTERVAL_MS, undefined, { signal });
        }
      } finally {
        clearTimeout(slowStartTimer);
      }
    }
  }

  async stop(): Promise<void> {
    for (const child of this.processes) child.shouldRestart = false;
    for (const phase of SHUTDOWN_PHASES) {
      const phaseProcesses = this.processes.filter(({ spec }) => getShutdownPhase(spec) === phase);
      await Promise.all(phaseProcesses.map((child) => child.stop()));
    }
    this.reaper.close();
    await this.releaseLock();
  }
}

async function createCrashLoopError({ spec, logFile }: SupervisedProcess): Promise<SetupError> {
  const logLines = (await readFile(logFile, 'utf8')).trimEnd().split('\n');
  if (logLines.slice(-SEARCHED_LOG_LINES).some((line) => line.includes('Incompatible clusterIDs'))) {
    return new SetupError(
      `${spec.id} holds the blocks of a different file system than the NameNode, which has started empty. ` +
        `See "The NameNode's directory is lost" in docs/operations.md.`,
    );
  }
  const logTail = logLines.slice(-PRINTED_LOG_LINES).join('\n');
  return new SetupError(`${spec.id} exits repeatedly during startup. The last lines of ${logFile}:\n${logTail}`);
}
