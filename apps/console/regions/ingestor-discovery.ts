import { type IngestorStatus, STATUS_PATH } from '../../../lib/api/status';
import { resolveServiceUrls } from '../../../lib/http/dns-discovery';

const REQUEST_TIMEOUT_MS = 4000;

export interface DiscoveredIngestor {
  readonly url: string;
  readonly status: IngestorStatus;
}

/** Returns the ingestors that respond to a status request. Each URL may resolve to several addresses. */
export async function discoverIngestors(urls: readonly string[]): Promise<DiscoveredIngestor[]> {
  const results = await Promise.allSettled((await resolveServiceUrls(urls)).map(fetchIngestorStatus));
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

async function fetchIngestorStatus(url: string): Promise<DiscoveredIngestor> {
  const response = await fetch(url + STATUS_PATH, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} responded with status ${response.status}`);
  return { url, status: (await response.json()) as IngestorStatus };
}
