export async function requestJson(
  method: string,
  url: string,
  body?: object | string | Buffer,
  headers: Record<string, string> = {},
) {
  const response = await fetch(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
}

export const createBearerHeader = (token: string) => ({ authorization: `Bearer ${token}` });
