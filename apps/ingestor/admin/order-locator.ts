import type { KafkaLocation, OrderRef } from '../../../lib/api/orders';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { listOffsets } from '../../../lib/kafka/admin/offsets';
import { readLog } from '../../../lib/kafka/log-reader';
import { formatTopicPartition } from '../../../lib/kafka/partitions';
import { readLineIds } from '../../../lib/order/stored-line';
import { OrderReader } from '../../../lib/topics/business-orders';

const MAX_SCANNED_RECORDS = 100_000;
const MAX_CLOCK_SKEW_MS = 1000;

/**
 * Finds an order's record. Kafka has no index by eventId, so each partition is scanned from the order's `receivedAt`,
 * shortly after which it was written.
 */
export async function locateOrder(
  cluster: KafkaCluster,
  { eventId, regionId, businessId, receivedAt }: OrderRef,
): Promise<KafkaLocation | undefined> {
  const refs = cluster.listPartitions(businessId);
  const receivedAtMs = Date.parse(receivedAt);
  const startTime = Number.isNaN(receivedAtMs) ? 0 : Math.max(receivedAtMs - MAX_CLOCK_SKEW_MS, 0);
  const startOffsets = await listOffsets(cluster, refs, startTime);
  let location: KafkaLocation | undefined;
  const searches = refs.map(async ({ topic, partition }) => {
    const startOffset = startOffsets.get(formatTopicPartition({ topic, partition })) ?? -1;
    if (startOffset < 0) return;
    const reader = new OrderReader({ regionId, topic, partition });
    for await (const records of readLog(cluster, { topic, partition }, startOffset)) {
      for (const record of records) {
        if (location || record.offset > startOffset + MAX_SCANNED_RECORDS) return;
        const { line } = reader.read(record);
        if (line && readLineIds(line).eventId === eventId) {
          location = { topic, partition, offset: record.offset, writtenAt: new Date(record.timestamp).toJSON() };
        }
      }
    }
  });
  await Promise.all(searches);
  return location;
}
