import { ID_FIELDS, type IdField } from '../../../lib/order/schema';
import { type DateOrder, OrderRejectedError, type ParseOptions } from '../entry';
import { assertNotScientificNotation, parseId } from '../ids';
import { detectDecimalMark } from '../numbers';
import { type DateTimeParts, detectDateOrder, parseDateTime, resolveOrderTime } from '../times';
import { type ColumnLayout, getCell, KEY_COLUMNS, normalizeHeader, REQUIRED_PRODUCT_COLUMNS } from './columns';
import type { FormatDetector } from './format-detector';
import { type OrphanRow, OrphanRows } from './orphan-rows';
import type { CsvRow } from './rows';

const NUMERIC_COLUMNS = ['quantity', 'price', 'discount', 'orderDiscount'] as const;
const IDENTITY_COLUMNS = [...ID_FIELDS, 'orderTime', ...KEY_COLUMNS] as const;

/** The values that identify a row's order. Those that could not be parsed are undefined. */
interface OrderIdentity {
  readonly ids: Partial<Record<IdField, string>>;
  /** The cells of `KEY_COLUMNS` as JSON, or an empty string if they are blank or invalid. */
  readonly orderKey: string;
  readonly timeKey?: string;
  readonly dateOrder?: DateOrder;
  /** The message of the first parse error. */
  readonly validationError?: string;
}

/** The match key that links an orphan row to the order on the row above it. */
const createPrecedingRowKey = (line: number): string => `preceding ${line}`;
/** The match key that links consecutive orphan rows, starting at `firstOrphanLine`, to the order below them. */
const createFollowingRowKey = (firstOrphanLine: number): string => `following ${firstOrphanLine}`;

/** Assigns each CSV row a sort key that groups it with its order. It also collects orphan rows and format votes. */
export class RowGrouper {
  readonly orphanRows = new OrphanRows();
  /** The line numbers of the header and of its repetitions. */
  readonly headerLines: number[] = [];
  private previous: { readonly row: CsvRow; readonly sortKey: string | undefined } | undefined;
  /** An orphan with no key or time is matched by adjacency. This maps the next valid row's line to the match key. */
  private readonly followingRowKeys = new Map<number, string>();
  /** The match key to assign to the next valid row. */
  private pendingFollowingRowKey: string | undefined;

  constructor(
    private readonly layout: ColumnLayout,
    private readonly userOptions: ParseOptions,
    private readonly formatDetector: FormatDetector,
  ) {}

  /** Returns a key that the rows of one order share, and that sorts by day. Title, header and orphan rows have none. */
  addRow(row: CsvRow): string | undefined {
    const [line, cells] = row;
    if (this.isHeader(cells)) {
      this.headerLines.push(line);
      return undefined;
    }
    const isTitleRow = this.headerLines.length === 0;
    if (isTitleRow) return undefined;

    const sortKey = this.assignSortKey(row);
    if (sortKey !== undefined) {
      for (const field of NUMERIC_COLUMNS) {
        this.formatDetector.decimalMarkVotes.addVote(detectDecimalMark(getCell(this.layout, cells, field)));
      }
      if (this.pendingFollowingRowKey) this.followingRowKeys.set(line, this.pendingFollowingRowKey);
      this.pendingFollowingRowKey = undefined;
    }
    this.previous = { row, sortKey };
    return sortKey;
  }

  /** Returns the orphan rows that may belong to the same order as `rows`. */
  findOrphanRows(rows: readonly CsvRow[]): OrphanRow[] {
    if (!this.orphanRows.hasMatchKeys) return [];
    const { ids, orderKey, timeKey = '' } = this.parseIdentity(rows[0]?.[1] ?? []);
    const adjacencyKeys = rows.flatMap(([line]) => [
      createPrecedingRowKey(line),
      this.followingRowKeys.get(line) ?? '',
    ]);
    return this.orphanRows.findMatches(ids, [orderKey, timeKey, ...adjacencyKeys].filter(Boolean));
  }

  /** Returns the sort key of a data row, or records the row as an orphan and returns undefined. */
  private assignSortKey(row: CsvRow): string | undefined {
    const { layout, previous } = this;
    const [, cells] = row;
    const [, previousCells = []] = previous?.row ?? [];
    const hasExtraCells = cells.length > layout.rowWidth || cells.slice(layout.header.length).some(Boolean);
    const hasPreviousIdentity = IDENTITY_COLUMNS.every(
      (field) => getCell(layout, cells, field) === getCell(layout, previousCells, field),
    );
    if (!hasExtraCells && hasPreviousIdentity && previous?.sortKey !== undefined) return previous.sortKey;

    const identity = this.invalidateBlankId(this.parseIdentity(cells), cells, previousCells);
    if (hasExtraCells || identity.validationError) {
      this.addOrphanRow(row, identity, hasExtraCells);
      return undefined;
    }
    this.formatDetector.dateOrderVotes.addVote(identity.dateOrder);
    return `${String(identity.timeKey)} ${Object.values(identity.ids).join('')} ${identity.orderKey}`;
  }

