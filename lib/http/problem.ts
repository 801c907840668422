import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';
import { getErrorMessage } from '../support/errors';

/** An error that is sent to the client as `application/problem+json` (RFC 9457). */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly members: object = {},
    readonly headers: OutgoingHttpHeaders = {},
  ) {
    super(detail);
  }

  send(response: ServerResponse): void {
    const body = { title: STATUS_CODES[this.status], status: this.status, detail: this.message, ...this.members };
    sendJson(response, this.status, body, { 'content-type': 'application/problem+json', ...this.headers });
  }
}

/** Cheaper than Express's `res.json`, which matters because it runs once per order. */
export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
    ...headers,
  });
  response.end(text);
}

/** Maps any error but a `Problem` to a 503. For idempotent operations that depend on another server. */
export function mapErrorTo503<T>(operation: Promise<T>): Promise<T> {
  return operation.catch((error: unknown) => {
    throw error instanceof Problem ? error : new Problem(503, `${getErrorMessage(error)}. It is safe to retry.`);
  });
}
