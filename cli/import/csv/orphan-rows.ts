import { ID_FIELDS, type OrderIds } from '../../../lib/order/schema';
import { formatCount } from '../../../lib/support/format';
import type { CsvRow } from './rows';

const MAX_ORPHAN_ROWS = 50_000;

/** A row that cannot be assigned to an order with certainty, because its ids, time or cell count are invalid. */
export interface OrphanRow {
  readonly row: CsvRow;
  readonly reason: string;
  /** The ids that could be parsed. */
  readonly ids: Partial<OrderIds>;
}

/**
 * Indexes orphan rows, so that any order that one may belong to is rejected with it. An order imported without one of
 * its rows would get a different eventId from the complete order, and both would be stored once the row was corrected.
 */
export class OrphanRows {
  /** The orphans that have not been rejected with an order. */
  readonly unmatched = new Set<OrphanRow>();
  private readonly orphansByMatchKey = new Map<string, OrphanRow[]>();

  /** @param matchKeys Values that the orphan would share with its order: a key, a time or an adjacent line. */
  add(orphan: OrphanRow, matchKeys: readonly string[]): void {
    this.unmatched.add(orphan);
    if (this.unmatched.size > MAX_ORPHAN_ROWS) {
      const [line] = orphan.row;
      throw new Error(
        `More than ${formatCount(MAX_ORPHAN_ROWS)} rows cannot be parsed, such as line ${line}: ${orphan.reason}.`,
      );
    }
    for (const matchKey of matchKeys) {
      this.orphansByMatchKey.getOrInsertComputed(matchKey, (): OrphanRow[] => []).push(orphan);
    }
  }

  get hasMatchKeys(): boolean {
    return this.orphansByMatchKey.size > 0;
  }

  /** Returns the orphans that have one of `matchKeys`, and no id that contradicts `ids`. */
  findMatches(ids: Partial<OrderIds>, matchKeys: readonly string[]): OrphanRow[] {
    const candidates = new Set(matchKeys.flatMap((matchKey) => this.orphansByMatchKey.get(matchKey) ?? []));
    return [...candidates].filter((orphan) =>
      ID_FIELDS.every((field) => orphan.ids[field] === undefined || orphan.ids[field] === ids[field]),
    );
  }
}
