import { getMemoryBudget } from './app-memory';
import {
  type AppDefinition,
  type AppMemoryLimits,
  type AppProcess,
  type AppSettings,
  createAppProcess,
} from './app-process';
import type { DeploymentTarget } from './deployment-target';
import type { HdfsTopology } from './hdfs';
import type { KafkaTopology } from './kafka';
import { getIngestorHostName, listNodeNumbers } from './names';
import type { RegionPorts } from './ports';

export interface RegionAppsOptions {
  readonly regionId: string;
  readonly kafka: KafkaTopology;
  readonly hdfs: HdfsTopology;
  /** Set if the deployment has a gateway. */
  readonly dispatch?: KafkaTopology;
  /** Only the first ingestor has a published port. */
  readonly ports: RegionPorts;
  readonly ingestorCount: number;
  readonly inventory: boolean;
  readonly activity: boolean;
  readonly memoryMb?: AppMemoryLimits;
  readonly retention?: Pick<AppSettings, 'OLH_KEEP_HOURS' | 'OLH_CONSUMER_GROUPS'>;
}

export function createRegionApps(target: DeploymentTarget, options: RegionAppsOptions): AppProcess[] {
  const { regionId, kafka, hdfs, dispatch, ports, inventory, activity, memoryMb = {} } = options;
  type RegionApp = Omit<AppDefinition, 'regionId' | 'memoryMb'>;

  const producer: RegionApp = {
    name: 'producer',
    publishedPort: ports.producer,
    servers: { kafka, dispatch },
    settings: { OLH_MAX_BUSINESSES: kafka.maxBusinesses },
  };
  const ingestors = listNodeNumbers(options.ingestorCount).map((number): RegionApp => {
    const id = `ingestor-${regionId}-${number}`;
    return {
      name: 'ingestor',
      identity: { id, hostName: getIngestorHostName(regionId, number) },
      publishedPort: number === 1 ? ports.ingestor : undefined,
      // The ingestor needs the dispatch cluster to audit and trim the region's queue.
      servers: { kafka, hdfs, dispatch },
      settings: {
        OLH_INSTANCE_ID: id,
        OLH_ID_CACHE_MB: getMemoryBudget('ingestor', memoryMb.ingestor).cacheMb,
        OLH_HAS_INVENTORY: inventory,
        OLH_HAS_ACTIVITY: activity,
        ...options.retention,
      },
    };
  });
  const inventoryApps: RegionApp[] = [
    { name: 'inventory', publishedPort: ports.inventory, servers: { kafka }, storage: 'persistent' },
    // The gateway connects to order-status over the dispatch network.
    {
      name: 'order-status',
      publishedPort: ports.orderStatus,
      servers: { kafka, hdfs, dispatch },
      storage: 'persistent',
    },
  ];
  const activityApp: RegionApp = { name: 'activity', servers: { kafka, hdfs }, storage: 'persistent' };

  return [producer, ...ingestors, ...(inventory ? inventoryApps : []), ...(activity ? [activityApp] : [])].map((app) =>
    createAppProcess(target, { ...app, regionId, memoryMb: memoryMb[app.name] }),
  );
}
