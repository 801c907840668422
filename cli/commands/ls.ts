import type { Command } from 'commander';
import type { FileListing } from '../../lib/api/files';
import { ORDERS_ROOT } from '../../lib/order/paths';
import { formatBytes } from '../../lib/support/format';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createConsoleCommand } from '../options';
import { printJson, printTable } from '../output';

interface LsOptions extends ConsoleOptions {
  readonly recursive?: boolean;
  readonly json?: boolean;
}

export const createLsCommand = (): Command =>
  createConsoleCommand('ls', 'List a directory in HDFS.', 'olh ls -R /orders/091/000000001')
    .argument('[path]', `an absolute path, or one relative to ${ORDERS_ROOT}`, ORDERS_ROOT)
    .option('-R, --recursive', 'list subdirectories recursively')
    .option('--json', 'print JSON')
    .action(listDirectory);

async function listDirectory(path: string, { url, recursive, json }: LsOptions): Promise<void> {
  const listing = await new ConsoleClient(url).requestJson<FileListing>('files', { path, recursive });
  if (json) return printJson(listing);
  if (listing.entries.length === 0) console.error(`${path} is empty.`);
  printTable(
    listing.entries.map((entry) =>
      entry.type === 'file'
        ? [formatBytes(entry.bytes), entry.modifiedAt, entry.path]
        : ['-', entry.modifiedAt, `${entry.path}/`],
    ),
  );
}
