import { type TopicListing, UNCOMMITTED_ORDER_ENDPOINTS } from '../../../lib/api/uncommitted-orders';
import { resolveServiceUrls } from '../../../lib/http/dns-discovery';
import { getErrorMessage } from '../../../lib/support/errors';
import { isRegionInScope, type QueryScope } from '../query/query-scope';
import { requestIngestor } from './ingestor-request';

export interface ReachableRegion extends TopicListing {
  readonly ingestorUrl: string;
}

export interface Discovery {
  readonly regions: readonly ReachableRegion[];
  /** One sentence for each region whose topics could not be listed. */
  readonly incompleteCauses: readonly string[];
}

/** Lists each region's business topics, through whichever of its ingestors responds first. */
export class TopicDiscovery {
  /** The region of each address at its last response. */
  private readonly regionIdsByUrl = new Map<string, string>();

  /** @param listJournalRegions Lists the regions that have stored orders, whether or not they are running. */
  constructor(
    private readonly ingestorUrls: readonly string[],
    private readonly listJournalRegions: () => Promise<string[]>,
  ) {}

  async discoverTopics(scope: QueryScope): Promise<Discovery> {
    const [{ regions, errorsByRegionId }, journalRegionIds] = await Promise.all([
      this.requestListings(scope),
      this.listJournalRegions(),
    ]);
    const incompleteCauses = [...new Set([...journalRegionIds, ...errorsByRegionId.keys()])]
      .filter((regionId) => isRegionInScope(scope, regionId) && !regions.has(regionId))
      .map((regionId) => {
        const cause = errorsByRegionId.get(regionId) ?? 'none of its ingestors is responding';
        return `Recent orders of region ${regionId} may be missing: ${cause}.`;
      });
    if (this.regionIdsByUrl.size === 0 && incompleteCauses.length === 0) {
      incompleteCauses.push('Recent orders may be missing: no ingestor is responding.');
    }
    return {
      regions: [...regions.values()].filter(({ regionId }) => isRegionInScope(scope, regionId)),
      incompleteCauses,
    };
  }

  /** Does not wait for an ingestor whose region is outside `scope`, or has responded through another ingestor. */
  private async requestListings(
    scope: QueryScope,
  ): Promise<{ regions: Map<string, ReachableRegion>; errorsByRegionId: Map<string, string> }> {
    const regions = new Map<string, ReachableRegion>();
    const errorsByRegionId = new Map<string, string>();
    const isAwaited = (url: string): boolean => {
      const regionId = this.regionIdsByUrl.get(url);
      return regionId === undefined || (isRegionInScope(scope, regionId) && !regions.has(regionId));
    };
    const pendingRequests = new Map<string, Promise<void>>();
    const requestListing = async (ingestorUrl: string): Promise<void> => {
      try {
        const listing = await fetchListing(ingestorUrl, scope);
        this.regionIdsByUrl.set(ingestorUrl, listing.regionId);
        regions.getOrInsert(listing.regionId, { ...listing, ingestorUrl });
      } catch (error) {
        const regionId = this.regionIdsByUrl.get(ingestorUrl);
        if (regionId !== undefined) errorsByRegionId.set(regionId, getErrorMessage(error));
      }
      pendingRequests.delete(ingestorUrl);
    };
    for (const url of await resolveServiceUrls(this.ingestorUrls)) pendingRequests.set(url, requestListing(url));
    while (pendingRequests.keys().some(isAwaited)) await Promise.race(pendingRequests.values());
    return { regions, errorsByRegionId };
  }
}

async function fetchListing(ingestorUrl: string, { businessIds }: QueryScope): Promise<TopicListing> {
  const query = { businessIds: businessIds?.join() };
  const body = await requestIngestor(ingestorUrl, UNCOMMITTED_ORDER_ENDPOINTS.listTopics, query);
  return JSON.parse(body.toString()) as TopicListing;
}
