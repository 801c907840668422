// Report formatting that is shared by the CLI and the web console.
import { formatMoney } from '../support/format';

export type ReportRow = Readonly<Partial<Record<string, string | number | null>>>;

export const formatGroupLabel = (groupBy: string, row: ReportRow): string =>
  groupBy === 'hour'
    ? `${String(row.hour).padStart(2, '0')}:00`
    : String(row[groupBy] ?? '(discounts on whole orders)');

const CENTS_FORMAT = new Intl.NumberFormat('en-US', {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  useGrouping: false,
  signDisplay: 'negative',
});

/** Rounds halves away from zero. `Intl.NumberFormat` reads a string as an exact decimal, not as a double. */
const roundToCents = (decimal: string): string => CENTS_FORMAT.format(decimal as Intl.StringNumericLiteral);

/** Formats a money column, and rounds only `averageBasket`. Returns undefined if `row` has no value in that column. */
export function formatReportAmount(column: string, row: ReportRow): string | undefined {
  if (row[column] == null) return undefined;
  const amount = String(row[column]);
  return formatMoney(column === 'averageBasket' ? roundToCents(amount) : amount);
}
