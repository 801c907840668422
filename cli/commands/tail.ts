import type { Command } from 'commander';
import { ConsoleClient, printStream } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser } from '../options';

interface TailOptions extends ConsoleOptions {
  readonly region?: string;
  readonly business?: string;
  readonly state?: string;
}

export const createTailCommand = (): Command =>
  createConsoleCommand(
    'tail',
    'Print orders as they are written to HDFS, one JSON line each, until Ctrl-C.',
    'olh tail --business 000000001',
  )
    .option('--region <id>', 'only this region', createIdParser('regionId'))
    .option('--business <id>', 'only this business', createIdParser('businessId'))
    .option('--state <id>', 'only this state', createIdParser('stateId'))
    .action(tailOrders);

async function tailOrders({ url, region, business, state }: TailOptions): Promise<never> {
  const query = { regionId: region, businessId: business, stateId: state };
  const response = await new ConsoleClient(url).requestStream('tail', query);
  console.error('Waiting for new orders…');
  await printStream(response);
  throw new Error('The console has stopped.');
}
