import { lookup } from 'node:dns/promises';

/**
 * Returns one URL for each IPv4 address of the hosts in `urls`. The services of all regions share one DNS name, so
 * callers need no list of regions.
 */
export async function resolveServiceUrls(urls: readonly string[]): Promise<string[]> {
  const resolvedUrls = await Promise.all(
    urls.map(async (url) => {
      const { hostname, port } = new URL(url);
      const addresses = await lookup(hostname, { all: true, family: 4 }).catch(() => []);
      return addresses.map(({ address }) => `http://${address}:${port}`);
    }),
  );
  return [...new Set(resolvedUrls.flat())];
}
