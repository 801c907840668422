import type { Order } from '../../lib/order/schema';

/**
 * Resolves when a reader has received `order`, which has just been accepted.
 * @param sentAt The time at which its request was sent, in milliseconds since the epoch.
 */
export type Probe = (order: Order, sentAt: number) => Promise<void>;
