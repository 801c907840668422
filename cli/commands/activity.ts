import { type Command, Option } from 'commander';
import { once } from 'node:events';
import {
  ACTIVITY_ENDPOINT,
  ACTIVITY_TYPES,
  type ActivityLine,
  type ActivitySummary,
  type ActivityType,
} from '../../lib/api/activity';
import { sumBy } from '../../lib/support/collections';
import { formatCount } from '../../lib/support/format';
import { parseJsonLines } from '../../lib/support/lines';
import { ConsoleClient, printStream, rethrowStreamError } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser, type IdOptions } from '../options';
import { printJson, printTable, sanitizeText } from '../output';

const NO_ACTIVITY_MESSAGE =
  'The activity log has no matching entries. It is written only with olh up --with activity, or the activity prop of Apps.';

const TYPE_LABELS: Record<ActivityType, string> = {
  archived: 'Records archived',
  event: 'Events',
  error: 'Errors',
  'new-business': 'New businesses',
  'new-outlet': 'New outlets',
};

interface ActivityOptions extends ConsoleOptions, IdOptions {
  readonly type?: ActivityType;
  readonly follow?: boolean;
  readonly summary?: boolean;
  readonly json?: boolean;
}

export const createActivityCommand = (): Command =>
  createConsoleCommand('activity', 'Print the activity log, oldest entry first.', 'olh activity --type error --follow')
    .option('-f, --follow', 'keep printing new entries, until Ctrl-C')
    .addOption(new Option('--summary', 'print only the entry count of each type').conflicts('follow'))
    .addOption(new Option('--type <type>', 'only entries of this type').choices(ACTIVITY_TYPES))
    .option('--region <id>', 'only this region', createIdParser('regionId'))
    .option('--business <id>', 'only this business', createIdParser('businessId'))
    .option('--json', 'print JSON, one object per line')
    .action(printActivity);

async function printActivity({ url, region, business, type, follow, summary, json }: ActivityOptions): Promise<void> {
  const query = { regionId: region, businessId: business, type, follow, summary };
  const response = await new ConsoleClient(url).requestStream(ACTIVITY_ENDPOINT, query);
  if (summary) await printSummary(parseJsonLines(response), json).catch(rethrowStreamError);
  else if (json) await printStream(response);
  else await printLines(parseJsonLines(response)).catch(rethrowStreamError);
}

async function printLines(lines: AsyncIterable<ActivityLine & { regionId: string }>): Promise<void> {
  let isEmpty = true;
  for await (const { regionId, type, message, origin } of lines) {
    const position = `${regionId}/${origin.topic}/${origin.partition}@${origin.offset}`;
    const text = `${new Date(origin.timestamp).toJSON()}  ${type.padEnd(12)}  ${position}  ${message}`;
    const hasBufferCapacity = process.stdout.write(`${sanitizeText(text)}\n`);
    if (!hasBufferCapacity) await once(process.stdout, 'drain');
    isEmpty = false;
  }
  if (isEmpty) console.error(NO_ACTIVITY_MESSAGE);
}

async function printSummary(lines: AsyncIterable<ActivitySummary>, json = false): Promise<void> {
  const regionSummaries = await Array.fromAsync(lines);
  const totals = ACTIVITY_TYPES.map((type) => [type, sumBy(regionSummaries, (counts) => counts[type])] as const);
  if (json) return printJson(Object.fromEntries(totals));
  printTable(
    totals.map(([type, count]) => [TYPE_LABELS[type], formatCount(count)]),
    [false, true],
  );
  if (totals.every(([, count]) => count === 0)) console.error(NO_ACTIVITY_MESSAGE);
}
