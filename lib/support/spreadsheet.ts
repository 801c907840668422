import { stringify } from 'csv-stringify/sync';

// A spreadsheet evaluates a cell that starts like a formula. Its locale may split cells at a different delimiter than
// the file's, so the text after each possible delimiter is matched too.
const FORMULA_START = /(?<=^|[;\t\r\n])(?=[ "']*[=+\-@＝＋－＠])/g;
const FORMULA_ESCAPE = /(?<=^|[;\t\r\n])'(?=[ "']*[=+\-@＝＋－＠])/g;

/** Prevents CSV formula injection by inserting an apostrophe before each possible formula. */
export const escapeFormula = (text: string): string => text.replace(FORMULA_START, "'");

/** The inverse of `escapeFormula`. */
export const unescapeFormula = (text: string): string => text.replace(FORMULA_ESCAPE, '');

export const formatCsv = (rows: (string | null)[][], delimiter = ','): string =>
  stringify(rows, { delimiter, quoted_match: /[,;\t\r]|^$/ });
