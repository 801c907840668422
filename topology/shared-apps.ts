import { DEFAULT_APP_MEMORY_MB, getConsoleBudget, getMemoryBudget } from './app-memory';
import { type AppMemoryLimits, type AppProcess, type AppSettings, createAppProcess, toEnv } from './app-process';
import { type DeploymentTarget, formatHttpUrl, formatPublishedHostPort } from './deployment-target';
import type { HdfsTopology } from './hdfs';
import type { KafkaTopology } from './kafka';
import { GATEWAY_PORT } from './ports';

// The services that all regions share. A URL in their options may resolve to several addresses.

export interface SharedAppsOptions {
  readonly hdfs: HdfsTopology;
  readonly dispatch?: KafkaTopology;
  readonly ingestorUrls: readonly string[];
  readonly consolePort: number;
  readonly memoryMb?: AppMemoryLimits;
}

export function createSharedApps(
  target: DeploymentTarget,
  options: SharedAppsOptions,
): { lake: AppProcess; console: AppProcess } {
  const { hdfs, dispatch } = options;
  const { lake: lakeMb = DEFAULT_APP_MEMORY_MB.lake, console: consoleMb = DEFAULT_APP_MEMORY_MB.console } =
    options.memoryMb ?? {};
  const lake = createAppProcess(target, {
    name: 'lake',
    memoryMb: lakeMb,
    servers: { hdfs },
    storage: 'ephemeral',
    // An audit can run concurrently with the table builder, and uses an additional 50% of this setting.
    settings: { OLH_LAKE_MEMORY_MB: Math.floor(getMemoryBudget('lake', lakeMb).cacheMb / 1.5) },
  });
  const consoleApp = createAppProcess(target, {
    name: 'console',
    publishedPort: options.consolePort,
    memoryMb: consoleMb,
    servers: { hdfs, dispatch },
    storage: 'ephemeral',
    settings: {
      OLH_INGESTOR_URLS: [...options.ingestorUrls],
      OLH_LAKE_URL: formatHttpUrl(lake.health.endpoint),
      OLH_QUERY_MEMORY_MB: getConsoleBudget(consoleMb).queryMemoryMb,
      OLH_DEPLOYMENT: target.kind,
    },
  });
  return { lake, console: consoleApp };
}

export interface GatewayOptions {
  readonly dispatch: KafkaTopology;
  readonly orderStatusUrls: readonly string[];
  readonly port: number;
  /** The host address on which Docker publishes `port`. */
  readonly publishedHost?: string;
  readonly hasTls: boolean;
  readonly memoryMb?: number;
  readonly settings?: AppSettings;
}

export function createGatewayApp(target: DeploymentTarget, options: GatewayOptions): AppProcess {
  const { dispatch, publishedHost, memoryMb } = options;
  const settings = { OLH_ORDER_STATUS_URLS: [...options.orderStatusUrls], ...options.settings };
  const app = createAppProcess(target, { name: 'gateway', memoryMb, servers: { dispatch }, settings });
  const publicEndpoint = { ...app.host.createEndpoint(GATEWAY_PORT, options.port), publishedHost };
  const listenerEnv = toEnv({
    OLH_GATEWAY_PORT: publicEndpoint.port,
    OLH_GATEWAY_HOST: publishedHost && app.host.bindAddress,
    OLH_PUBLISHED_HOST: publishedHost,
  });
  return {
    ...app,
    env: { ...app.env, ...listenerEnv },
    endpoints: [publicEndpoint, ...app.endpoints],
    url: `${options.hasTls ? 'https' : 'http'}://${formatPublishedHostPort(publicEndpoint)}`,
  };
}
