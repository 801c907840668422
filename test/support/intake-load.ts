import assert from 'node:assert/strict';
import { Agent, request } from 'node:http';
import { MAX_BATCH_BYTES, MAX_BATCH_ORDERS } from '../../lib/api/intake';
import type { Order } from '../../lib/order/schema';
import { toNdjson } from './orders';
import { waitUntil } from './wait-until';

const SINGLE_ORDER_CLIENTS = 500;
const CONNECTIONS_PER_GROUP = 500;
const CLIENTS_PER_BATCH_SHAPE = 2;

function postBody(url: string, body: Buffer, headers: object, agent: Agent) {
  return new Promise<number>((resolve, reject) => {
    request(url, { method: 'POST', agent, headers: { ...headers } }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode)),
    )
      .on('error', reject)
      .end(body);
  });
}

/** Posts `order` once on each of `connectionCount` connections, and resolves with the distinct status codes. */
export async function postOnManyConnections(url: string, order: Order, headers: object, connectionCount: number) {
  const agent = new Agent();
  const body = Buffer.from(JSON.stringify({ ...order, orderId: 'single' }));
  const responses: Promise<number | string>[] = [];
  while (responses.length < connectionCount) {
    responses.push(postBody(`${url}/api/v1/order`, body, headers, agent).catch(String));
    // A round trip after each group keeps the server's accept queue from overflowing.
    if (responses.length % CONNECTIONS_PER_GROUP === 0) await (await fetch(`${url}/healthz`)).text();
  }
  return [...new Set(await Promise.all(responses))];
}

/**
 * Creates the batches that need the most memory: by order count, by size, by two-byte strings and by parsed objects.
 */
function createLargestBatches(order: Order) {
  const createBatch = (count: number, createPadding: (bytes: number) => unknown) => {
    const padding = createPadding(Math.floor(MAX_BATCH_BYTES / count) - JSON.stringify(order).length - 40);
    return Buffer.from(toNdjson(Array.from({ length: count }, (_, orderId) => ({ ...order, orderId, padding }))));
  };
  return [
    createBatch(MAX_BATCH_ORDERS, () => null),
    createBatch(MAX_BATCH_ORDERS, (bytes) => 'x'.repeat(bytes)),
    createBatch(33, (bytes) => `€${'x'.repeat(bytes)}`),
    createBatch(33, (bytes) => Array(Math.floor(bytes / 3)).fill({})),
  ];
}

/**
 * Posts concurrent 16 MiB batches until each client has `batchesPerClient` accepted, and single orders in the meantime.
 * A 503 or a closed connection is retried. Resolves with the response counts.
 */
export async function postWorstCaseLoad(url: string, order: Order, headers: object, batchesPerClient: number) {
  const agent = new Agent({ keepAlive: true });
  const counts = { batches: 0, singleOrders: 0, unavailable: 0 };
  async function postUntilAccepted(path: string, body: Buffer) {
    const status = await waitUntil(async () => {
      const status = await postBody(url + path, body, headers, agent);
      if (status === 503) counts.unavailable++;
      assert.notEqual(status, 503);
      return status;
    }, 90_000);
    assert.equal(status, 202);
  }

  let isRunning = true;
  const batchClients = createLargestBatches(order).flatMap((batch) =>
    Array.from({ length: CLIENTS_PER_BATCH_SHAPE }, async () => {
      for (let index = 0; index < batchesPerClient; index++) {
        await postUntilAccepted('/api/v1/orders', batch);
        counts.batches++;
      }
    }),
  );
  const singleOrder = Buffer.from(JSON.stringify({ ...order, orderId: 'single' }));
  const singleOrderClients = Array.from({ length: SINGLE_ORDER_CLIENTS }, async () => {
    while (isRunning) {
      await postUntilAccepted('/api/v1/order', singleOrder);
      counts.singleOrders++;
    }
  });
  try {
    const batchesDone = Promise.all(batchClients).finally(() => {
      isRunning = false;
    });
    await Promise.all([batchesDone, ...singleOrderClients]);
  } finally {
    isRunning = false;
    agent.destroy();
  }
  return counts;
}
