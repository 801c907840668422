import { trimDecimalZeros } from '../support/format';
import type { Cell, QueryResult } from './lake';

export const isNumericType = (type: string): boolean =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/.test(type);

export const formatCell = (cell: Cell): string => (typeof cell === 'object' ? JSON.stringify(cell) : String(cell));

/** Formats every cell for display, without the redundant trailing zeros of decimals. */
export const toDisplayRows = ({ columns, rows }: QueryResult): string[][] =>
  rows.map((row) =>
    row.map((cell, index) =>
      /^DECIMAL\([\d,]+\)$/.test(columns[index]?.type ?? '') ? trimDecimalZeros(formatCell(cell)) : formatCell(cell),
    ),
  );

export const toObjects = ({ columns, rows }: QueryResult): Record<string, Cell>[] =>
  rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index] ?? null])));
