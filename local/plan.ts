import { addHealthTargets } from '../topology/app-process';
import { createHdfsTopology } from '../topology/hdfs';
import { HDFS_DEFAULTS } from '../topology/hdfs-layout';
import { DEFAULT_BROKER_HEAP_MB, type KafkaTopology, createKafkaTopology } from '../topology/kafka';
import { DEFAULT_REGION_ID, DISPATCH_NAME, getKafkaClusterName } from '../topology/names';
import { APP_PORTS, FIRST_DISPATCH_PORT, GATEWAY_PORT, getRegionPorts } from '../topology/ports';
import type { ProcessSpec } from '../topology/process-spec';
import { createRegionApps } from '../topology/region-apps';
import { createGatewayApp, createSharedApps } from '../topology/shared-apps';
import type { DeploymentTarget } from '../topology/deployment-target';

export const OPTIONAL_SERVICES = ['gateway', 'inventory', 'activity'] as const;
export type OptionalService = (typeof OPTIONAL_SERVICES)[number];

/** The services and instance counts of a local cluster. `olh up` runs one instance of each; tests run more. */
export interface ClusterSize {
  readonly with?: readonly OptionalService[];
  readonly regionIds?: readonly string[];
  readonly brokerCount?: number;
  /** If 0, the first region's brokers host the dispatch queues. */
  readonly dispatchBrokerCount?: number;
  readonly dataNodeCount?: number;
  readonly failover?: boolean;
  readonly ingestorCount?: number;
  readonly nameNodeHeapMb?: number;
  readonly dataNodeHeapMb?: number;
}

/** Returns the spec of every process in a local cluster. */
export function planProcesses(target: DeploymentTarget, clusterSize: ClusterSize): ProcessSpec[] {
  const { regionIds = [DEFAULT_REGION_ID], brokerCount = 1, dispatchBrokerCount = 0 } = clusterSize;
  const { dataNodeCount = 1, failover = false, ingestorCount = 1 } = clusterSize;
  const { nameNodeHeapMb = HDFS_DEFAULTS.nameNodeHeapMb, dataNodeHeapMb = HDFS_DEFAULTS.dataNodeHeapMb } = clusterSize;
  const isEnabled = (service: OptionalService): boolean => clusterSize.with?.includes(service) ?? false;
  const planKafkaCluster = (
    clusterName: string,
    firstPort: number,
    nodeCount: number,
    regionId?: string,
  ): KafkaTopology => {
    const publishedPorts = Array.from({ length: nodeCount }, (_, index) => firstPort + index);
    return createKafkaTopology(target, { clusterName, regionId, publishedPorts, heapMb: DEFAULT_BROKER_HEAP_MB });
  };

  const regions = regionIds.map((regionId) => {
    const ports = getRegionPorts(regionId);
    const kafka = planKafkaCluster(getKafkaClusterName(regionId), ports.firstBroker, brokerCount, regionId);
    return { regionId, ports, kafka };
  });
  const dedicatedDispatch =
    dispatchBrokerCount > 0 ? planKafkaCluster(DISPATCH_NAME, FIRST_DISPATCH_PORT, dispatchBrokerCount) : undefined;
  const dispatch = isEnabled('gateway') ? (dedicatedDispatch ?? regions[0]?.kafka) : undefined;
  const hdfs = createHdfsTopology(target, {
    ...HDFS_DEFAULTS,
    failover,
    dataNodeCount,
    nameNodeHeapMb,
    dataNodeHeapMb,
  });

  const apps = regions.flatMap((region) =>
    createRegionApps(target, {
      ...region,
      hdfs,
      dispatch,
      ingestorCount,
      inventory: isEnabled('inventory'),
      activity: isEnabled('activity'),
    }),
  );
  const getAppUrls = (name: string): string[] => apps.filter((app) => app.name === name).map(({ url }) => url);
  const sharedApps = createSharedApps(target, {
    hdfs,
    dispatch,
    ingestorUrls: getAppUrls('ingestor'),
    consolePort: APP_PORTS.console,
  });
  if (dispatch) {
    const hasTls = Boolean(process.env.OLH_TLS_CERT_FILE);
    apps.push(
      createGatewayApp(target, { dispatch, orderStatusUrls: getAppUrls('order-status'), port: GATEWAY_PORT, hasTls }),
    );
  }

  const brokers = [...regions.flatMap(({ kafka }) => kafka.processes), ...(dedicatedDispatch?.processes ?? [])];
  const monitoredProcesses = [...brokers, ...hdfs.processes, ...apps, sharedApps.lake];
  return [...monitoredProcesses, addHealthTargets(target, sharedApps.console, monitoredProcesses)];
}
