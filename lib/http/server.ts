import express, { type ErrorRequestHandler, type Express, type Request, type Response } from 'express';
import { once } from 'node:events';
import { createServer, IncomingMessage, type Server, ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { Logger } from 'pino';
import { Problem } from './problem';

const IDLE_SWEEP_INTERVAL_MS = 50;

export interface TlsFiles {
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** Creates an Express server with the routes from `addRoutes`. It sends every error as a problem document. */
export function createHttpServer(log: Logger, addRoutes: (app: Express) => void, tls?: TlsFiles): Server {
  const app = express().disable('x-powered-by').disable('etag');
  addRoutes(app);
  app.use(({ method, path }) => {
    throw new Problem(404, `No endpoint matches ${method} ${path}. /openapi.json lists the endpoints.`);
  });
  app.use(createErrorHandler(log));

  // Express replaces the prototype of each request and response, which triples their cost. Instances of these classes
  // already have that prototype, so the replacement is a no-op.
  class AppRequest extends IncomingMessage {}
  class AppResponse<R extends IncomingMessage> extends ServerResponse<R> {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Request;
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Response;

  const options = {
    IncomingMessage: AppRequest,
    ServerResponse: AppResponse,
    headersTimeout: 10_000,
    requestTimeout: 30_000,
    connectionsCheckingInterval: 1000,
    // Longer than a typical proxy's idle timeout, so that a proxy never reuses a connection that is being closed.
    keepAliveTimeout: 65_000,
  };
  return tls ? createTlsServer({ ...options, ...tls, handshakeTimeout: 10_000 }, app) : createServer(options, app);
}

/** Stops listening, and resolves when all in-flight requests have completed. */
export async function drainHttpServer(server: Server): Promise<void> {
  server.prependListener('request', (_request, response: ServerResponse) => response.setHeader('connection', 'close'));
  const sweepTimer = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_INTERVAL_MS);
  await once(server.close(), 'close');
  clearInterval(sweepTimer);
}

function createErrorHandler(log: Logger): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    if (response.headersSent) {
      // Once the headers are sent, only closing the connection can signal that the body is incomplete.
      response.destroy();
    } else if (error instanceof Problem) {
      error.send(response);
    } else if (error instanceof URIError) {
      new Problem(400, 'The URL contains invalid percent-encoding.').send(response);
    } else {
      log.error({ err: error, path: request.path }, 'request failed');
      new Problem(500, "An internal error occurred. See the service's log for the cause.").send(response);
    }
  };
}
