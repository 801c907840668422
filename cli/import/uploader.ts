import { Problem } from '../../lib/http/problem';
import { acceptOrder } from '../../lib/order/accept';
import { hasKeyField, type Order } from '../../lib/order/schema';
import { InvalidOrderError } from '../../lib/order/validation-error';
import { toError } from '../../lib/support/errors';
import { MIB } from '../../lib/support/units';
import { type IntakeEndpoint, postBatch } from '../order-poster';
import { type OrderEntry, OrderRejectedError } from './entry';
import { ImportKeyGenerator } from './keys';
import type { RejectsWriter } from './rejects';

const MAX_ORDERS_PER_REQUEST = 1000;
const TARGET_BATCH_LENGTH = MIB;
const MAX_CONCURRENT_BATCHES = 4;
/** A placeholder for `acceptOrder`, which is called here only to validate. */
const VALIDATION_CONTEXT = { receivedAt: new Date(0).toISOString() };

/**
 * Returns the endpoint to post an order to, or undefined in a dry run.
 * @throws OrderRejectedError
 */
export type OrderRouter = (order: Order) => IntakeEndpoint | undefined;

interface PendingOrder {
  readonly entry: OrderEntry;
  readonly json: string;
  /** The region and business ids. A 422 response applies to all orders that share them. */
  readonly regionBusinessKey: string;
}

interface OpenBatch {
  readonly orders: PendingOrder[];
  jsonLength: number;
}

/**
 * Posts one file's orders in batches. Validation is left to the server: an order is validated locally only in a dry
 * run, if it needs a generated key, or after the server rejects its batch.
 */
export class OrderUploader {
  importedCount = 0;
  private readonly keyGenerator = new ImportKeyGenerator();
  private readonly openBatches = new Map<IntakeEndpoint, OpenBatch>();
  private readonly inFlightRequests = new Set<Promise<void>>();
  private uploadError: Error | undefined;

  constructor(
    private readonly routeOrder: OrderRouter,
    private readonly rejectsWriter: RejectsWriter,
    private readonly onRateLimit: (detail: string) => void,
  ) {}

  /** If reading `entries` fails, the orders that were read before the error are still posted. */
  async upload(entries: AsyncIterable<readonly OrderEntry[]>): Promise<void> {
    try {
      for await (const chunk of entries) {
        for (const entry of chunk) {
          this.runOrReject(entry, () => this.addEntry(entry));
          while (this.inFlightRequests.size >= MAX_CONCURRENT_BATCHES) await Promise.race(this.inFlightRequests);
          if (this.uploadError) throw this.uploadError;
        }
      }
    } finally {
      if (!this.uploadError) {
        for (const endpoint of this.openBatches.keys()) this.flushBatch(endpoint);
      }
      await Promise.all(this.inFlightRequests);
    }
    if (this.uploadError) throw this.uploadError;
  }

  private addEntry(entry: OrderEntry): void {
    const parsed = entry.parse();
    const order = parsed.order as Order;
    const endpoint = this.routeOrder(order);
    let json = parsed.json ?? JSON.stringify(order);
    if (!endpoint || !hasKeyField(order)) acceptOrder(json, VALIDATION_CONTEXT);
    if (!endpoint) {
      this.importedCount++;
      return;
    }
    if (!hasKeyField(order)) json = JSON.stringify({ ...order, clientEventId: this.keyGenerator.generateKey(order) });

    const batch = this.openBatches.getOrInsertComputed(endpoint, (): OpenBatch => ({ orders: [], jsonLength: 0 }));
    batch.orders.push({ entry, json, regionBusinessKey: order.regionId + order.businessId });
    batch.jsonLength += json.length;
    if (batch.jsonLength >= TARGET_BATCH_LENGTH || batch.orders.length === MAX_ORDERS_PER_REQUEST)
      this.flushBatch(endpoint);
  }

  private flushBatch(endpoint: IntakeEndpoint): void {
    const request = this.postOrders(endpoint, this.openBatches.get(endpoint)?.orders ?? [])
      .catch((error: unknown) => {
        this.uploadError ??= toError(error);
      })
      .finally(() => this.inFlightRequests.delete(request));
    this.inFlightRequests.add(request);
    this.openBatches.delete(endpoint);
  }

  private async postOrders(endpoint: IntakeEndpoint, orders: readonly PendingOrder[]): Promise<void> {
    if (orders.length === 0) return;
    const lines = orders.map(({ json }) => json);
    try {
      await postBatch(endpoint, lines, this.onRateLimit);
      this.importedCount += orders.length;
    } catch (error) {
      if (error instanceof Problem && error.status === 401 && !endpoint.token) {
        throw new Error(`${endpoint.url} needs a token. Pass --token, or set OLH_TOKEN.`, { cause: error });
      }
      if (!(error instanceof Problem) || ![400, 413, 422].includes(error.status)) throw error;
      for (const smallerBatch of this.splitRejectedBatch(orders, error)) await this.postOrders(endpoint, smallerBatch);
    }
  }

  /** Rejects the orders that are known to have caused the error response, and returns the rest as smaller batches. */
  private splitRejectedBatch(orders: readonly PendingOrder[], { status, message }: Problem): PendingOrder[][] {
    const validOrders = orders.filter(({ entry, json }) =>
      this.runOrReject(entry, () => acceptOrder(json, VALIDATION_CONTEXT)),
    );
    if (validOrders.length < orders.length) return [validOrders];

    const middleIndex = Math.floor(orders.length / 2);
    const batches =
      status === 422
        ? [...Map.groupBy(orders, ({ regionBusinessKey }) => regionBusinessKey).values()]
        : [orders.slice(0, middleIndex), orders.slice(middleIndex)];
    if (orders.length > 1 && batches.length > 1) return batches;

    for (const { entry } of orders) this.rejectsWriter.add(entry, message);
    return [];
  }

  /** Runs `action`, and rejects `entry` if that throws a validation error. Returns whether `action` succeeded. */
  private runOrReject(entry: OrderEntry, action: () => unknown): boolean {
    try {
      action();
      return true;
    } catch (error) {
      if (!(error instanceof OrderRejectedError || error instanceof InvalidOrderError)) throw error;
      this.rejectsWriter.add(entry, error.message);
      return false;
    }
  }
}
