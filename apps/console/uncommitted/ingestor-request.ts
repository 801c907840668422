import { buffer } from 'node:stream/consumers';
import { type ApiRoute, callApi, type QueryParameters } from '../../../lib/http/client';
import { getErrorMessage } from '../../../lib/support/errors';

/** Bounds the time for which a hung ingestor delays a query. */
const TIMEOUT_MS = 2000;

/** Returns the complete response body. The message of an error is a clause for the cause of an incomplete result. */
export async function requestIngestor(
  ingestorUrl: string,
  route: ApiRoute,
  query: QueryParameters,
  body?: string,
): Promise<Buffer> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    return await buffer(await callApi(ingestorUrl, route, query, body, timeout));
  } catch (error) {
    const cause = timeout.aborted ? `no response in ${TIMEOUT_MS} ms` : getErrorMessage(error);
    throw new Error(`the request to the ingestor failed (${cause})`, { cause: error });
  }
}
