import { type Command, InvalidArgumentError, Option } from 'commander';
import { type QueryResult, REPORT_ENDPOINT, REPORT_GROUPS } from '../../lib/api/lake';
import { formatGroupLabel, formatReportAmount, type ReportRow } from '../../lib/api/report-display';
import { toObjects } from '../../lib/api/results';
import { formatCount } from '../../lib/support/format';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser, parseDate } from '../options';
import { printTable, sanitizeText } from '../output';
import {
  createCommittedOnlyOption,
  EMPTY_LAKE_MESSAGE,
  printResult,
  TEXT_FORMATS,
  type TextFormat,
  warnIfIncomplete,
} from '../result-formats';

const MAX_BAR_WIDTH = 24;
const AMOUNT_COLUMNS = ['gross', 'discounts', 'refunds', 'net'] as const;

interface ReportOptions extends ConsoleOptions {
  readonly by: (typeof REPORT_GROUPS)[number];
  readonly region?: string;
  readonly business?: string;
  readonly format: TextFormat;
  readonly json?: boolean;
}

function parseTimeOfDay(text: string): string {
  const time = text.padStart(5, '0');
  if (new RegExp(REPORT_ENDPOINT.parameters.dayStarts.pattern).test(time)) return time;
  throw new InvalidArgumentError('Expected a time such as 04:00.');
}

export const createReportCommand = (): Command =>
  createConsoleCommand(
    'report',
    'Print a sales report, with separate totals for each region, business and currency.',
    'olh report --by product --business 000000001 --from 2026-06-01',
  )
    .addOption(
      new Option('--by <group>', 'what to group by; hour means the hour of the day')
        .choices(REPORT_GROUPS)
        .default('day'),
    )
    .option('--business <id>', 'only this business', createIdParser('businessId'))
    .option('--region <id>', 'only this region', createIdParser('regionId'))
    .option('--from <yyyy-mm-dd>', 'the first day', parseDate)
    .option('--to <yyyy-mm-dd>', 'the last day', parseDate)
    .option(
      '--time-zone <name>',
      "the time zone for days and hours, such as Asia/Kolkata (default: each order's offset)",
    )
    .option('--day-starts <hh:mm>', 'assign orders before this time to the previous day', parseTimeOfDay)
    .option('--across-businesses', 'aggregate all businesses')
    .option('--across-regions', 'aggregate all regions')
    .addOption(new Option('--format <format>', 'the output format').choices(TEXT_FORMATS).default('table'))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .addOption(createCommittedOnlyOption())
    .action(printReport);

async function printReport({ url, region, business, format, json, ...parameters }: ReportOptions): Promise<void> {
  const query = { ...parameters, regionId: region, businessId: business };
  const result = await new ConsoleClient(url).requestJson<QueryResult>(REPORT_ENDPOINT, query);
  if (format === 'table') printBarCharts(toObjects(result) as ReportRow[], parameters.by);
  else printResult(result, format);
  if (result.rows.length === 0) console.error(result.isLakeEmpty ? EMPTY_LAKE_MESSAGE : 'No orders match.');
  warnIfIncomplete(result.incompleteCauses);
}

const formatSectionTitle = ({ businessId, regionId, currency }: ReportRow): string =>
  [
    businessId ? `Business ${businessId}` : 'All businesses',
    regionId ? `region ${regionId}` : 'all regions',
    currency ?? 'no currency given',
  ].join(', ');

const formatAmountCell = (column: string, row: ReportRow): string => formatReportAmount(column, row) ?? '-';

const formatBar = (value: number, maxValue: number): string =>
  '█'.repeat(Math.ceil((Math.max(value, 0) / maxValue) * MAX_BAR_WIDTH));

/** Prints one table per business, region and currency, with a bar for each row's net amount. */
function printBarCharts(rows: readonly ReportRow[], groupBy: ReportOptions['by']): void {
  // The count alone is not enough: a date filter can include the refund of a rejected sale but not the sale.
  const hasRejections = rows.some(({ rejected, rejectedOrders }) => rejectedOrders || Number(rejected ?? 0));
  const amountColumns = hasRejections ? [...AMOUNT_COLUMNS, 'rejected'] : AMOUNT_COLUMNS;
  const header = [groupBy, ...amountColumns, 'orders', 'avg basket', ''].map((name) => name.toUpperCase());
  const alignRight = [false, ...amountColumns.map(() => true), true, true];
  for (const [title, sectionRows] of Map.groupBy(rows, formatSectionTitle)) {
    const maxNet = sectionRows.reduce((max, { net }) => Math.max(max, Number(net)), Number.MIN_VALUE);
    const tableRows = sectionRows.map((row) => [
      formatGroupLabel(groupBy, row),
      ...amountColumns.map((column) => formatAmountCell(column, row)),
      formatCount(Number(row.orders)),
      formatAmountCell('averageBasket', row),
      formatBar(Number(row.net), maxNet),
    ]);
    console.log(sanitizeText(title));
    printTable([header, ...tableRows], alignRight);
    console.log();
  }
}
