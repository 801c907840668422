import { escapeFormula } from '../support/spreadsheet';
import type { Cell, QueryResult } from './lake';
import { formatCell, isNumericType } from './results';

type Columns = QueryResult['columns'];

/** The same quoting rule as `formatCsv`, whose general-purpose encoder is too slow for results of 30 million cells. */
const NEEDS_QUOTES = /[",;\t\r\n]|^$/;

function encodeText(text: string): string {
  const escaped = escapeFormula(text);
  return NEEDS_QUOTES.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped;
}

export const encodeCsvHeader = (columns: Columns): string => `${columns.map(({ name }) => encodeText(name)).join()}\n`;

export function createCsvRowEncoder(columns: Columns): (row: readonly Cell[]) => string {
  const isNumericColumn = columns.map(({ type }) => isNumericType(type));
  function encodeCell(cell: Cell, index: number): string | number | null {
    if (cell === null || isNumericColumn[index]) return cell as string | number | null;
    return encodeText(formatCell(cell));
  }
  // `join` writes null as an empty field.
  return (row) => `${row.map(encodeCell).join()}\n`;
}

export const toCsv = ({ columns, rows }: QueryResult): string =>
  encodeCsvHeader(columns) + rows.map(createCsvRowEncoder(columns)).join('');
