import type { Handler } from '../../lib/consumer/handler';
import { decodeOrderRecords } from '../../lib/consumer/orders';
import { inRounds, type ConsumedRecord } from '../../lib/consumer/rounds';
import type { AcceptedOrder } from '../../lib/order/accept';
import { readLineIds } from '../../lib/order/stored-line';
import { Problem } from '../../lib/http/problem';
import type { KafkaSink } from './kafka-sink';

const WORKER_COUNT = 3;

interface QueuedOrder extends ConsumedRecord {
  readonly order: AcceptedOrder;
}

/**
 * Relays orders from the region's dispatch queue to their business topics. The ingestor deduplicates an order that is
 * relayed twice.
 */
export function createRelayHandler(regionId: string, sink: Pick<KafkaSink, 'store'>): Handler {
  async function storeOrders(queuedOrders: readonly QueuedOrder[]): Promise<void> {
    try {
      await sink.store(queuedOrders.map(({ order }) => order));
    } catch (error) {
      if (!(error instanceof Problem) || error.status >= 500) throw error;
      if (error.status === 413 && queuedOrders.length > 1) {
        // Bisection finds the orders that are too large, and keeps the others in sequence.
        const middleIndex = Math.floor(queuedOrders.length / 2);
        await storeOrders(queuedOrders.slice(0, middleIndex));
        return storeOrders(queuedOrders.slice(middleIndex));
      }
      // The client has already received a 202, so rejected orders are retained as dead letters.
      for (const { record, batch } of queuedOrders) batch.sendToDeadLetters(record, error.message);
    }
  }

  return inRounds({
    lanes: WORKER_COUNT,
    async work(records) {
      const queuedOrders = decodeOrderRecords(regionId, records).flatMap((item) => {
        if (item.line) return [{ record: item.record, batch: item.batch, order: readLineIds(item.line) }];
        item.batch.sendToDeadLetters(item.record, item.reason);
        return [];
      });
      const ordersByBusiness = Map.groupBy(queuedOrders, ({ order }) => order.businessId);
      await Promise.all([...ordersByBusiness.values()].map(storeOrders));
    },
  });
}
