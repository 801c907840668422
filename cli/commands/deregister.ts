import type { Command } from 'commander';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { StatusRegionRegistry } from '../../lib/order-status/status-region-registry';
import { createCommand, createIdParser, parseHostAndPort } from '../options';
import { printJson } from '../output';

interface DeregisterOptions {
  readonly region: string;
  readonly json?: boolean;
}

export const createDeregisterCommand = (): Command =>
  createCommand(
    'deregister',
    "Notify the gateway that a region's order-status service has been removed permanently.",
    'olh deregister 127.0.0.1:9191 --region 044',
  )
    .argument('<broker>', "one of the dispatch cluster's Kafka brokers", parseHostAndPort)
    .requiredOption(
      '--region <id>',
      'a region that is decommissioned, or whose inventory is disabled',
      createIdParser('regionId'),
    )
    .option('--json', 'print JSON')
    .action(deregisterRegion);

async function deregisterRegion(broker: string, { region, json }: DeregisterOptions): Promise<void> {
  const dispatchCluster = new KafkaCluster([broker], 'olh');
  const registry = new StatusRegionRegistry(dispatchCluster);
  const wasRegistered = await registry.setRegistered(region, false).finally(() => dispatchCluster.close());
  if (!wasRegistered) {
    throw new Error(`Region ${region} is not registered at ${broker}, which must be a broker of the dispatch cluster.`);
  }
  if (json) return printJson({ regionId: region, isRegistered: false });
  console.log(`Deregistered the order-status service of region ${region}. It registers again if it runs.`);
}
