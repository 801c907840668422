import type { KafkaCluster } from '../kafka/cluster';
import { LogFollower } from '../kafka/log-follower';
import { KafkaProducer } from '../kafka/producer/producer';
import { readStatusRegionEvent, STATUS_REGIONS, toStatusRegionRecord } from '../topics/status-regions';

/**
 * The regions that have an order-status service, whether or not it is running. DNS cannot provide them, because a
 * stopped container has no address. A registration never expires, because no timeout distinguishes a long outage from
 * a decommissioned region.
 */
export class StatusRegionRegistry {
  private readonly regionIds = new Set<string>();
  private readonly follower: LogFollower;
  private readonly producer: KafkaProducer;

  constructor(dispatchCluster: KafkaCluster) {
    this.producer = new KafkaProducer(dispatchCluster);
    this.follower = new LogFollower(dispatchCluster, STATUS_REGIONS.name, {
      visit: (records) => {
        for (const event of records.map(readStatusRegionEvent)) {
          if (event?.isRegistered) this.regionIds.add(event.regionId);
          else if (event) this.regionIds.delete(event.regionId);
        }
      },
      reset: () => this.regionIds.clear(),
    });
  }

  /** The result reflects every change that Kafka acknowledged before the call. */
  async listRegions(): Promise<ReadonlySet<string>> {
    await this.follower.catchUp();
    return new Set(this.regionIds);
  }

  /** Returns whether the registry changed. No record is written if the region is already in that state. */
  async setRegistered(regionId: string, isRegistered: boolean): Promise<boolean> {
    if ((await this.listRegions()).has(regionId) === isRegistered) return false;
    await this.producer.send([toStatusRegionRecord({ regionId, isRegistered })]);
    return true;
  }
}
