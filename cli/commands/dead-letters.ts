import { type Command, InvalidArgumentError } from 'commander';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import {
  DEAD_LETTER_ENDPOINTS,
  DEAD_LETTER_ID_SCHEMA,
  type DeadLetterDetail,
  type DeadLetterFilter,
  type DeadLetterListing,
  type DiscardResult,
  MAX_DISCARD_IDS,
  type ReplayResult,
} from '../../lib/api/dead-letters';
import { getErrorMessage } from '../../lib/support/errors';
import { formatCount } from '../../lib/support/format';
import { ConsoleClient } from '../console-client';
import {
  type ConsoleOptions,
  createCommand,
  createConsoleCommand,
  createIdParser,
  createIntegerParser,
  parseDate,
} from '../options';
import { printJson, printTable, sanitizeMultilineText, sanitizeText } from '../output';

const ID_DESCRIPTION = 'an id from olh dead-letters list';

interface DeadLetterOptions extends ConsoleOptions {
  readonly json?: boolean;
  readonly all?: boolean;
  readonly limit?: number;
  readonly raw?: boolean;
  readonly file?: string;
  readonly business?: string;
  readonly reason?: string;
  readonly before?: string;
}

function parseDeadLetterId(text: string): string {
  if (new RegExp(DEAD_LETTER_ID_SCHEMA.pattern).test(text)) return text;
  throw new InvalidArgumentError(`Expected ${ID_DESCRIPTION}, such as 091-0.`);
}

function collectDeadLetterIds(text: string, ids: string[] = []): string[] {
  ids.push(parseDeadLetterId(text));
  return ids;
}

const addFilterOptions = (command: Command): Command =>
  command
    .option('--business <id>', 'only dead letters of this business', createIdParser('businessId'))
    .option('--reason <text>', 'only dead letters whose reason contains this text')
    .option('--before <yyyy-mm-dd>', 'only dead letters written before this date, in UTC', parseDate);

const toFilter = ({ business, reason, before }: DeadLetterOptions): DeadLetterFilter => ({
  businessId: business,
  reason,
  before,
});

const hasFilter = (options: DeadLetterOptions): boolean =>
  Object.values(toFilter(options)).some((value) => value !== undefined);

export const createDeadLettersCommand = (): Command =>
  createCommand(
    'dead-letters',
    'Manage Kafka records that are invalid or could not be processed.',
    'olh dead-letters list',
  )
    .addCommand(
      addFilterOptions(
        createConsoleCommand('list', 'List the open dead letters, oldest first.', 'olh dead-letters list --all'),
      )
        .option('--all', 'include replayed and discarded dead letters')
        .option('--limit <n>', 'the maximum number per region', createIntegerParser(1, 10_000), 100)
        .option('--json', 'print JSON')
        .action(listDeadLetters),
    )
    .addCommand(
      createConsoleCommand(
        'show',
        'Show a dead letter and its value.',
        'olh dead-letters show 091-0 --raw > order.json',
      )
        .argument('<id>', ID_DESCRIPTION, parseDeadLetterId)
        .option('--raw', "print only the record's value, byte for byte")
        .option('--json', 'print JSON')
        .action(showDeadLetter),
    )
    .addCommand(
      createConsoleCommand(
        'replay',
        'Resubmit dead letters as orders. Replaying is idempotent.',
        'olh dead-letters replay 091-0 --file order.json',
      )
        .argument('<id...>', ID_DESCRIPTION, collectDeadLetterIds)
        .option('--file <path>', 'the corrected order, for a single id; - means standard input')
        .option('--json', 'print JSON')
        .action(replayDeadLetters),
    )
    .addCommand(
      addFilterOptions(
        createConsoleCommand(
          'discard',
          'Mark dead letters as resolved, by id or by filter. They can still be replayed.',
          'olh dead-letters discard --business 000000001 --reason "not valid JSON"',
        ),
      )
        .argument('[id...]', ID_DESCRIPTION, collectDeadLetterIds)
        .option('--all', 'discard every open dead letter')
        .option('--json', 'print JSON')
        .action(discardDeadLetters),
    );

