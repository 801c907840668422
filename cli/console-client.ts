import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { type ApiRoute, callApi, type QueryParameters } from '../lib/http/client';
import { Problem } from '../lib/http/problem';
import { getErrorMessage } from '../lib/support/errors';

/** A client for the console's HTTP API. A `route` is an endpoint declaration, or a GET path relative to `/api/v1/`. */
export class ConsoleClient {
  constructor(private readonly baseUrl: string) {}

  async requestJson<Result>(
    route: ApiRoute | string,
    query?: QueryParameters,
    body?: Buffer | string,
  ): Promise<Result> {
    const response = await this.requestStream(route, query, body);
    return (await json(response).catch(rethrowStreamError)) as Result;
  }

  async requestStream(
    route: ApiRoute | string,
    query?: QueryParameters,
    body?: Buffer | string,
  ): Promise<IncomingMessage> {
    try {
      return await callApi(this.baseUrl, typeof route === 'string' ? { path: `/api/v1/${route}` } : route, query, body);
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw new Error(
        `The console at ${this.baseUrl} is unreachable (${getErrorMessage(error) || 'connection refused'}). ` +
          'Start the pipeline with olh up or cdktf deploy, or select another console with --url.',
        { cause: error },
      );
    }
  }
}

/** Rethrows an error from reading a response body, replacing a connection reset with a message for the user. */
export function rethrowStreamError(error: unknown): never {
  if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
  throw new Error('The console closed the connection, so the output is incomplete. Run olh status to find the cause.');
}

export async function printStream(response: IncomingMessage): Promise<void> {
  await pipeline(response, process.stdout, { end: false }).catch(rethrowStreamError);
}
