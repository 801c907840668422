import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { throwIfFailed } from '../../../lib/kafka/errors';
import { createSetConfigsRequest, ResourceType } from '../../../lib/kafka/protocol/configs';
import { DAY_MS, HOUR_MS } from '../../../lib/support/units';
import { ACTIVITY_GROUP, ACTIVITY_LOG } from '../../../lib/topics/activity-log';
import { INGESTOR_GROUP, isBusinessTopic } from '../../../lib/topics/business-orders';
import { getDispatchQueue, getRelayGroupId } from '../../../lib/topics/dispatch-queues';
import { INVENTORY_GROUP, ORDER_STATUS_GROUP, STOCK_RESULTS } from '../../../lib/topics/stock-results';
import type { IngestorSettings } from '../settings';
import { trimTopics } from './trim-topics';

const REQUEST_TIMEOUT_MS = 5000;
const ALL_BROKERS = '';
const MAX_SEGMENT_MS = 7 * DAY_MS;
/** Limits a broker to about 17,000 new segments per day, each with an open file, while trimming is blocked. */
const MIN_SEGMENT_MS_PER_PARTITION = 5000;

/** Deletes the region's records that are older than `OLH_KEEP_HOURS` and that every deployed consumer has committed. */
export async function trimRegion(
  settings: IngestorSettings,
  cluster: KafkaCluster,
  dispatch: KafkaCluster | undefined,
): Promise<void> {
  const { OLH_REGION_ID: regionId } = settings;
  const retentionMs = settings.OLH_KEEP_HOURS * HOUR_MS;
  const cutoffTime = Math.floor(Date.now() - retentionMs);
  const trimTopic = (topicCluster: KafkaCluster, name: string, ...groupIds: string[]): Promise<void> =>
    trimTopics(topicCluster, { topicFilter: (topic) => topic === name, groupIds, cutoffTime });

  const groupIds = [
    INGESTOR_GROUP,
    ...(settings.OLH_HAS_INVENTORY ? [INVENTORY_GROUP, ORDER_STATUS_GROUP] : []),
    ...(settings.OLH_HAS_ACTIVITY ? [ACTIVITY_GROUP] : []),
    ...settings.OLH_CONSUMER_GROUPS,
  ];
  // The tasks run concurrently and are all awaited, so that one failure doesn't skip the other topics.
  const tasks = [
    trimTopics(cluster, { topicFilter: isBusinessTopic, groupIds, cutoffTime }),
    trimTopic(cluster, STOCK_RESULTS.name, ORDER_STATUS_GROUP),
    trimTopic(cluster, ACTIVITY_LOG.name),
    setSegmentAge(cluster, retentionMs),
  ];
  if (dispatch) {
    tasks.push(
      trimTopic(dispatch, getDispatchQueue(regionId).name, getRelayGroupId(regionId)),
      setSegmentAge(dispatch, retentionMs),
    );
  }
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}

/**
 * Sets `log.roll.ms`. Kafka frees disk space only by deleting closed segments, and by default closes a segment after a
 * week, regardless of the retention period.
 */
async function setSegmentAge(cluster: KafkaCluster, retentionMs: number): Promise<void> {
  await cluster.refreshMetadata();
  const minSegmentMs =
    Math.max(cluster.listMatchingPartitions(isBusinessTopic).length, 1) * MIN_SEGMENT_MS_PER_PARTITION;
  const segmentMs = Math.min(Math.max(Math.ceil(retentionMs / 2), minSegmentMs), MAX_SEGMENT_MS);
  const request = createSetConfigsRequest(ResourceType.BROKER, ALL_BROKERS, { 'log.roll.ms': String(segmentMs) });
  (await cluster.sendToAnyBroker('admin', request, REQUEST_TIMEOUT_MS)).forEach(throwIfFailed);
}