async function listDeadLetters(options: DeadLetterOptions): Promise<void> {
  const { url, all, limit, json } = options;
  const query = { all, limit, ...toFilter(options) };
  const listing = await new ConsoleClient(url).requestJson<DeadLetterListing>(DEAD_LETTER_ENDPOINTS.list, query);
  const { deadLetters, hasMore, problems } = listing;
  if (problems.length > 0) process.exitCode = 1;
  if (json) return printJson(listing);

  const rows = deadLetters.map(({ id, state, writtenAt, topic, reason }) => [id, state, writtenAt, topic, reason]);
  if (rows.length > 0) {
    printTable([['ID', 'STATE', 'SINCE', 'TOPIC', 'REASON'], ...rows]);
  } else if (problems.length === 0) {
    console.log(`There are no ${all ? '' : 'open '}dead letters${hasFilter(options) ? ' that match' : ''}.`);
  }
  if (hasMore) console.error('There are more dead letters. Increase --limit to list them.');
  for (const problem of problems) console.error(sanitizeText(problem));
}

async function showDeadLetter(id: string, { url, raw, json }: DeadLetterOptions): Promise<void> {
  const deadLetter = await new ConsoleClient(url).requestJson<DeadLetterDetail>(DEAD_LETTER_ENDPOINTS.show, { id });
  const { valueBase64, ...fields } = deadLetter;
  const value = Buffer.from(valueBase64 ?? '', 'base64');
  if (json) {
    printJson(deadLetter);
  } else if (raw) {
    process.stdout.write(value);
  } else {
    printTable(Object.entries(fields).map(([name, field]) => [name, String(field)]));
    console.log(`\n${sanitizeMultilineText(value.toString())}`);
  }
}

async function readCorrection(path: string): Promise<Buffer> {
  const correction = await (path === '-' ? buffer(process.stdin) : readFile(path));
  if (correction.length === 0) throw new Error(`Expected a corrected order in --file ${path}, but it is empty.`);
  return correction;
}

async function replayDeadLetters(ids: string[], { url, file, json }: DeadLetterOptions): Promise<void> {
  if (file !== undefined && ids.length > 1) throw new Error(`--file requires exactly one id; got ${ids.length}.`);
  const correction = file === undefined ? undefined : await readCorrection(file);
  const client = new ConsoleClient(url);
  const replayed: ReplayResult[] = [];
  for (const id of ids) {
    try {
      const result = await client.requestJson<ReplayResult>(DEAD_LETTER_ENDPOINTS.replay, { id }, correction);
      replayed.push(result);
      if (!json) console.log(`Replayed ${id} as ${result.eventId}.`);
    } catch (error) {
      // An error for one dead letter must not prevent the others from being replayed.
      console.error(sanitizeText(`olh: ${id}: ${getErrorMessage(error)}`));
      process.exitCode = 1;
    }
  }
  if (json) printJson({ replayed });
}

async function discardDeadLetters(ids: string[], options: DeadLetterOptions): Promise<void> {
  const selectorCount = [ids.length > 0, hasFilter(options), options.all].filter(Boolean).length;
  if (selectorCount !== 1) {
    throw new Error('Pass exactly one of: ids, a filter (any of --business, --reason and --before), or --all.');
  }
  if (ids.length > MAX_DISCARD_IDS) {
    throw new Error(`Pass at most ${MAX_DISCARD_IDS} ids, or a filter; got ${ids.length}.`);
  }

  const client = new ConsoleClient(options.url);
  const result = await (ids.length > 0
    ? client.requestJson<DiscardResult>(DEAD_LETTER_ENDPOINTS.discardByIds, {}, JSON.stringify(ids))
    : client.requestJson<DiscardResult>(DEAD_LETTER_ENDPOINTS.discardByFilter, { ...toFilter(options) }));
  if (result.rejections.length > 0) process.exitCode = 1;
  if (options.json) return printJson(result);
  for (const { id, detail } of result.rejections) console.error(sanitizeText(`olh: ${id}: ${detail}`));
  console.log(`Discarded ${formatCount(result.discardedCount)} dead letter${result.discardedCount === 1 ? '' : 's'}.`);
}
