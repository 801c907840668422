import { parseOrderTime } from '../../../lib/order/order-time';
import { escapeFormula, formatCsv, unescapeFormula } from '../../../lib/support/spreadsheet';
import {
  LINE_FIELD,
  type OrderEntry,
  type OrderFile,
  OrderRejectedError,
  type ParsedOrder,
  type ParseOptions,
  REASON_FIELD,
} from '../entry';
import { parseDateTime, resolveOrderTime } from '../times';
import { type ColumnLayout, detectColumnLayout, getCell } from './columns';
import { type KeyValuePair, sortOnDisk } from './external-sort';
import { FormatDetector } from './format-detector';
import { buildOrder, isDuplicatedByConcatenation, splitIdenticalOrders } from './order-builder';
import { RowGrouper } from './row-grouper';
import { type CsvRow, readCsvRows } from './rows';

const BYTE_ORDER_MARK = '\uFEFF';
const MAX_ROWS_PER_RUN = 50;

const compareByLine = ([lineA]: CsvRow, [lineB]: CsvRow): number => lineA - lineB;

/**
 * A CSV file with one row per product. An order's rows may be anywhere in the file, so all rows are sorted on disk
 * before the first entry is yielded.
 */
export class CsvOrderFile implements OrderFile {
  readonly rejectsExtension = 'csv';

  readonly entries: AsyncIterable<OrderEntry[]>;
  private readonly layout: ColumnLayout;
  private readonly formatDetector: FormatDetector;
  private readonly rowGrouper: RowGrouper;

  /** @param head The start of the text, which `chunks` also includes. */
  constructor(head: string, chunks: AsyncIterable<string>, userOptions: ParseOptions, scratchDirectory: string) {
    this.layout = detectColumnLayout(head, userOptions);
    this.formatDetector = new FormatDetector(head, this.layout.dialect, userOptions);
    this.rowGrouper = new RowGrouper(this.layout, userOptions, this.formatDetector);
    this.entries = this.readEntries(sortOnDisk(this.readRuns(chunks), scratchDirectory));
  }

  get rejectsHeader(): string {
    const titleRow = [this.formatDetector.rejectsTitle];
    const headerRow = [LINE_FIELD, REASON_FIELD, ...this.omitRejectionCells(this.layout.header)];
    return BYTE_ORDER_MARK + this.formatRows([titleRow, headerRow]);
  }

  /** The first pass. Yields each run of adjacent rows that share a sort key, as that key and the rows' JSON. */
  private async *readRuns(chunks: AsyncIterable<string>): AsyncGenerator<KeyValuePair[]> {
    const isRejectsFile = this.layout.fieldIndexes[LINE_FIELD] !== undefined;
    for await (const rows of readCsvRows(chunks, this.layout.dialect)) {
      const runs: { sortKey: string; rows: CsvRow[] }[] = [];
      for (const [line, cells] of rows) {
        const row: CsvRow = [line, isRejectsFile ? cells.map(unescapeFormula) : cells];
        const sortKey = this.rowGrouper.addRow(row);
        if (sortKey === undefined) continue;
        const lastRun = runs.at(-1);
        if (lastRun?.sortKey === sortKey && lastRun.rows.length < MAX_ROWS_PER_RUN) lastRun.rows.push(row);
        else runs.push({ sortKey, rows: [row] });
      }
      yield runs.map((run) => [run.sortKey, JSON.stringify(run.rows)]);
    }
  }

