import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { Problem } from './problem';

export type QueryParameters = Readonly<Record<string, string | number | boolean | undefined>>;

export interface ApiRoute {
  readonly method?: string;
  readonly path: string;
}

/**
 * Calls an API of the platform. It uses node:http, because fetch times out when a response is idle for five minutes.
 * @throws Problem for any status other than 200.
 */
export async function callApi(
  baseUrl: string,
  { method, path }: ApiRoute,
  query: QueryParameters = {},
  body?: Buffer | string,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(path, baseUrl);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }

  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, agent: false, signal }, resolve).on('error', reject).end(body);
  });
  if (response.statusCode === 200) return response;
  const { detail, errors } = (await json(response).catch(() => ({}))) as { detail?: string; errors?: unknown };
  const status = response.statusCode ?? 502;
  const fallbackDetail = `${url.origin} responded with status ${status}, and is not the expected service.`;
  throw new Problem(status, detail ?? fallbackDetail, { errors });
}
