/** Container, network and volume names. Deployments and users' scripts depend on them. */
export const PLATFORM_NAME = 'orderLakeHouse';
export const DEFAULT_REGION_ID = '091';

export const getKafkaClusterName = (regionId: string): string => `${PLATFORM_NAME}Kafka${regionId}`;
export const getHdfsHostName = (role: string, number: number): string => `${HDFS_NAME}${role}${number}`;

export const HDFS_NAME = `${PLATFORM_NAME}Hdfs`;
export const getNetworkName = (clusterName: string): string => `${clusterName}Network`;
export const getVolumeName = (hostName: string): string => `${hostName}Data`;
export const isVolumeName = (name: string): boolean =>
  new RegExp(`^${getVolumeName(`(${PLATFORM_NAME}[A-Z][A-Za-z0-9]+|orderlakehouse-[a-z-]+-svc-\\d{3})`)}$`).test(name);
export const isContainerName = (name: string): boolean =>
  new RegExp(`^(${PLATFORM_NAME}[A-Z][A-Za-z0-9]+|orderlakehouse-[a-z-]+-svc[-\\d]*)$`).test(name);
export const isVolumeOfRegion = (name: string, regionId: string): boolean =>
  name.startsWith(getKafkaClusterName(regionId)) || name.endsWith(getVolumeName(`-svc-${regionId}`));

export const DISPATCH_NAME = `${PLATFORM_NAME}Dispatch`;

export const getAppHostName = (app: string, regionId?: string): string =>
  `orderlakehouse-${app}-svc${regionId === undefined ? '' : `-${regionId}`}`;
export const getIngestorHostName = (regionId: string, number: number): string =>
  `${getAppHostName('kafka-to-hdfs-ingestor', regionId)}${number === 1 ? '' : `-${number}`}`;

/** Returns the Docker network alias that resolves to an app's instances in all regions. */
export const getAppAlias = (app: string): string => `orderlakehouse-every-${app}`;

/** Returns the integers from 1 to `count`. */
export const listNodeNumbers = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);
