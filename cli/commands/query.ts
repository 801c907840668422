import { type Command, Option } from 'commander';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { INCOMPLETE_HEADER, LAKE_EMPTY_HEADER, QUERY_ENDPOINT, type QueryResult } from '../../lib/api/lake';
import { getErrorMessage } from '../../lib/support/errors';
import { ConsoleClient, printStream } from '../console-client';
import { type ConsoleOptions, createConsoleCommand } from '../options';
import { sanitizeMultilineText } from '../output';
import {
  createCommittedOnlyOption,
  EMPTY_LAKE_MESSAGE,
  printResult,
  TEXT_FORMATS,
  type TextFormat,
  warnIfIncomplete,
} from '../result-formats';

const REPL_HELP =
  'End a query with ; and exit with Ctrl-D. DESCRIBE orders; and DESCRIBE order_items; list the columns.';
const EXIT_PATTERN = /^\s*(exit|quit|\\q|\.exit|\.quit);?\s*$/i;
const HELP_PATTERN = /^\s*\.?help\s*$/i;
const STATEMENT_END_PATTERN = /;\s*(--[^']*)?$/;

interface QueryOptions extends ConsoleOptions {
  readonly format: TextFormat | 'parquet';
  readonly committedOnly?: boolean;
  readonly json?: boolean;
}

export const createQueryCommand = (): Command =>
  createConsoleCommand(
    'query',
    'Run DuckDB SQL on the views orders, order_items and order_status.',
    'olh query "SELECT businessId, currency, sum(total) FROM orders GROUP BY ALL"',
  )
    .argument('[sql]', 'the query (default: standard input, or an interactive prompt on a terminal)')
    .addOption(
      new Option('--format <format>', 'the output format').choices([...TEXT_FORMATS, 'parquet']).default('table'),
    )
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .addOption(createCommittedOnlyOption())
    .action(async (sql: string | undefined, options: QueryOptions) => {
      if (options.format === 'parquet' && process.stdout.isTTY) {
        throw new Error('--format parquet writes binary data, but the output is a terminal. Add > result.parquet');
      }
      if (sql === undefined && process.stdin.isTTY) await runRepl(options);
      else await runQuery(sql ?? (await text(process.stdin)), options);
    });

async function runQuery(sql: string, { url, format, committedOnly }: QueryOptions): Promise<void> {
  const client = new ConsoleClient(url);
  if (format === 'parquet' || format === 'csv') {
    const response = await client.requestStream(QUERY_ENDPOINT, { format, committedOnly }, sql);
    await printStream(response);
    if (format === 'csv' && response.headers[LAKE_EMPTY_HEADER] === 'true') console.error(EMPTY_LAKE_MESSAGE);
    warnIfIncomplete(response.headersDistinct[INCOMPLETE_HEADER]);
    return;
  }
  const result = await client.requestJson<QueryResult>(QUERY_ENDPOINT, { committedOnly }, sql);
  printResult(result, format);
  if (result.isLakeEmpty) console.error(EMPTY_LAKE_MESSAGE);
  warnIfIncomplete(result.incompleteCauses);
}

async function runRepl(options: QueryOptions): Promise<void> {
  console.error(REPL_HELP);
  const readline = createInterface({ input: process.stdin, output: process.stderr, prompt: 'olh> ' });
  let sql = '';
  readline.prompt();
  for await (const line of readline) {
    if (EXIT_PATTERN.test(line)) break;
    if (sql === '' && HELP_PATTERN.test(line)) console.error(REPL_HELP);
    else if (line.trim() !== '') sql += `${line}\n`;
    if (STATEMENT_END_PATTERN.test(line)) {
      await runQuery(sql, options).catch((error: unknown) =>
        console.error(sanitizeMultilineText(getErrorMessage(error))),
      );
      sql = '';
    }
    readline.setPrompt(sql === '' ? 'olh> ' : '...> ');
    readline.prompt();
  }
  readline.close();
}
