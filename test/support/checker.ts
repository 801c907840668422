import { isDeepStrictEqual } from 'node:util';
import type { Order } from '../../lib/order/schema';
import { getExpectedDayFilePath } from './orders';

// The checker shares no code with the product. It identifies orders by orderId, since the product derives the eventId.

/** An order that was acknowledged with status 202. A client sends its next order only after that response. */
export interface Acknowledgement {
  clientId: number;
  order: Order;
  eventId: string;
}

export const VIOLATION_TYPES = ['lost', 'duplicated', 'altered', 'torn', 'outOfOrder', 'neverSent'] as const;
export type ViolationCounts = Record<(typeof VIOLATION_TYPES)[number], number>;

export const NO_VIOLATIONS = Object.fromEntries(VIOLATION_TYPES.map((type) => [type, 0])) as ViolationCounts;

/** Compares `acknowledgements`, in the order received, with the contents of the day files, keyed by path. */
export function countViolations(
  acknowledgements: readonly Acknowledgement[],
  dayFiles: ReadonlyMap<string, string>,
): ViolationCounts {
  const violations = { ...NO_VIOLATIONS };
  const acknowledgementsByOrderId = new Map(
    acknowledgements.map((acknowledgement, index) => [acknowledgement.order.orderId, { ...acknowledgement, index }]),
  );
  const seenOrderIds = new Set();

  for (const [path, text] of dayFiles) {
    const lines = text.split('\n');
    if (lines.pop() !== '') violations.torn++;
    const lastIndexByClient = new Map<number, number>();
    for (const line of lines) {
      let storedOrder;
      try {
        storedOrder = JSON.parse(line);
      } catch {
        violations.torn++;
        continue;
      }
      const { eventId, receivedAt, ...order } = storedOrder;
      const acknowledgement = acknowledgementsByOrderId.get(order.orderId);
      if (!acknowledgement) {
        violations.neverSent++;
      } else if (seenOrderIds.has(order.orderId)) {
        violations.duplicated++;
      } else {
        seenOrderIds.add(order.orderId);
        const isIntact =
          isDeepStrictEqual(order, JSON.parse(JSON.stringify(acknowledgement.order))) && Date.parse(receivedAt) > 0;
        if (
          !isIntact ||
          eventId !== acknowledgement.eventId ||
          path !== getExpectedDayFilePath(acknowledgement.order)
        ) {
          violations.altered++;
        }
        if (acknowledgement.index < (lastIndexByClient.get(acknowledgement.clientId) ?? -1)) violations.outOfOrder++;
        lastIndexByClient.set(acknowledgement.clientId, acknowledgement.index);
      }
    }
  }
  violations.lost = acknowledgementsByOrderId.size - seenOrderIds.size;
  return violations;
}
