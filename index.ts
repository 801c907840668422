export type { Order, Product, StoredOrder } from './lib/order/schema';
export { orderSchema } from './lib/order/schema';
export { Apps, type AppsProps } from './stacks/apps';
export { DockerStack, type DockerStackProps } from './stacks/docker-stack';
export type { GatewayProps } from './stacks/gateway';
export { HdfsCluster, type HdfsClusterProps } from './stacks/hdfs-cluster';
export { KafkaRegion, type KafkaRegionProps } from './stacks/kafka-region';
