import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';
import type { Order } from '../../lib/order/schema';
import { generateWorkloadOrders, STATES_PER_BUSINESS, type Workload } from '../support/orders';

export interface ScheduledRequest {
  /** The time after the previous request was due. */
  readonly delayMs: number;
  readonly orders: Order[];
  /** Those of `orders` that the readers follow. */
  readonly samples: Order[];
}

export type Schedule = Iterable<ScheduledRequest>;

const REQUESTS_PER_SECOND = 100;
/** Following one order costs the file reader and HDFS over 10 ms of CPU, which is taken from the measured services. */
const SAMPLES_PER_SECOND = 10;
const NEW_TOPICS_PER_REQUEST = 50;
const FIRST_NEW_BUSINESS_ID = 900_000_001;

/** Schedules orders of the current day, each with a unique `orderId`. */
export class OrderScheduler {
  private readonly orders: Generator<Order>;
  private readonly generator: RandomGenerator;
  private nextBusinessId = FIRST_NEW_BUSINESS_ID;

  constructor(
    workload: Workload,
    private readonly businessCount: number,
  ) {
    this.orders = generateWorkloadOrders(workload, Infinity, businessCount, new Date().toISOString().slice(0, 10));
    // The orders' own seed would correlate the sample with their fields.
    this.generator = mersenne(~workload.seed);
  }

  /** Yields batches with one order for each day file of the workload. */
  *generateFirstOrders(): Generator<Order[]> {
    const ordersByFile = new Map<string, Order>();
    while (ordersByFile.size < this.businessCount * STATES_PER_BUSINESS) {
      const [order] = this.takeOrders(1);
      ordersByFile.set(`${order.businessId}/${order.stateId}`, order);
    }
    // Each request creates few topics, so that it stays within the producer's timeout.
    const orders = [...ordersByFile.values()].sort((a, b) => a.businessId.localeCompare(b.businessId));
    while (orders.length > 0) yield orders.splice(0, NEW_TOPICS_PER_REQUEST * STATES_PER_BUSINESS);
  }

  /** Yields `seconds` of requests. Every order has the same probability of being sampled. */
  *generateConstantRate(ordersPerSecond: number, seconds: number): Generator<ScheduledRequest> {
    for (let index = 0; index < seconds * REQUESTS_PER_SECOND; index++) {
      const orders = this.takeOrders(ordersPerSecond / REQUESTS_PER_SECOND);
      const samples = orders.filter(() => uniformFloat64(this.generator) < SAMPLES_PER_SECOND / ordersPerSecond);
      yield { delayMs: 1000 / REQUESTS_PER_SECOND, orders, samples };
    }
  }

  /** Yields the first order of `count` new businesses. The delay varies, so that it matches no polling interval. */
  *generateNewBusinesses(count: number): Generator<ScheduledRequest> {
    for (let index = 0; index < count; index++) {
      const orders = this.takeOrders(1).map((order) => ({ ...order, businessId: String(this.nextBusinessId++) }));
      yield { delayMs: 2600 - index * 137, orders, samples: orders };
    }
  }

  private takeOrders(count: number): Order[] {
    return Array.from({ length: count }, () => this.orders.next().value);
  }
}
