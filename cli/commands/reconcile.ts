import type { Command } from 'commander';
import { RECONCILE_ENDPOINT, type ReconcileResult } from '../../lib/api/audit';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser } from '../options';
import { printJson } from '../output';

interface ReconcileOptions extends ConsoleOptions {
  readonly region?: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

export const createReconcileCommand = (): Command =>
  createConsoleCommand(
    'reconcile',
    'Accept an HDFS or Kafka cluster that was replaced after data loss, and resume retention.',
    'olh reconcile --region 091',
  )
    .option('--region <id>', 'only this region', createIdParser('regionId'))
    .option('--force', 'reconcile even if Kafka has orders that are missing from HDFS')
    .option('--json', 'print JSON')
    .action(reconcileStores);

async function reconcileStores({ url, region, force, json }: ReconcileOptions): Promise<void> {
  const result = await new ConsoleClient(url).requestJson<ReconcileResult>(RECONCILE_ENDPOINT, {
    regionId: region,
    force,
  });
  if (json) return printJson(result);
  if (result.regionIds.length === 0) console.log('No store has been replaced, so there is nothing to reconcile.');
  for (const regionId of result.regionIds) console.log(`Reconciled region ${regionId}. Retention resumes.`);
}
