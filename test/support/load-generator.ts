import { setTimeout as sleep } from 'node:timers/promises';
import { generateSimulatedOrders } from '../../cli/simulation/orders';
import type { Order } from '../../lib/order/schema';
import type { Acknowledgement } from './checker';
import { generateBusinessId } from './orders';
import type { Platform } from './platform';

/** These state ids hash to different partitions, and therefore to different brokers. */
export const STATE_IDS = ['110022', '110024', '110029'];
const POST_INTERVAL_MS = 250;

/** Generates steady load from clients that retry with an orderId, and records every acknowledgement. */
export class LoadGenerator {
  readonly acknowledgements: Acknowledgement[] = [];
  readonly businessIds: string[] = [];
  private readonly orders: Generator<Order>;
  private readonly clientTasks: Promise<void>[] = [];
  private readonly regionIdsByBusiness = new Map<string, string>();
  private clientCount = 0;
  private isRunning = true;

  constructor(
    private readonly platform: Pick<Platform, 'postWithRetry'>,
    seed: number,
    private readonly regionId = '091',
  ) {
    this.orders = generateSimulatedOrders({
      seed,
      regionId,
      count: 1e9,
      businesses: 1,
      states: 1,
      days: 1,
      lastDay: '2026-06-11',
    });
  }

  /** Starts one client per state of a business. The first posts single orders, and the others post batches. */
  startClients(businessId = generateBusinessId(), regionId = this.regionId) {
    this.regionIdsByBusiness.set(businessId, regionId);
    this.businessIds.push(businessId);
    STATE_IDS.forEach((stateId, index) => {
      const clientId = this.clientCount++;
      const clientTask = this.runClient({ businessId, stateId }, 1 + index * 5, clientId);
      clientTask.catch(() => undefined); // `stop` rethrows the error.
      this.clientTasks.push(clientTask);
    });
    return businessId;
  }

  getRegionId(businessId: string) {
    return this.regionIdsByBusiness.get(businessId) ?? this.regionId;
  }

  /** Resolves when the orders have been acknowledged. */
  async postOrders(fields: Partial<Order>, orderCount = 1, clientId = this.clientCount++) {
    const orders = Array.from({ length: orderCount }, () => ({
      ...this.orders.next().value,
      regionId: this.getRegionId(fields.businessId),
      ...fields,
    }));
    const eventIds = await this.platform.postWithRetry(orders);
    const acknowledgements = orders.map((order, index): Acknowledgement => ({
      clientId,
      order,
      eventId: eventIds[index],
    }));
    this.acknowledgements.push(...acknowledgements);
    return acknowledgements;
  }

  /** Posts one order for each state of each business. */
  async postToEveryState(businessIds: readonly string[]) {
    const scopes = businessIds.flatMap((businessId) => STATE_IDS.map((stateId) => ({ businessId, stateId })));
    return (await Promise.all(scopes.map((scope) => this.postOrders(scope)))).flat();
  }

  /** Resolves when every order that was sent has been acknowledged. */
  async stop() {
    this.isRunning = false;
    await Promise.all(this.clientTasks);
  }

  private async runClient(fields: Partial<Order>, batchSize: number, clientId: number) {
    while (this.isRunning) {
      await this.postOrders(fields, batchSize, clientId);
      await sleep(POST_INTERVAL_MS);
    }
  }
}
