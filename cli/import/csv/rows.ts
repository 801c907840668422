import Papa from 'papaparse';
import { sumBy } from '../../../lib/support/collections';
import { assertWithinBufferLimit, countNewlines } from '../text-source';

export type CsvRow = readonly [line: number, cells: readonly string[]];

export interface CsvDialect {
  readonly delimiter: string;
  readonly newline: '\n' | '\r';
}

/** @param isPartial Whether `text` may end in the middle of a row. If so, its last row is omitted. */
export const parseCsv = (text: string, dialect: CsvDialect, isPartial: boolean): Papa.ParseResult<string[]> =>
  new Papa.Parser({ ...dialect }).parse(text, 0, isPartial) as Papa.ParseResult<string[]>;

/** Yields every non-empty row, with its cells trimmed. */
export async function* readCsvRows(chunks: AsyncIterable<string>, dialect: CsvDialect): AsyncGenerator<CsvRow[]> {
  let bufferedText = '';
  let line = 1;

  function consumeRows(isPartial: boolean): CsvRow[] {
    const { data, errors, meta } = parseCsv(bufferedText, dialect, isPartial);
    const rows: CsvRow[] = [];
    for (const [rowIndex, cells] of data.entries()) {
      // A quoting error is fatal, because the boundaries of this row and of all later rows are unknown.
      if (errors[0]?.row === rowIndex) {
        throw new Error(`Line ${line} has a quote that is not closed, or not escaped as "" inside a quoted cell.`);
      }
      const trimmedCells = cells.map((cell) => cell.trim());
      if (trimmedCells.some(Boolean)) rows.push([line, trimmedCells]);
      line += 1 + sumBy(cells, countNewlines);
    }
    bufferedText = bufferedText.slice(meta.cursor);
    assertWithinBufferLimit(bufferedText, line);
    return rows;
  }

  for await (const chunk of chunks) {
    bufferedText += chunk;
    yield consumeRows(true);
  }
  if (bufferedText.trim() === '') return;
  bufferedText = bufferedText.trimEnd();
  yield consumeRows(false);
}
