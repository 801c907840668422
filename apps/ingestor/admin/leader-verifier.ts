import { LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import type { PartitionRef } from '../../../lib/kafka/partitions';

/**
 * Just after an election, a leader's high watermark can precede records that its predecessor acknowledged. A fetch then
 * omits them without an error, whereas a request for the latest offset fails (KIP-207).
 */
export class LeaderVerifier {
  /** The verified leader epoch of each partition, by topic id. Epoch 0 has no predecessor, so it needs no entry. */
  private readonly verifiedEpochs = new Map<string, number[]>();

  constructor(private readonly cluster: KafkaCluster) {}

  /** Throws unless the leaders of `partitions` serve every acknowledged record. It sends one request for each epoch. */
  async assertLeadersCaughtUp(partitions: readonly (PartitionRef & { readonly topicId: string })[]): Promise<void> {
    const unverifiedPartitions = partitions.flatMap(({ topic, topicId, partition }) => {
      const epoch = this.cluster.topics.get(topic)?.leaderEpochs[partition] ?? 0;
      const verifiedEpoch = this.verifiedEpochs.get(topicId)?.[partition] ?? 0;
      return epoch > verifiedEpoch ? [{ topic, topicId, partition, epoch }] : [];
    });
    await listOffsets(this.cluster, unverifiedPartitions, LATEST);
    for (const { topicId, partition, epoch } of unverifiedPartitions) {
      this.verifiedEpochs.getOrInsert(topicId, [])[partition] = epoch;
    }
  }
}