  /** Applied to every row, because concatenated files repeat the header. */
  private isHeader(cells: readonly string[]): boolean {
    const { header, fieldIndexes } = this.layout;
    const matchesHeader = (index = 0): boolean =>
      normalizeHeader(cells[index] ?? '') === normalizeHeader(header[index] ?? '');
    return (
      !/^\d/.test(cells[fieldIndexes.price ?? 0] ?? '') &&
      matchesHeader(fieldIndexes.price) &&
      matchesHeader(fieldIndexes.name) &&
      matchesHeader(fieldIndexes.orderTime)
    );
  }

  /**
   * Marks `identity` as invalid if the row omits an id that the same order's previous row has. Applying the default
   * from a flag such as `--outlet` would move that one product to a different order.
   */
  private invalidateBlankId(
    identity: OrderIdentity,
    cells: readonly string[],
    previousCells: readonly string[],
  ): OrderIdentity {
    const { layout } = this;
    const blankField = ID_FIELDS.find(
      (field) => !getCell(layout, cells, field) && getCell(layout, previousCells, field),
    );
    if (!blankField || !identity.orderKey) return identity;
    const { orderKey, timeKey } = this.parseIdentity(previousCells);
    if (orderKey !== identity.orderKey || timeKey !== identity.timeKey) return identity;
    return {
      ...identity,
      ids: { ...identity.ids, [blankField]: undefined },
      validationError: `${blankField} is blank, but is set on the order's previous row`,
    };
  }

  private parseIdentity(cells: readonly string[]): OrderIdentity {
    const { layout, userOptions } = this;
    let validationError: string | undefined;
    function tryParse<T>(parse: () => T): T | undefined {
      try {
        return parse();
      } catch (error) {
        if (!(error instanceof OrderRejectedError)) throw error;
        validationError ??= error.message;
        return undefined;
      }
    }

    const ids: OrderIdentity['ids'] = {};
    for (const field of ID_FIELDS)
      ids[field] = tryParse(() => parseId(field, getCell(layout, cells, field), userOptions));
    const keyCells = tryParse(() => {
      assertNotScientificNotation('orderId', getCell(layout, cells, 'orderId'));
      return KEY_COLUMNS.map((field) => getCell(layout, cells, field));
    });
    const dateTime = tryParse(() => parseDateTime(getCell(layout, cells, 'orderTime')));
    const timeKey = dateTime && tryParse(() => this.computeTimeKey(dateTime));
    return {
      ids,
      orderKey: keyCells?.some(Boolean) ? JSON.stringify(keyCells) : '',
      timeKey,
      dateOrder: dateTime && detectDateOrder(dateTime),
      validationError,
    };
  }

  /**
   * Returns a key that is the same for every format of a local time. The file's date order is not known yet, so the
   * day and the month appear in ascending order.
   * @throws OrderRejectedError if the date or the time is invalid.
   */
  private computeTimeKey(dateTime: DateTimeParts): string {
    // Called only to validate, with placeholders for an unknown offset or date order.
    resolveOrderTime(
      { ...dateTime, offset: dateTime.offset || 'Z' },
      { ids: {}, dateOrder: this.userOptions.dateOrder ?? detectDateOrder(dateTime) ?? 'dmy' },
    );

    const { year, firstDatePart, secondDatePart, time } = dateTime;
    const sortedDateParts =
      firstDatePart < secondDatePart ? firstDatePart + secondDatePart : secondDatePart + firstDatePart;
    return year + sortedDateParts + time.slice(0, 'HH:mm:ss'.length);
  }

  private addOrphanRow(row: CsvRow, identity: OrderIdentity, hasExtraCells: boolean): void {
    const [line, cells] = row;
    const { layout } = this;
    // An unquoted delimiter shifts the later cells to the right, so the row is also parsed aligned to its last cell.
    const shiftedIdentity = hasExtraCells
      ? this.parseIdentity(cells.slice(cells.length - layout.header.length))
      : undefined;
    const matchKeys = [
      identity.orderKey || identity.timeKey,
      shiftedIdentity?.orderKey || shiftedIdentity?.timeKey,
    ].filter((matchKey) => matchKey !== undefined);

    const isTotalsRow = /^(sub|grand)?totals?$/.test(normalizeHeader(cells.find(Boolean) ?? ''));
    const isProductRow = !isTotalsRow && REQUIRED_PRODUCT_COLUMNS.every((field) => getCell(layout, cells, field));
    if (isProductRow && matchKeys.length === 0) {
      this.pendingFollowingRowKey ??= createFollowingRowKey(line);
      matchKeys.push(this.pendingFollowingRowKey, createPrecedingRowKey(this.previous?.row[0] ?? 0));
    }

    let reason = identity.validationError ?? '';
    if (isTotalsRow) {
      reason = 'the row contains totals, not a product';
    } else if (hasExtraCells) {
      reason = 'the row has more cells than the header. A cell that contains the delimiter must be quoted';
    }
    this.orphanRows.add({ row, reason, ids: hasExtraCells ? {} : identity.ids }, matchKeys);
  }
}
