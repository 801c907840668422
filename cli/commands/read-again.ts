import type { Command } from 'commander';
import { resetGroupOffsets } from '../../lib/kafka/admin/reset-offsets';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { ACTIVITY_GROUP } from '../../lib/topics/activity-log';
import { INGESTOR_GROUP } from '../../lib/topics/business-orders';
import { INVENTORY_GROUP, ORDER_STATUS_GROUP } from '../../lib/topics/stock-results';
import { createCommand, createIdParser, parseHostAndPort } from '../options';

const GROUP_IDS_BY_SERVICE = new Map([
  ['ingestor', INGESTOR_GROUP],
  ['inventory', INVENTORY_GROUP],
  ['order-status', ORDER_STATUS_GROUP],
  ['activity', ACTIVITY_GROUP],
]);

interface ReadAgainOptions {
  readonly group: string;
  readonly business?: string;
}

export const createReadAgainCommand = (): Command =>
  createCommand(
    'read-again',
    "Reset a stopped consumer group's offsets to the start of its topics in a region.",
    'olh read-again 127.0.0.1:9091',
  )
    .argument('<broker>', "one of the region's Kafka brokers", parseHostAndPort)
    .option('--group <name>', `${[...GROUP_IDS_BY_SERVICE.keys()].join(', ')}, or any consumer group id`, 'ingestor')
    .option('--business <id>', "only this business's topic", createIdParser('businessId'))
    .action(resetOffsets);

async function resetOffsets(broker: string, { group, business }: ReadAgainOptions): Promise<void> {
  const cluster = new KafkaCluster([broker], 'olh');
  const groupId = GROUP_IDS_BY_SERVICE.get(group) ?? group;
  const partitionCount = await resetGroupOffsets(cluster, groupId, business).finally(() => cluster.close());
  console.log(`${group} will read ${partitionCount} partitions again.`);
}
