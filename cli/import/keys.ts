import { computeEventId } from '../../lib/order/event-id';
import { EventIdSet } from '../../lib/order/event-id-set';
import { type OrderTime, parseOrderTime } from '../../lib/order/order-time';
import type { Order } from '../../lib/order/schema';

/**
 * Generates a `clientEventId` for each order in one file that has no key: `import-N` for the Nth occurrence of an
 * identical sale. Unlike a line number, N is stable when other rows are added, corrected or sorted. Stored eventIds are
 * derived from these keys, so the format must not change.
 */
export class ImportKeyGenerator {
  private readonly seenEventIds = new EventIdSet();
  /** Has entries only for sales that occur more than once. */
  private readonly occurrenceCounts = new Map<string, number>();

  /** @param order Must already be validated. */
  generateKey(order: Order): string {
    const orderTime = parseOrderTime(order.orderTime) as OrderTime;
    const firstEventId = computeEventId({ ...order, clientEventId: 'import-1' }, orderTime);
    if (this.seenEventIds.add(Buffer.from(firstEventId), 0)) return 'import-1';
    const occurrence = (this.occurrenceCounts.get(firstEventId) ?? 1) + 1;
    this.occurrenceCounts.set(firstEventId, occurrence);
    return `import-${occurrence}`;
  }
}
