import { useEffect, useState } from 'preact/hooks';
import { STATUS_PATH } from '../lib/api/status';
import type { ApiRoute, QueryParameters } from '../lib/http/client';
import { getErrorMessage } from '../lib/support/errors';

export const STATUS_ENDPOINT = { path: STATUS_PATH };

/** Omits the query parameters that are undefined or empty. */
export function buildUrl(path: string, query: QueryParameters = {}): string {
  const entries = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [[name, String(value)]],
  );
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries).toString()}` : path;
}

/** Sends a request to the console. Throws on an error status, with the `detail` of the response if it has one. */
export async function fetchApi(
  { method, path }: ApiRoute,
  query?: QueryParameters,
  init?: RequestInit,
): Promise<Response> {
  const response = await fetch(buildUrl(path, query), { method, ...init }).catch(() => {
    throw new Error('The console is not responding. Is it still running?');
  });
  if (response.ok) return response;
  const { detail } = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new Error(detail ?? `The console responded with status ${response.status}.`);
}

/** Both fields are undefined while the request is pending. */
export interface RequestState<Data> {
  readonly data?: Data;
  readonly errorMessage?: string;
}

export interface ApiRequestOptions<Data> {
  readonly body?: string;
  /** Repeats the request this long after each response, while the page is visible. */
  readonly pollIntervalMs?: number;
  /** Stops polling when it returns true. */
  readonly isFinal?: (data: Data) => boolean;
  /** Repeats the request whenever this value changes. */
  readonly revision?: number;
}

/**
 * Requests `route` and returns its JSON response. It never returns data of earlier arguments, or data with an error.
 */
export function useApiResponse<Data>(
  route: ApiRoute,
  query: QueryParameters = {},
  { body, pollIntervalMs, isFinal, revision }: ApiRequestOptions<Data> = {},
): RequestState<Data> {
  const requestKey = buildUrl(route.path, query) + (body ?? '');
  const [state, setState] = useState<RequestState<Data> & { requestKey?: string }>({});
  useEffect(() => {
    const abortController = new AbortController();
    const { signal } = abortController;
    let pollTimer: number | undefined;
    async function pollApi(): Promise<void> {
      const isFirstRequest = pollTimer === undefined;
      if (isFirstRequest || !document.hidden) {
        const result = await fetchApi(route, query, { body, signal })
          .then(async (response) => ({ data: (await response.json()) as Data }))
          .catch((error: unknown) => ({ errorMessage: getErrorMessage(error) }));
        if (signal.aborted) return;
        setState({ requestKey, ...result });
        if ('data' in result && isFinal?.(result.data)) return;
      }
      if (pollIntervalMs) pollTimer = window.setTimeout(() => void pollApi(), pollIntervalMs);
    }
    void pollApi();
    return () => {
      abortController.abort();
      clearTimeout(pollTimer);
    };
  }, [requestKey, revision]);
  return state.requestKey === requestKey ? state : {};
}
