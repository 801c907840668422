import type { OrderSink } from '../../lib/intake/router';
import type { OrderPublisher } from '../../lib/intake/order-publisher';
import type { RecordPosition } from '../../lib/kafka/record';
import type { AcceptedOrder } from '../../lib/order/accept';
import { Problem } from '../../lib/http/problem';
import { toOrderRecord } from '../../lib/topics/business-orders';
import type { BusinessLimiter } from './business-limit';

/** JSON schemas of the fields, other than `eventId`, in the response to a single order. */
export const RECEIPT_SCHEMA = {
  topic: { type: 'string' },
  key: { type: 'string' },
  partition: { type: 'integer' },
  offset: { type: 'integer' },
};

/** Publishes one region's orders to their businesses' topics. */
export class KafkaSink implements OrderSink<RecordPosition> {
  constructor(
    private readonly regionId: string,
    private readonly publisher: OrderPublisher,
    private readonly businessLimiter: BusinessLimiter,
  ) {}

  async store(orders: readonly AcceptedOrder[]): Promise<RecordPosition[]> {
    const { regionId, publisher, businessLimiter } = this;
    const misroutedOrder = orders.find((order) => order.regionId !== regionId);
    if (misroutedOrder) {
      const subject = orders.length === 1 ? 'the order' : `the order at position ${orders.indexOf(misroutedOrder)}`;
      const detail = `This producer serves region ${regionId}, and ${subject} is for ${misroutedOrder.regionId}. Nothing was stored.`;
      throw new Problem(422, detail, { regionId });
    }
    // Until the metadata has been loaded, every business would be counted as new.
    if (publisher.cluster.brokers.length === 0) await publisher.refreshMetadata();
    businessLimiter.admitOrders(orders, Date.now());
    return publisher.send(orders.map(toOrderRecord));
  }

  toResponseBody({ eventId, businessId, stateId }: AcceptedOrder, { partition, offset }: RecordPosition): object {
    return { eventId, topic: businessId, key: stateId, partition, offset };
  }
}
