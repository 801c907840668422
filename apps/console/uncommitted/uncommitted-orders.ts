import type { Snapshot } from '../../../lib/delta/snapshot';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import type { DataFileCache } from '../../../lib/lake/data-file-cache';
import type { QueryScope } from '../query/query-scope';
import { DataFileIndex } from './data-file-index';
import { waitForRelays } from './dispatch-relay';
import { RegionOrders } from './region-orders';
import { SegmentStore } from './segment-store';
import type { SegmentWriter } from './segment-writer';
import type { TopicDiscovery } from './topic-discovery';

export interface UncommittedOrdersOptions {
  readonly dispatch: KafkaCluster;
  readonly discovery: TopicDiscovery;
  readonly fileCache: DataFileCache;
  readonly segmentWriter: SegmentWriter;
}

export interface UncommittedRows {
  /** The local paths of the segments. None is empty, and they can also have orders outside the requested scope. */
  readonly segments: readonly string[];
  readonly incompleteCauses: readonly string[];
}

/** Provides the acknowledged orders that a version of the table lacks. */
export class UncommittedOrders {
  private cachedTable: Snapshot | undefined;
  /** A commit changes which orders are uncommitted, so the entries are valid only for `cachedTable`. */
  private readonly ordersByRegionId = new Map<string, RegionOrders>();

  constructor(private readonly options: UncommittedOrdersOptions) {}

  /**
   * Returns every order in `scope` that was acknowledged before the call and is not in `table`, once.
   * @param table A snapshot that is never modified.
   * @param resources The segments exist until it is disposed.
   */
  async readRows(table: Snapshot, scope: QueryScope, resources: DisposableStack): Promise<UncommittedRows> {
    // A relay can create a topic, so this precedes the discovery.
    const incompleteCauses = await waitForRelays(this.options.dispatch, scope);
    const discovery = await this.options.discovery.discoverTopics(scope);
    incompleteCauses.push(...discovery.incompleteCauses);
    const segmentPaths = await Promise.all(
      discovery.regions.map(async (region) => {
        const orders = this.getRegionOrders(table, region.regionId);
        resources.use(orders.references.retain());
        const causes = await orders.catchUp(region);
        incompleteCauses.push(...region.storageMismatches, ...causes);
        const { segments } = orders.store;
        for (const { references } of segments) resources.use(references.retain());
        return segments.map(({ path }) => path);
      }),
    );
    return { segments: segmentPaths.flat(), incompleteCauses };
  }

  private getRegionOrders(table: Snapshot, regionId: string): RegionOrders {
    if (table !== this.cachedTable) {
      for (const { references } of this.ordersByRegionId.values()) references.release();
      this.ordersByRegionId.clear();
      this.cachedTable = table;
    }
    return this.ordersByRegionId.getOrInsertComputed(regionId, () => {
      const { fileCache, segmentWriter } = this.options;
      const files = table.files.values().filter(({ partitionValues }) => partitionValues.regionId === regionId);
      return new RegionOrders(table, regionId, new SegmentStore(new DataFileIndex(files), fileCache, segmentWriter));
    });
  }
}
