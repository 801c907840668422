import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatCount } from '../../lib/support/format';
import { isTimeZone } from '../../lib/support/time-zone';
import { CSV_FIELDS, normalizeHeader } from '../import/csv/columns';
import { DATE_ORDERS, DECIMAL_MARKS } from '../import/entry';
import { importFile, type ImportFileOptions, type ImportResult } from '../import/import-file';
import { createOrderRouter, getTokenScope, type RouteOptions } from '../import/route';
import { createConsoleCommand, createIdParser, getIdsFromOptions, type IdOptions } from '../options';
import { printJson, sanitizeMultilineText, sanitizeText } from '../output';

interface ImportOptions extends RouteOptions, IdOptions, Omit<ImportFileOptions, 'ids'> {
  readonly json?: boolean;
}

function collectColumnMapping(text: string, mapping = new Map<string, string>()): Map<string, string> {
  const [, fieldName = '', header = ''] = /^([^=]*)=(.*\S.*)$/.exec(text) ?? [];
  const field = CSV_FIELDS.find((candidate) => normalizeHeader(candidate) === normalizeHeader(fieldName));
  if (!field) throw new InvalidArgumentError(`Expected FIELD=HEADER, where FIELD is one of ${CSV_FIELDS.join(', ')}.`);
  return mapping.set(field, header);
}

function parseTimeZone(text: string): string {
  if (!('Temporal' in globalThis)) {
    throw new InvalidArgumentError(
      'This option requires Temporal, which this build of Node lacks. The builds from nodejs.org include it.',
    );
  }
  if (isTimeZone(text)) return text;
  throw new InvalidArgumentError('Expected an IANA time zone name, such as Asia/Kolkata or UTC.');
}

function parseEncoding(text: string): string {
  try {
    return new TextDecoder(text).encoding;
  } catch {
    throw new InvalidArgumentError('Expected an encoding such as windows-1252, utf-16le or shift_jis.');
  }
}

function parseIntakeUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? '')) return text;
  throw new InvalidArgumentError('Expected an http or https URL, such as https://orders.example.com.');
}

export const createImportCommand = (): Command =>
  createConsoleCommand(
    'import',
    'Import orders from NDJSON, a JSON array, or CSV with one row per product. Importing is idempotent. Exits with 1 if any order is rejected.',
    'olh import 2025.csv.gz --business 000000001 --region 091 --time-zone Asia/Kolkata',
  )
    .argument('<file...>', 'optionally gzipped; - means standard input')
    .option('--dry-run', 'only validate the orders; contact no server, and write nothing')
    .option('--business <id>', 'the default for orders with no businessId', createIdParser('businessId'))
    .option('--region <id>', 'the default for orders with no regionId', createIdParser('regionId'))
    .option('--state <id>', 'the default for orders with no stateId', createIdParser('stateId'))
    .option('--outlet <id>', 'the default for orders with no outletId', createIdParser('outletId'))
    .option('--pad-ids', 'pad short ids with leading zeros')
    .option('--time-zone <name>', 'the time zone of times without an offset, such as Asia/Kolkata', parseTimeZone)
    .addOption(new Option('--date-order <order>', 'how to parse a date such as 03/04/2026').choices(DATE_ORDERS))
    .addOption(new Option('--decimal-mark <mark>', 'how to parse a number such as 1.234').choices(DECIMAL_MARKS))
    .option(
      '--column <field=header>',
      'map a field to a CSV header, such as name=Item; repeatable',
      collectColumnMapping,
    )
    .option('--encoding <name>', 'the text encoding of the files', parseEncoding, 'utf-8')
    .option('--rejects <dir>', "the directory for rejected orders (default: each file's directory)")
    .option(
      '--to <url>',
      "the URL of a producer or the gateway (default: the gateway if there is a token, otherwise each region's producer)",
      parseIntakeUrl,
    )
    .addOption(new Option('--token <token>', 'the token for the gateway').env('OLH_TOKEN'))
    .option('--json', 'print the summary as JSON')
    .action(importFiles);

async function importFiles(paths: string[], options: ImportOptions): Promise<void> {
  const router = await createOrderRouter(options);
  const ids = { ...getTokenScope(options.token), ...getIdsFromOptions(options) };
  const results: ImportResult[] = [];
  for (const path of paths) {
    const result = await importFile(path, router, { ...options, ids });
    if (result.rejected > 0 || result.failure !== undefined) process.exitCode = 1;
    if (!options.json) printSummary(result, options.dryRun);
    results.push(result);
  }
  if (options.json) printJson({ dryRun: options.dryRun ?? false, files: results });
}

function printSummary(result: ImportResult, isDryRun = false): void {
  const { file, imported, rejected, rejectsFile, reasons, failure } = result;
  const dryRunPrefix = isDryRun ? 'would be ' : '';
  const importedText = `${formatCount(imported)} ${imported === 1 ? 'order' : 'orders'} ${dryRunPrefix}imported`;
  console.log(sanitizeText(`${file}: ${importedText}, ${formatCount(rejected)} ${dryRunPrefix}rejected.`));

  for (const { reason, firstLine, orders } of reasons) {
    const othersText = orders > 1 ? ` and ${formatCount(orders - 1)} more` : '';
    console.error(sanitizeText(`  The order at line ${firstLine}${othersText}: ${reason}`));
  }
  if (rejectsFile) {
    console.error(
      sanitizeText(`  Fix them in ${rejectsFile} and import that file, or fix the original and import it again.`),
    );
  }
  if (failure !== undefined) {
    console.error(sanitizeMultilineText(`olh: ${file}: ${failure}`));
    if (imported > 0 && !isDryRun) console.error('Importing the file again creates no duplicates.');
  }
}
