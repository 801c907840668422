import {
  decodeOrderBatch,
  type OrderBatch,
  type ReadPosition,
  UNCOMMITTED_ORDER_ENDPOINTS,
} from '../../../lib/api/uncommitted-orders';
import type { Snapshot } from '../../../lib/delta/snapshot';
import { getKafkaOffset } from '../../../lib/lake/kafka-offsets';
import { formatCount } from '../../../lib/support/format';
import { requestIngestor } from './ingestor-request';
import { KafkaTail } from './kafka-tail';
import { ReferenceCount } from './reference-count';
import type { SegmentStore } from './segment-store';
import type { ReachableRegion } from './topic-discovery';

const MAX_LISTED_BUSINESSES = 3;

/** The orders that queries have read from one region's Kafka, and that one version of the table lacks. */
export class RegionOrders {
  readonly references = new ReferenceCount(() => this.store.clear());
  private readonly tail: KafkaTail;

  constructor(
    table: Snapshot,
    private readonly regionId: string,
    readonly store: SegmentStore,
  ) {
    this.tail = new KafkaTail({
      getStartOffset: (partition) => getKafkaOffset(table, { regionId, ...partition }),
      storeLines: (lines) => store.addLines(lines),
    });
  }

  /**
   * Adds the orders of `topics` that were acknowledged before the call to `store`.
   * @returns The reasons why some orders could not be added.
   */
  async catchUp({ topics, ingestorUrl }: ReachableRegion): Promise<string[]> {
    const causesByTopic = await this.tail.catchUp(topics, (positions) => requestOrderBatch(ingestorUrl, positions));
    return formatCauses(this.regionId, causesByTopic);
  }
}

const requestOrderBatch = async (ingestorUrl: string, positions: readonly ReadPosition[]): Promise<OrderBatch> =>
  decodeOrderBatch(
    await requestIngestor(ingestorUrl, UNCOMMITTED_ORDER_ENDPOINTS.readOrders, {}, JSON.stringify(positions)),
  );

/** Returns one sentence for each distinct cause. */
function formatCauses(regionId: string, causesByTopic: ReadonlyMap<string, string>): string[] {
  return [...Map.groupBy(causesByTopic, ([, cause]) => cause)].map(([cause, entries]) => {
    const listedIds = entries.slice(0, MAX_LISTED_BUSINESSES).map(([topic]) => topic);
    const unlistedCount = entries.length - listedIds.length;
    const businesses = listedIds.join(', ') + (unlistedCount > 0 ? ` and ${formatCount(unlistedCount)} more` : '');
    return `Recent orders of business ${businesses} in region ${regionId} may be missing: ${cause}.`;
  });
}
