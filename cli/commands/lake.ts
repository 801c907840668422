import type { Command } from 'commander';
import { REBUILD_ENDPOINT, type RebuildResult } from '../../lib/api/lake';
import { Problem } from '../../lib/http/problem';
import { formatCount } from '../../lib/support/format';
import { requireConfirmation } from '../confirm';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createCommand, createConsoleCommand, createIdParser } from '../options';
import { printJson } from '../output';

interface RebuildOptions extends ConsoleOptions {
  readonly business?: string;
  readonly month?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export const createLakeCommand = (): Command =>
  createCommand('lake', 'Maintain the Delta table.', 'olh lake rebuild').addCommand(
    createConsoleCommand(
      'rebuild',
      'Rebuild the table from the day files. Prompts for confirmation before dropping any row.',
      'olh lake rebuild',
    )
      .option('--business <id>', 'only this business', createIdParser('businessId'))
      .option('--month <yyyy-mm>', 'only this month')
      .option('-y, --yes', 'skip the confirmation prompt')
      .option('--json', 'print JSON')
      .action(rebuildTable),
  );

async function rebuildTable({ url, business: businessId, month, yes = false, json }: RebuildOptions): Promise<void> {
  const requestRebuild = (allowRowLoss: boolean): Promise<RebuildResult> =>
    new ConsoleClient(url).requestJson(REBUILD_ENDPOINT, { mayShrink: allowRowLoss, businessId, month });
  const result = await requestRebuild(yes).catch(async (error: unknown) => {
    if (!(error instanceof Problem) || error.status !== 409) throw error;
    await requireConfirmation(`${error.message}\nRebuild anyway?`);
    return requestRebuild(true);
  });
  if (json) printJson(result);
  else console.log(`Rebuilt ${formatCount(result.rows)} rows, replacing ${formatCount(result.rowsBefore)}.`);
}
