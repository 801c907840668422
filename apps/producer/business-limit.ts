import type { KafkaCluster } from '../../lib/kafka/cluster';
import type { AcceptedOrder } from '../../lib/order/accept';
import { Problem } from '../../lib/http/problem';
import { isBusinessTopic } from '../../lib/topics/business-orders';

/**
 * How long an admitted business counts toward the limit while Kafka doesn't list its topic, whose creation may be
 * pending.
 */
const RESERVATION_TTL_MS = 60_000;

/** Limits the number of businesses in a region. Any order can create a topic, and each topic uses broker heap. */
export class BusinessLimiter {
  private readonly reservationExpiryTimes = new Map<string, number>();

  constructor(
    private readonly cluster: Pick<KafkaCluster, 'topics'>,
    readonly limit: number,
  ) {}

  countBusinesses(now: number): number {
    for (const [businessId, expiryTime] of this.reservationExpiryTimes) {
      if (expiryTime < now || this.cluster.topics.has(businessId)) this.reservationExpiryTimes.delete(businessId);
    }
    return [...this.cluster.topics.keys()].filter(isBusinessTopic).length + this.reservationExpiryTimes.size;
  }

  /**
   * Reserves capacity for the businesses in `orders` that have no topic yet.
   * @throws Problem 422 if they would exceed `limit`.
   */
  admitOrders(orders: readonly Pick<AcceptedOrder, 'businessId'>[], now: number): void {
    const ordersWithoutTopic = orders.filter(({ businessId }) => !this.cluster.topics.has(businessId));
    if (ordersWithoutTopic.length === 0) return;
    const businessCount = this.countBusinesses(now);
    const newBusinessIds = new Set(
      ordersWithoutTopic.map(({ businessId }) => businessId).filter((id) => !this.reservationExpiryTimes.has(id)),
    );
    if (newBusinessIds.size > 0 && businessCount + newBusinessIds.size > this.limit) {
      const [firstId = ''] = newBusinessIds;
      const subject =
        newBusinessIds.size === 1 ? `business ${firstId}` : `${newBusinessIds.size} new businesses, such as ${firstId}`;
      const detail =
        `This region has ${businessCount} of at most ${this.limit} businesses, and has no capacity for ${subject}. ` +
        "Nothing was stored. The platform's operator can raise the limit by giving the brokers a larger heap.";
      throw new Problem(422, detail, { maxBusinesses: this.limit });
    }
    for (const { businessId } of ordersWithoutTopic) {
      this.reservationExpiryTimes.set(businessId, now + RESERVATION_TTL_MS);
    }
  }
}
