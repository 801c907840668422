// The package's export `orderlakehouse/consumer`. docs/own-consumer.md is its guide.
export { Database, type Db, inBulk, isDatabaseOutage, type Migrations } from '../db/database';
export { KafkaCluster } from '../kafka/cluster';
export type { KafkaRecord } from '../kafka/record';
export type { StoredOrder } from '../order/schema';
export { runService, type Service, type ServiceContext } from '../service/run-service';
export { DATA_SETTINGS, KAFKA_SETTINGS, SERVICE_SETTINGS } from '../service/settings';
export { isBusinessTopic } from '../topics/business-orders';
export { consume, type ConsumerHandle } from './consume';
export type { ConsumerOptions } from './consumer';
export type { Handler, PartitionBatch } from './handler';
export { ordersIn } from './orders';
export { type ConsumedRecord, inRounds, type RoundsOptions } from './rounds';
