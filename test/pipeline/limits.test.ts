import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';

const platform = getSharedPlatform();
const { producer } = platform.addresses;
const CLIENT_COUNT = 12;

/** Sends a chunked body until the producer responds or closes the connection. */
function sendInfiniteBody(chunk: Buffer) {
  return new Promise((resolve) => {
    const clientRequest = request(`${producer}/api/v1/orders`, { method: 'POST', agent: false }, ({ statusCode }) => {
      resolve(statusCode);
      clientRequest.destroy();
    });
    const writeChunks = () => {
      let hasBufferCapacity = true;
      while (hasBufferCapacity && !clientRequest.destroyed) hasBufferCapacity = clientRequest.write(chunk);
    };
    clientRequest.on('drain', writeChunks).on('error', () => resolve('disconnected'));
    writeChunks();
  });
}

/** Sends the headers and one byte of the body, and resolves with the response's status code. */
async function sendStalledBody() {
  const socket = connect(Number(new URL(producer).port), '127.0.0.1');
  socket.write('POST /api/v1/order HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{');
  const [response] = await once(socket, 'data');
  socket.destroy();
  return Number(String(response).split(' ')[1]);
}

// 64 gzip members, which decompress to 4 GiB.
const gzipBomb = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(64 * 2 ** 20, ' '))));
const getStatusCode = async (response) => (await response).status;

// Concurrent requests get 503 once the memory budget is exhausted. A client that keeps sending can be disconnected
// before it reads the response.
test.each([
  ['a gzip bomb', [413, 503], () => getStatusCode(platform.postBatch(gzipBomb, { 'content-encoding': 'gzip' }))],
  [
    'a nesting depth of 250,000',
    [400],
    () => getStatusCode(platform.postOrder('['.repeat(250_000) + ']'.repeat(250_000))),
  ],
  ['a batch of only opening brackets', [400, 503], () => getStatusCode(platform.postBatch('['.repeat(8 * 2 ** 20)))],
  ['an infinite body', [413, 503, 'disconnected'], () => sendInfiniteBody(Buffer.alloc(65_536, ' '))],
  ['a stalled body', [408], sendStalledBody],
])(
  '%s is rejected within the memory limit, while another client is served',
  async (_, expectedStatuses, sendRequest) => {
    const order = createOrder(generateBusinessId());
    await platform.postWithRetry([order]);
    let isFinished = false;
    let peakRssBytes = 0;
    const statuses = Promise.all(Array.from({ length: CLIENT_COUNT }, sendRequest)).finally(() => {
      isFinished = true;
    });
    do {
      expect((await platform.postOrder(order)).status).toBe(202);
      peakRssBytes = Math.max(peakRssBytes, await platform.readMetric(producer, 'process_resident_memory_bytes'));
    } while (!isFinished);

    for (const status of await statuses) expect(expectedStatuses).toContain(status);
    expect(peakRssBytes).toBeLessThan(512 * 2 ** 20);
  },
);
