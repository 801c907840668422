import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import type { AuditLine, AuditProgress } from '../../../lib/api/audit';
import { runAudit, AuditReport } from '../../../lib/audit/audit-report';
import { createEmptyProgress } from '../../../lib/audit/audit-response';
import type { DeadLetterIndex } from '../../../lib/dead-letters/dead-letter-index';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { listCommittedOffsets, getCommittedOffset } from '../../../lib/kafka/group/coordinator';
import { LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import { formatTopicPartition } from '../../../lib/kafka/partitions';
import { parseDayFileIds } from '../../../lib/order/paths';
import { sleep } from '../../../lib/support/async';
import { INGESTOR_GROUP, isBusinessTopic } from '../../../lib/topics/business-orders';
import { getDispatchQueue, getRelayGroupId } from '../../../lib/topics/dispatch-queues';
import { MAX_CONCURRENT_READS, type TopicAuditOptions, TopicAudit } from './topic-audit';

const MAX_CONCURRENT_TOPICS = 8;
const CATCH_UP_TIMEOUT_MS = 3000;
const CATCH_UP_POLL_INTERVAL_MS = 200;

export interface AuditorOptions {
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly dispatch: KafkaCluster | undefined;
  readonly hdfs: HdfsClient;
  readonly deadLetters: DeadLetterIndex;
}

/** Compares the orders in a region's Kafka and dispatch queue with the day files, while ingestion continues. */
export class Auditor {
  private readonly topicLimiter = pLimit(MAX_CONCURRENT_TOPICS);
  private readonly readLimiter = pLimit(MAX_CONCURRENT_READS);
  private readonly largeWindowLimiter = pLimit(1);

  constructor(private readonly options: AuditorOptions) {}

  /**
   * Returns a generator of one result line per business, and one for the dispatch queue.
   * @param progress It is updated while the generator runs.
   */
  async start(businessId: string | undefined, progress = createEmptyProgress()): Promise<AsyncGenerator<AuditLine>> {
    // The offsets are read first, so every record below them is in the dead letters or day files that are read
    // afterwards.
    const committedOffsets = await listCommittedOffsets(this.options.cluster, INGESTOR_GROUP);
    await this.options.deadLetters.catchUp();
    return this.auditRegion(businessId, committedOffsets, progress);
  }

  private async *auditRegion(
    businessId: string | undefined,
    committedOffsets: TopicAuditOptions['committedOffsets'],
    progress: AuditProgress,
  ): AsyncGenerator<AuditLine> {
    const { regionId, cluster, dispatch } = this.options;
    const topics = this.listBusinessTopics(businessId);
    progress.totalParts = topics.length + (dispatch ? 1 : 0);
    const auditBusiness = (topic: string): Promise<AuditLine[]> =>
      runAudit(`${regionId}/${topic}`, (report) =>
        this.auditTopic({ regionId, cluster, topic, groupId: INGESTOR_GROUP, committedOffsets, progress }, report),
      );
    const results: AsyncIterable<AuditLine[]> = Readable.from(topics).map(auditBusiness, {
      concurrency: MAX_CONCURRENT_TOPICS,
    });
    for await (const lines of results) {
      progress.completedParts++;
      yield* lines;
    }
    if (dispatch) {
      yield* await runAudit(`${regionId}'s queue`, (report) => this.auditQueue(dispatch, businessId, report, progress));
      progress.completedParts++;
    }
  }

  private auditTopic(topicOptions: TopicAuditOptions, report: AuditReport): Promise<void> {
    const { readLimiter, largeWindowLimiter } = this;
    const { hdfs, deadLetters } = this.options;
    const resources = { hdfs, deadLetters, readLimiter, largeWindowLimiter };
    return this.topicLimiter(() => new TopicAudit(topicOptions, resources, report).run());
  }

  private listBusinessTopics(businessId: string | undefined): string[] {
    return [...this.options.cluster.topics.keys()]
      .filter((name) => isBusinessTopic(name) && name === (businessId ?? name))
      .sort();
  }

  private async auditQueue(
    dispatch: KafkaCluster,
    businessId: string | undefined,
    report: AuditReport,
    progress: AuditProgress,
  ): Promise<void> {
    const { regionId, deadLetters } = this.options;
    const topic = getDispatchQueue(regionId).name;
    const groupId = getRelayGroupId(regionId);
    await dispatch.refreshMetadata();
    const committedOffsets = await listCommittedOffsets(dispatch, groupId);
    await deadLetters.catchUp();
    const laggingBusinessIds = await this.findLaggingBusinesses(businessId);
    const getBusinessId = (path: string): string => parseDayFileIds(path).businessId;

    const queueReport = new AuditReport();
    const isInScope =
      businessId === undefined ? undefined : (path: string): boolean => getBusinessId(path) === businessId;
    const isCaughtUp = (path: string): boolean => !laggingBusinessIds.has(getBusinessId(path));
    await this.auditTopic(
      {
        regionId,
        cluster: dispatch,
        topic,
        groupId,
        committedOffsets,
        progress,
        isInScope,
        isCaughtUp,
        downstreamCluster: this.options.cluster,
      },
      queueReport,
    );

    // The other counts are covered by the audits of the business topics.
    const { counts } = queueReport;
    report.counts.queueRecords = counts.records;
    report.counts.queued = counts.onTheirWay;
    report.counts.deadLetters = counts.deadLetters;
    report.counts.missing = counts.missing;
    report.counts.altered = counts.altered;
    report.failures.push(...queueReport.failures);
    report.findings.push(...queueReport.findings.filter(({ breach }) => breach === 'missing' || breach === 'altered'));
  }

  /**
   * Waits up to `CATCH_UP_TIMEOUT_MS` for the ingestors to commit the topics' current end offsets, and returns the ids
   * of the businesses that still lag.
   */
  private async findLaggingBusinesses(businessId: string | undefined): Promise<Set<string>> {
    const { cluster } = this.options;
    const partitions = this.listBusinessTopics(businessId).flatMap((topic) => cluster.listPartitions(topic));
    const endOffsets = await listOffsets(cluster, partitions, LATEST);
    const listLaggingTopics = async (): Promise<string[]> => {
      const committedOffsets = await listCommittedOffsets(cluster, INGESTOR_GROUP);
      return partitions
        .filter((ref) => {
          const key = formatTopicPartition(ref);
          return getCommittedOffset(ref.topicId, committedOffsets.get(key)) < (endOffsets.get(key) ?? 0);
        })
        .map(({ topic }) => topic);
    };

    const deadline = Date.now() + CATCH_UP_TIMEOUT_MS;
    let laggingTopics = await listLaggingTopics();
    while (laggingTopics.length > 0 && Date.now() <= deadline) {
      await sleep(CATCH_UP_POLL_INTERVAL_MS);
      laggingTopics = await listLaggingTopics();
    }
    return new Set(laggingTopics);
  }
}
