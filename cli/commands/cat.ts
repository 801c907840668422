import type { Command } from 'commander';
import { ORDERS_ROOT } from '../../lib/order/paths';
import { ConsoleClient, printStream } from '../console-client';
import { type ConsoleOptions, createConsoleCommand } from '../options';

export const createCatCommand = (): Command =>
  createConsoleCommand(
    'cat',
    'Print files in HDFS. For a directory, print every file under it.',
    'olh cat /orders/091/000000001/110022/2026/06',
  )
    .argument('<path...>', `an absolute path, or one relative to ${ORDERS_ROOT}`)
    .action(printFiles);

async function printFiles(paths: string[], { url }: ConsoleOptions): Promise<void> {
  const client = new ConsoleClient(url);
  for (const path of paths) await printStream(await client.requestStream('files/content', { path }));
}
