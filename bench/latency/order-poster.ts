import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Order } from '../../lib/order/schema';
import { toNdjson } from '../../test/support/orders';
import { waitUntil } from '../../test/support/wait-until';

/** Posts batches of orders and remembers them. It uses `node:http`, which needs much less CPU than `fetch`. */
export class OrderPoster {
  readonly acceptedOrders: Order[] = [];
  /** The number of requests that failed or were rejected, and were sent again. */
  retryCount = 0;
  private readonly agent = new Agent({ keepAlive: true, timeout: 30_000 });

  constructor(private readonly producerUrl: string) {}

  /** Resolves when the response is 202. */
  async postOrders(orders: readonly Order[]) {
    const body = toNdjson(orders);
    let attemptCount = 0;
    await waitUntil(async () => {
      if (attemptCount++ > 0) this.retryCount++;
      const options = { method: 'POST', agent: this.agent, headers: { 'content-type': 'application/json' } };
      const [response] = await once(request(`${this.producerUrl}/api/v1/orders`, options).end(body), 'response');
      const responseBody = await text(response);
      assert.equal(response.statusCode, 202, responseBody);
    }, 180_000);
    this.acceptedOrders.push(...orders);
  }
}
