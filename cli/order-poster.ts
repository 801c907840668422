import { BATCH_PATH } from '../lib/api/intake';
import { Problem } from '../lib/http/problem';
import { sleep } from '../lib/support/async';
import { getErrorMessage } from '../lib/support/errors';

const RETRY_TIMEOUT_MS = 60_000;
const REQUEST_TIMEOUT_MS = 30_000;

/** A producer, or the gateway with a token. */
export interface IntakeEndpoint {
  readonly url: string;
  readonly token?: string;
}

interface PostResult {
  /** Undefined if the request failed without a response. */
  readonly status?: number;
  readonly detail: string;
  readonly retryAfterSeconds?: number;
}

/**
 * Posts a batch, and retries transient failures for up to `RETRY_TIMEOUT_MS`, as a POS client should. A 429 is not a
 * failure, so it is retried without a timeout. Every order must have a key, so that a retry creates no duplicates.
 * @param onRateLimit Receives the server's explanation of each 429.
 * @throws Problem if the server rejects the batch.
 */
export async function postBatch(
  endpoint: IntakeEndpoint,
  lines: readonly string[],
  onRateLimit?: (detail: string) => void,
): Promise<void> {
  const body = `[${lines.join()}]`;
  let deadline = Date.now() + RETRY_TIMEOUT_MS;
  let result = await postOnce(endpoint, body);
  while (result.status !== 202) {
    const { status, detail, retryAfterSeconds = 1 } = result;
    if (status === 429) {
      onRateLimit?.(detail);
      await sleep(retryAfterSeconds * 1000);
      deadline = Date.now() + RETRY_TIMEOUT_MS;
    } else if (status !== undefined && !isTransientFailure(status)) {
      throw new Problem(status, detail);
    } else if (Date.now() > deadline) {
      throw new Error(`${endpoint.url} did not accept a batch within ${RETRY_TIMEOUT_MS / 1000} s: ${detail}`);
    } else {
      await sleep(Math.min(retryAfterSeconds * 1000, RETRY_TIMEOUT_MS));
    }
    result = await postOnce(endpoint, body);
  }
}

const isTransientFailure = (status: number): boolean => status >= 500 || status === 408;

async function postOnce({ url, token }: IntakeEndpoint, body: string): Promise<PostResult> {
  try {
    const response = await fetch(url.replace(/\/$/, '') + BATCH_PATH, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const { status, headers } = response;
    const responseBody = (await response.json().catch(() => ({}))) as { detail?: string };
    const { detail = `${url} responded with status ${status}.` } = responseBody;
    return { status, detail, retryAfterSeconds: Number(headers.get('retry-after')) || 1 };
  } catch (error) {
    return { detail: getErrorMessage((error as Error).cause ?? error) };
  }
}
