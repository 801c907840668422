import type { HdfsClient } from '../../../lib/hdfs/client';
import { getJournalOffsetsPath, type TopicOffsets } from '../../../lib/journal/journal-offsets';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { getCommittedOffset, GroupCoordinator } from '../../../lib/kafka/group/coordinator';
import { formatTopicPartition } from '../../../lib/kafka/partitions';
import { INGESTOR_GROUP, isBusinessTopic } from '../../../lib/topics/business-orders';

export const PUBLISH_INTERVAL_MS = 2000;

/**
 * Copies the ingestor group's committed offsets to HDFS, for the lake. An offset is committed only after the journal
 * has its append. A region's ingestors need no coordination, because an outdated offset is also valid.
 */
export class OffsetPublisher {
  private readonly coordinator: GroupCoordinator;
  private publishedBytes = Buffer.alloc(0);

  constructor(
    private readonly regionId: string,
    private readonly cluster: KafkaCluster,
    private readonly hdfs: HdfsClient,
  ) {
    this.coordinator = new GroupCoordinator(cluster, INGESTOR_GROUP);
  }

  /** Writes the region's file if an offset has changed, or if the file was deleted or truncated. */
  async publishOffsets(): Promise<void> {
    const topics = await this.fetchOffsets();
    if (topics.length === 0) return;
    const path = getJournalOffsetsPath(this.regionId);
    const bytes = Buffer.from(JSON.stringify(topics));
    if (bytes.equals(this.publishedBytes) && (await this.hdfs.getFileStatus(path))?.length === bytes.length) return;
    await this.hdfs.writeAtomically(path, bytes, true);
    this.publishedBytes = bytes;
  }

  /** Uses the cached topic metadata, which the consumer refreshes. */
  private async fetchOffsets(): Promise<TopicOffsets[]> {
    const { regionId, cluster } = this;
    const committedOffsets = await this.coordinator.fetchCommittedOffsets();
    const topics = [...cluster.topics.values()].filter(({ name }) => isBusinessTopic(name));
    return topics.map(({ name: topic, id: topicId }) => ({
      regionId,
      topic,
      topicId,
      offsets: cluster
        .listPartitions(topic)
        .map((ref) => getCommittedOffset(topicId, committedOffsets.get(formatTopicPartition(ref)))),
    }));
  }
}
