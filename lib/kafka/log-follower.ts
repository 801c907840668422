import { coalesceCalls } from '../support/async';
import type { KafkaCluster } from './cluster';
import { TopicReader } from './log-reader';
import type { KafkaRecord } from './record';

export interface LogVisitor {
  /** Receives consecutive records of one partition. If it throws, they are redelivered. */
  visit(records: readonly KafkaRecord[], partition: number): void;
  /** Called when the topic has been created, deleted or recreated. */
  reset(): void;
}

/** Reads a topic incrementally, for callers that maintain state derived from it. */
export class LogFollower {
  /** Empty while the topic doesn't exist. */
  topicId = '';
  private reader: TopicReader;

  /** Resolves when every record that was written before the call has been visited. */
  readonly catchUp = coalesceCalls(async (): Promise<void> => {
    await this.cluster.refreshMetadata();
    const topicId = this.cluster.topics.get(this.topic)?.id ?? '';
    if (topicId !== this.topicId) {
      this.visitor.reset();
      this.topicId = topicId;
      this.reader = new TopicReader(this.cluster, this.topic);
    }
    for await (const { records, partition } of this.reader.readNewRecords()) this.visitor.visit(records, partition);
  });

  constructor(
    private readonly cluster: KafkaCluster,
    private readonly topic: string,
    private readonly visitor: LogVisitor,
  ) {
    this.reader = new TopicReader(cluster, topic);
  }
}
