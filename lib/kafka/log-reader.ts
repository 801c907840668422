import { MIB } from '../support/units';
import { type DecodedRecords, decodeFetchedPartition } from './protocol/batch-decoder';
import type { KafkaCluster } from './cluster';
import { throwIfFailed } from './errors';
import { EARLIEST, LATEST, fetchOffset } from './admin/offsets';
import { formatTopicPartition, type PartitionRef } from './partitions';
import { createFetchRequest, UNKNOWN_EPOCH } from './protocol/fetch';
import type { KafkaRecord } from './record';

const TIMEOUT_MS = 10_000;
const FETCH_LIMITS = { maxWaitMs: 100, maxBytes: MIB };

/** Reads a partition from `fromOffset` to its current end, without a consumer group. */
export async function* readLog(
  cluster: KafkaCluster,
  ref: PartitionRef,
  fromOffset = 0,
): AsyncGenerator<KafkaRecord[]> {
  const startOffset = await fetchOffset(cluster, ref, EARLIEST);
  const endOffset = await fetchOffset(cluster, ref, LATEST);
  yield* readRange(cluster, ref, Math.max(fromOffset, startOffset), endOffset);
}

/** Reads a partition from `fromOffset` up to, but excluding, `toOffset`. */
export async function* readRange(
  cluster: KafkaCluster,
  ref: PartitionRef,
  fromOffset: number,
  toOffset: number,
): AsyncGenerator<KafkaRecord[]> {
  for await (const { records } of fetchRange(cluster, ref, fromOffset, toOffset)) yield records;
}

/** Like `readRange`, but also yields each fetch's next offset, leader epoch and compacted count. */
export async function* fetchRange(
  cluster: KafkaCluster,
  ref: PartitionRef,
  fromOffset: number,
  toOffset: number,
): AsyncGenerator<DecodedRecords> {
  let offset = fromOffset;
  while (offset < toOffset) {
    const leader = cluster.getLeader(ref);
    const topicId = cluster.topics.get(ref.topic)?.id;
    if (leader === undefined || topicId === undefined) {
      throw new Error(`${formatTopicPartition(ref)} has no leader in Kafka`);
    }

    const position = {
      topicId,
      partition: ref.partition,
      offset,
      leaderEpoch: UNKNOWN_EPOCH,
      maxBytes: FETCH_LIMITS.maxBytes,
    };
    const request = createFetchRequest([position], FETCH_LIMITS);
    const response = await cluster.getConnection(leader, 'read').send(request, TIMEOUT_MS);
    throwIfFailed(response);
    const [fetched] = response.partitions;
    const decoded = fetched && decodeFetchedPartition(fetched, offset);
    if (!decoded || decoded.nextOffset === offset) {
      throw new Error(`Kafka returned no record batch at offset ${offset} of ${formatTopicPartition(ref)}`);
    }
    offset = decoded.nextOffset;
    yield { ...decoded, records: decoded.records.filter((record) => record.offset < toOffset) };
  }
}

/** Reads every partition of a topic, without a consumer group. A topic that doesn't exist has no records. */
export class TopicReader {
  private readonly nextOffsets = new Map<number, number>();

  constructor(
    private readonly cluster: KafkaCluster,
    private readonly topic: string,
  ) {}

  /** Yields the records after those that earlier calls yielded, up to each partition's current end. */
  async *readNewRecords(): AsyncGenerator<{ partition: number; records: KafkaRecord[] }> {
    for (const ref of this.cluster.listPartitions(this.topic)) {
      const { partition } = ref;
      for await (const records of readLog(this.cluster, ref, this.nextOffsets.get(partition))) {
        const lastRecord = records.at(-1);
        if (!lastRecord) continue;
        yield { partition, records };
        this.nextOffsets.set(partition, lastRecord.offset + 1);
      }
    }
  }
}