  /** The second pass. Merges the runs of each sort key into entries, and then yields the unmatched orphan rows. */
  private async *readEntries(sortedRuns: AsyncIterable<KeyValuePair[]>): AsyncGenerator<OrderEntry[]> {
    let groupKey = '';
    let groupRows: CsvRow[] = [];
    for await (const runs of sortedRuns) {
      const entries: OrderEntry[][] = [];
      const { parseOptions } = this.formatDetector;
      for (const [sortKey, rowsJson] of runs) {
        if (sortKey !== groupKey) {
          entries.push(this.createGroupEntries(groupRows, parseOptions));
          groupKey = sortKey;
          groupRows = [];
        }
        groupRows.push(...(JSON.parse(rowsJson) as CsvRow[]));
      }
      yield entries.flat();
    }
    yield this.createGroupEntries(groupRows, this.formatDetector.parseOptions);
    yield [...this.rowGrouper.orphanRows.unmatched].map(({ row, reason }) => this.createRejectedEntry([row], reason));
  }

  /** Creates the entries for rows that share a sort key, which are usually one order. */
  private createGroupEntries(rows: CsvRow[], options: ParseOptions): OrderEntry[] {
    const { layout, rowGrouper } = this;
    if (rows.length === 0) return [];
    rows.sort(compareByLine);

    const orphans = rowGrouper.findOrphanRows(rows);
    const [firstOrphan] = orphans;
    if (firstOrphan) {
      // An orphan can match several orders, but is written to the rejects file only with the first.
      const rejectedRows = [...rows];
      for (const orphan of orphans) {
        const wasUnmatched = rowGrouper.orphanRows.unmatched.delete(orphan);
        if (wasUnmatched) rejectedRows.push(orphan.row);
      }
      const reason = `line ${firstOrphan.row[0]} may belong to this order, and is invalid: ${firstOrphan.reason}`;
      return [this.createRejectedEntry(rejectedRows.sort(compareByLine), reason)];
    }
    if (isDuplicatedByConcatenation(rows, layout, rowGrouper.headerLines)) {
      const reason = 'the order appears twice, above and below a repeated header. Delete one copy of its rows';
      return [this.createRejectedEntry(rows, reason)];
    }

    return this.splitByOrderTime(rows, options)
      .flatMap((sameTimeRows) => splitIdenticalOrders(sameTimeRows, layout))
      .map((orderRows) => this.createEntry(orderRows, () => ({ order: buildOrder(orderRows, layout, options) })));
  }

  /** Rows with different times can share a sort key, because the key ignores the UTC offset and the date order. */
  private splitByOrderTime(rows: readonly CsvRow[], options: ParseOptions): (readonly CsvRow[])[] {
    const getTimeText = ([, cells]: CsvRow): string => getCell(this.layout, cells, 'orderTime');
    if (new Set(rows.map(getTimeText)).size === 1) return [rows];
    const getCanonicalTime = (row: CsvRow): string | undefined =>
      parseOrderTime(resolveOrderTime(parseDateTime(getTimeText(row)), options))?.canonical;
    try {
      return [...Map.groupBy(rows, getCanonicalTime).values()];
    } catch (error) {
      if (!(error instanceof OrderRejectedError)) throw error;
      // buildOrder throws the same error, which rejects all of these rows.
      return [rows];
    }
  }

  private createRejectedEntry(rows: readonly CsvRow[], reason: string): OrderEntry {
    return this.createEntry(rows, () => {
      throw new OrderRejectedError(reason);
    });
  }

  private createEntry(rows: readonly CsvRow[], parse: () => ParsedOrder): OrderEntry {
    return {
      line: rows[0]?.[0] ?? 0,
      parse,
      formatRejection: (reason) =>
        this.formatRows(rows.map(([line, cells]) => [String(line), reason, ...this.omitRejectionCells(cells)])),
    };
  }

  /** Removes the line and reason cells that an earlier import added, if the input is itself a rejects file. */
  private omitRejectionCells(cells: readonly string[]): string[] {
    const { fieldIndexes } = this.layout;
    return cells.filter((_, index) => index !== fieldIndexes[LINE_FIELD] && index !== fieldIndexes[REASON_FIELD]);
  }

  private formatRows(rows: readonly string[][]): string {
    const escapedRows = rows.map((cells) => cells.map((cell) => escapeFormula(cell) || null));
    return formatCsv(escapedRows, this.layout.dialect.delimiter);
  }
}
