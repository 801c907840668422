import { once } from 'node:events';
import { connect } from 'node:net';

/**
 * Posts `bodies` in a closed loop over `connectionCount` keep-alive connections, and returns the elapsed seconds.
 * It uses raw sockets because the load generator shares two cores with the system under test.
 */
export async function postAll(
  url: string,
  bodies: readonly string[],
  connectionCount: number,
  { headers = '', latencies = [] as number[] } = {},
) {
  const { hostname, port, pathname } = new URL(url);
  const requests = bodies.map((body) =>
    Buffer.from(
      `POST ${pathname} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n${headers}` +
        `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    ),
  );
  let nextIndex = 0;

  async function runConnection() {
    const socket = connect({ host: hostname, port: Number(port), noDelay: true });
    let sentAt = 0;
    function sendNextRequest() {
      if (sentAt > 0) latencies.push(performance.now() - sentAt);
      sentAt = performance.now();
      if (nextIndex < requests.length) socket.write(requests[nextIndex++]);
      else socket.end();
    }
    let response = '';
    socket.setEncoding('latin1').on('data', (text) => {
      response += text;
      const headerEnd = response.indexOf('\r\n\r\n');
      const [, length] = /content-length: (\d+)/i.exec(response) ?? [];
      if (
        headerEnd < 0 ||
        (length ? response.length < headerEnd + 4 + Number(length) : !response.endsWith('\r\n0\r\n\r\n'))
      )
        return;
      if (!response.startsWith('HTTP/1.1 202')) return socket.destroy(new Error(response.slice(0, 500)));
      response = '';
      sendNextRequest();
    });
    sendNextRequest();
    await once(socket, 'close');
  }

  const startedAt = performance.now();
  await Promise.all(Array.from({ length: connectionCount }, runConnection));
  return (performance.now() - startedAt) / 1000;
}

export const toBatchBodies = (lines: readonly string[], size: number) =>
  Array.from(
    { length: Math.ceil(lines.length / size) },
    (_, index) => `[${lines.slice(index * size, (index + 1) * size).join()}]`,
  );

export const computePercentile = (values: readonly number[], quantile: number) =>
  values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * quantile), values.length - 1)];
