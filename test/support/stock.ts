import assert from 'node:assert/strict';
import { requestJson } from './http';
import { createOrder, generateBusinessId } from './orders';
import type { Platform } from './platform';
import { waitUntil } from './wait-until';

type QuantitiesByProduct = Record<string, number>;

/** A client for the stock of one outlet of a new business. */
export class StockClient {
  readonly businessId = generateBusinessId();
  readonly url: string;
  private orderCount = 0;

  constructor(private readonly platform: Platform) {
    this.url = `${platform.addresses.inventory}/api/v1/stock/${this.businessId}/00000000001`;
  }

  async setStock(quantities: QuantitiesByProduct) {
    const { status, body } = await requestJson(
      'PUT',
      this.url,
      Object.entries(quantities).map(([name, stock]) => ({ name, stock })),
    );
    assert.equal(status, 200, body.detail);
    return this;
  }

  async getStock(): Promise<QuantitiesByProduct> {
    return Object.fromEntries((await requestJson('GET', this.url)).body.map(({ name, stock }) => [name, stock]));
  }

  createOrder(quantities: QuantitiesByProduct, overrides: object = {}) {
    this.orderCount++;
    const products = Object.entries(quantities).map(([name, quantity]) => ({ name, quantity, price: 100 }));
    return createOrder(this.businessId, {
      orderId: `${this.businessId}-${this.orderCount}`,
      orderTime: new Date().toISOString(),
      products,
      ...overrides,
    });
  }

  /** Waits until the order is no longer pending, and resolves with its status and reason. */
  waitForOutcome(eventId: string) {
    return waitUntil(async () => {
      const { status, body } = await requestJson(
        'GET',
        `${this.platform.addresses.orderStatus}/api/v1/order/${eventId}`,
      );
      assert.ok(status === 200 && body.status !== 'PENDING', JSON.stringify(body));
      return [body.status, body.reason];
    });
  }

  async postOrder(quantities: QuantitiesByProduct, overrides?: object) {
    return this.waitForOutcome((await this.platform.postWithRetry([this.createOrder(quantities, overrides)]))[0]);
  }
}
