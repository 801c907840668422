import type { ReportRow } from '../../lib/api/report-display';
import { DAY_MS } from '../../lib/support/units';

/** A longer gap is collapsed into one row. Otherwise one mistyped year would fill the chart with empty days. */
const MAX_GAP_LENGTH = 62;

/** Converts between the values of a time group and consecutive integers. */
const TIME_SCALES = {
  day: {
    toIndex: (day: unknown) => Date.parse(String(day)) / DAY_MS,
    toValue: (index: number) => new Date(index * DAY_MS).toJSON().slice(0, 10),
  },
  hour: { toIndex: Number, toValue: Number },
};

/**
 * Inserts a zero row for each day or hour that is missing between `rows`, so that a chart shows periods without sales.
 */
export function fillTimeGaps(by: keyof typeof TIME_SCALES, rows: readonly ReportRow[]): ReportRow[] {
  const { toIndex, toValue } = TIME_SCALES[by];
  return rows.flatMap((row, rowIndex) => {
    const nextRow = rows[rowIndex + 1] ?? row;
    const gapStart = toIndex(row[by]) + 1;
    const gapLength = toIndex(nextRow[by]) - gapStart;
    if (gapLength > MAX_GAP_LENGTH) return [row, { [by]: '…', net: 0 }];
    return [row, ...Array.from({ length: gapLength }, (_, offset) => ({ [by]: toValue(gapStart + offset), net: 0 }))];
  });
}
