import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { type ApiRoute, callApi, type QueryParameters } from '../../../lib/http/client';
import { Problem } from '../../../lib/http/problem';
import { getJournalDirectory } from '../../../lib/journal/journal';
import { listJournalRegions } from '../../../lib/journal/journal-reader';
import { getErrorMessage } from '../../../lib/support/errors';
import { discoverIngestors } from './ingestor-discovery';

export interface RegionClient {
  readonly regionId: string;
  /** Forwards a request to one of the region's ingestors. */
  sendRequest(route: ApiRoute, query: QueryParameters, body?: Buffer): Promise<IncomingMessage>;
}

export const formatUnreachableRegion = (regionId: string): string =>
  `No ingestor of region ${regionId} is responding. ` +
  `If the region is decommissioned and the table contains its last orders, delete ${getJournalDirectory(regionId)} in HDFS.`;

/**
 * Returns a client for every known region, or only for `requestedRegionId`. A region that has a journal but no
 * responding ingestor is included, and its requests fail with status 503.
 */
export async function discoverRegions(
  ingestorUrls: readonly string[],
  hdfs: HdfsClient,
  requestedRegionId?: string,
): Promise<RegionClient[]> {
  const [ingestors, journalRegionIds] = await Promise.all([
    discoverIngestors(ingestorUrls),
    listJournalRegions(hdfs).catch(() => []),
  ]);
  const urlsByRegionId = new Map(ingestors.map(({ url, status }) => [status.regionId, url]));
  const regionIds = [...new Set([...journalRegionIds, ...urlsByRegionId.keys()])].filter(
    (regionId) => requestedRegionId === undefined || regionId === requestedRegionId,
  );
  if (regionIds.length === 0) {
    throw new Problem(404, `No ingestor${requestedRegionId ? ` of region ${requestedRegionId}` : ''} was found.`);
  }
  return regionIds.sort().map((regionId) => createRegionClient(regionId, urlsByRegionId.get(regionId)));
}

function createRegionClient(regionId: string, ingestorUrl: string | undefined): RegionClient {
  return {
    regionId,
    async sendRequest(route, query, body) {
      if (ingestorUrl === undefined) throw new Problem(503, formatUnreachableRegion(regionId));
      return callApi(ingestorUrl, route, query, body).catch((error: unknown) => {
        if (error instanceof Problem) throw error;
        throw new Problem(503, `The request to the ingestor of region ${regionId} failed: ${getErrorMessage(error)}.`);
      });
    },
  };
}

/** `discoverRegions`, bound to the console's ingestor URLs and HDFS client. */
export type FindRegions = (requestedRegionId?: string) => Promise<RegionClient[]>;

/** Sends a request to one region, and parses the response as JSON. */
export async function requestRegionJson<ResponseBody>(
  findRegions: FindRegions,
  regionId: string,
  ...request: Parameters<RegionClient['sendRequest']>
): Promise<ResponseBody> {
  const [region] = (await findRegions(regionId)) as [RegionClient];
  return (await json(await region.sendRequest(...request))) as ResponseBody;
}
