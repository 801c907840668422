import { Option } from 'commander';
import { formatIncompleteWarning, type QueryResult } from '../lib/api/lake';
import { toCsv } from '../lib/api/result-csv';
import { isNumericType, toObjects, toDisplayRows } from '../lib/api/results';
import { printJson, printTable, sanitizeText } from './output';

const JSON_BATCH_ROWS = 1000;

export const TEXT_FORMATS = ['table', 'csv', 'json'] as const;
export type TextFormat = (typeof TEXT_FORMATS)[number];

export const EMPTY_LAKE_MESSAGE = 'The table has no orders yet. olh simulate posts synthetic orders.';

export const createCommittedOnlyOption = (): Option =>
  new Option('--committed-only', 'read only the table, without the orders that are not yet committed to it');

export function warnIfIncomplete(causes: readonly string[] = []): void {
  if (causes.length > 0) console.error(sanitizeText(formatIncompleteWarning(causes)));
}

/** Prints the same output as `printJson` in batches, since a wide result can exceed V8's maximum string length. */
function printJsonRows({ columns, rows }: QueryResult): void {
  if (rows.length === 0) return printJson([]);
  for (let start = 0; start < rows.length; start += JSON_BATCH_ROWS) {
    const batch = toObjects({ columns, rows: rows.slice(start, start + JSON_BATCH_ROWS) });
    const elementsJson = JSON.stringify(batch, null, 2).slice('['.length, -'\n]'.length);
    process.stdout.write((start === 0 ? '[' : ',') + elementsJson);
  }
  process.stdout.write('\n]\n');
}

export function printResult(result: QueryResult, format: TextFormat): void {
  if (format === 'json') {
    printJsonRows(result);
  } else if (format === 'csv') {
    process.stdout.write(toCsv(result));
  } else {
    const header = result.columns.map(({ name }) => name);
    const alignRight = result.columns.map(({ type }) => isNumericType(type));
    printTable([header, ...toDisplayRows(result)], alignRight);
  }
}
