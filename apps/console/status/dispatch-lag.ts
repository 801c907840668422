import type { QueueLag } from '../../../lib/api/status';
import { EARLIEST, LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { listCommittedOffsets } from '../../../lib/kafka/group/coordinator';
import { computePartitionLag } from '../../../lib/kafka/group/lag';
import { readRange } from '../../../lib/kafka/log-reader';
import type { PartitionRef } from '../../../lib/kafka/partitions';
import { sumBy } from '../../../lib/support/collections';
import { getQueueRegionId, getRelayGroupId, isDispatchQueue } from '../../../lib/topics/dispatch-queues';

/** Returns the lag of each dispatch queue by region id. A queue still accepts orders after its region is removed. */
export async function readQueueLags(dispatch: KafkaCluster): Promise<Map<string, QueueLag>> {
  await dispatch.refreshMetadata();
  const queues = [...dispatch.topics.keys()].filter(isDispatchQueue);
  return new Map(
    await Promise.all(
      queues.map(async (topic) => [getQueueRegionId(topic), await readQueueLag(dispatch, topic)] as const),
    ),
  );
}

async function readQueueLag(dispatch: KafkaCluster, topic: string): Promise<QueueLag> {
  const partitions = dispatch.listPartitions(topic);
  const [committedOffsets, startOffsets, endOffsets] = await Promise.all([
    listCommittedOffsets(dispatch, getRelayGroupId(getQueueRegionId(topic))),
    listOffsets(dispatch, partitions, EARLIEST),
    listOffsets(dispatch, partitions, LATEST),
  ]);
  const lags = partitions.map((partition) => ({
    partition,
    ...computePartitionLag(partition, { committedOffsets, startOffsets, endOffsets }),
  }));
  const ages = await Promise.all(
    lags.map(({ partition, nextOffset, recordCount }) =>
      readFirstRecordAgeSeconds(dispatch, partition, nextOffset, nextOffset + recordCount),
    ),
  );
  return { orders: sumBy(lags, ({ recordCount }) => recordCount), oldestSeconds: Math.max(0, ...ages) };
}

/** Returns 0 if the offset range contains no record. */
async function readFirstRecordAgeSeconds(
  dispatch: KafkaCluster,
  partition: PartitionRef,
  startOffset: number,
  endOffset: number,
): Promise<number> {
  for await (const [firstRecord] of readRange(dispatch, partition, startOffset, endOffset)) {
    if (firstRecord) return (Date.now() - firstRecord.timestamp) / 1000;
  }
  return 0;
}
