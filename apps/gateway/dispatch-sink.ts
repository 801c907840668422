import type { OrderSink } from '../../lib/intake/router';
import type { OrderPublisher } from '../../lib/intake/order-publisher';
import type { RecordPosition } from '../../lib/kafka/record';
import type { AcceptedOrder } from '../../lib/order/accept';
import { Problem } from '../../lib/http/problem';
import { getDispatchQueue, toQueueRecord } from '../../lib/topics/dispatch-queues';

/** Publishes each order to its region's dispatch queue. */
export class DispatchSink implements OrderSink<RecordPosition> {
  constructor(private readonly publisher: OrderPublisher) {}

  async store(orders: readonly AcceptedOrder[]): Promise<RecordPosition[]> {
    const { publisher } = this;
    const hasNoQueue = ({ regionId }: AcceptedOrder): boolean =>
      !publisher.cluster.topics.has(getDispatchQueue(regionId).name);
    if (orders.some(hasNoQueue)) {
      await publisher.refreshMetadata();
      const unroutableOrder = orders.find(hasNoQueue);
      if (unroutableOrder) {
        throw new Problem(422, `Region ${unroutableOrder.regionId} has no queue on this platform. Nothing was stored.`);
      }
    }
    return publisher.send(orders.map(toQueueRecord));
  }

  toResponseBody({ eventId }: AcceptedOrder): object {
    return { eventId };
  }
}
