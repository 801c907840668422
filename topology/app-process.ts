import type { ActivitySettings } from '../apps/activity/settings';
import type { ConsoleSettings } from '../apps/console/settings';
import type { GatewaySettings } from '../apps/gateway/settings';
import type { IngestorSettings } from '../apps/ingestor/settings';
import type { LakeSettings } from '../apps/lake/settings';
import type { ProducerSettings } from '../apps/producer/settings';
import type { HealthTarget } from '../lib/health/settings';
import { DEFAULT_APP_MEMORY_MB, getAllocatorEnv, getHeapFlags } from './app-memory';
import {
  type AppName,
  type DeploymentTarget,
  formatHostPort,
  formatHttpUrl,
  formatPublishedHostPort,
} from './deployment-target';
import { HADOOP_SUPERUSER } from './hadoop-daemon';
import type { HdfsTopology } from './hdfs';
import type { KafkaTopology } from './kafka';
import { getAppHostName } from './names';
import { APP_PORTS } from './ports';
import type { ProcessSpec } from './process-spec';

const DATA_PATH = '/data';

export type AppMemoryLimits = Readonly<Partial<Record<AppName, number>>>;

export type AppSettings = Partial<
  ProducerSettings & IngestorSettings & LakeSettings & ConsoleSettings & GatewaySettings & ActivitySettings
>;

/** The servers that an app uses. It receives their addresses, and joins only their networks. */
export interface AppServers {
  readonly kafka?: KafkaTopology;
  readonly dispatch?: KafkaTopology;
  readonly hdfs?: HdfsTopology;
}

export interface AppProcess extends ProcessSpec {
  readonly servers: AppServers;
}

export interface AppDefinition {
  readonly name: AppName;
  readonly regionId?: string;
  /** @default derived from `name` and `regionId` */
  readonly identity?: { readonly id: string; readonly hostName: string };
  readonly publishedPort?: number;
  readonly memoryMb: number | undefined;
  readonly servers: AppServers;
  /** Set if the app has a data directory. A persistent one is a volume, which outlives the container. */
  readonly storage?: 'ephemeral' | 'persistent';
  readonly settings?: AppSettings;
}

export function createAppProcess(target: DeploymentTarget, app: AppDefinition): AppProcess {
  const { name, regionId, servers, storage, memoryMb = DEFAULT_APP_MEMORY_MB[name] } = app;
  const { id, hostName } = app.identity ?? {
    id: regionId === undefined ? name : `${name}-${regionId}`,
    hostName: getAppHostName(name, regionId),
  };
  const host = target.createHost(hostName);
  const endpoint = host.createEndpoint(APP_PORTS[name], app.publishedPort);
  const settings: AppSettings = {
    OLH_HOST: host.bindAddress,
    OLH_PORT: endpoint.port,
    OLH_REGION_ID: regionId,
    OLH_KAFKA_BROKERS: servers.kafka?.brokers.map(formatHostPort),
    OLH_DISPATCH_BROKERS: servers.dispatch?.brokers.map(formatHostPort),
    OLH_WEBHDFS_URLS: servers.hdfs?.webHdfs.map(formatHttpUrl),
    OLH_HDFS_USER: servers.hdfs && HADOOP_SUPERUSER,
    OLH_DATA_DIR: storage && host.resolveDataDirectory(DATA_PATH),
    ...app.settings,
  };
  return {
    id,
    name,
    regionId,
    software: name,
    host,
    servers,
    files: {},
    env: { ...getAllocatorEnv(name), ...toEnv(settings) },
    setup: [],
    command: [target.nodeExecutable, ...getHeapFlags(name, memoryMb), target.getAppScriptPath(name)],
    endpoints: [endpoint],
    volumePath: storage === 'persistent' ? DATA_PATH : undefined,
    url: `http://${formatPublishedHostPort(endpoint)}`,
    health: { endpoint, path: '/readyz' },
    memoryMb,
  };
}

export const toEnv = (settings: AppSettings): Record<string, string> =>
  Object.fromEntries(
    Object.entries<AppSettings[keyof AppSettings]>(settings).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    ),
  );

/** Returns a copy of `app` that checks the health of `otherProcesses` and of itself, for `olh status`. */
export function addHealthTargets(
  target: DeploymentTarget,
  app: AppProcess,
  otherProcesses: readonly ProcessSpec[],
): AppProcess {
  const healthTargets = [...otherProcesses, app].map(({ id, name, regionId, url, host, health }): HealthTarget => ({
    id,
    name,
    regionId,
    url,
    // A health check without a path uses the protocol of the process's URL.
    check: `${health.path ? 'http:' : new URL(url).protocol}//${formatHostPort(health.endpoint)}${health.path ?? ''}`,
    ...target.getProcessLocator(id, host),
  }));
  return { ...app, env: { ...app.env, OLH_WATCH: JSON.stringify(healthTargets) } };
}
