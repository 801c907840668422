import type { LimitFunction } from 'p-limit';
import type { AuditProgress } from '../../../lib/api/audit';
import type { AuditReport } from '../../../lib/audit/audit-report';
import type { DeadLetterIndex } from '../../../lib/dead-letters/dead-letter-index';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { type CommittedOffset, getCommittedOffset } from '../../../lib/kafka/group/coordinator';
import { EARLIEST, LATEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import { fetchRange, readLog } from '../../../lib/kafka/log-reader';
import { formatTopicPartition, type PartitionRef } from '../../../lib/kafka/partitions';
import { parseDayFileIds } from '../../../lib/order/paths';
import { forEachConcurrently } from '../../../lib/support/async';
import { forEachLine, alignChunksToLines } from '../../../lib/support/lines';
import { OrderReader } from '../../../lib/topics/business-orders';
import { AuditWindow, type DuePredicate } from './audit-window';

const RECORDS_PER_WINDOW = 2_000_000;
const MAX_SMALL_WINDOW_RECORDS = 20_000;
export const MAX_CONCURRENT_READS = 4;

type AuditedPartition = PartitionRef & { readonly topicId: string };

export interface TopicAuditOptions {
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly topic: string;
  /** The group that consumes the topic. */
  readonly groupId: string;
  /** The group's offsets, which must be read before the dead letters and the day files. */
  readonly committedOffsets: ReadonlyMap<string, CommittedOffset>;
  readonly progress: AuditProgress;
  /** Selects the day files to audit. @default all files */
  readonly isInScope?: (path: string) => boolean;
  /** Whether an order below the committed offset must already be in the day file at `path`. @default always true */
  readonly isCaughtUp?: (path: string) => boolean;
  /** For a dispatch queue, the cluster with the business topics. Orders in those topics are left to their audits. */
  readonly downstreamCluster?: KafkaCluster;
}

/** All audits of a process share these. The limiters bound their total memory. */
export interface AuditResources {
  readonly hdfs: HdfsClient;
  readonly deadLetters: DeadLetterIndex;
  readonly readLimiter: LimitFunction;
  /** Applies to the windows with more than `MAX_SMALL_WINDOW_RECORDS`. */
  readonly largeWindowLimiter: LimitFunction;
}

/** Reconciles the orders of one topic with the day files. */
export class TopicAudit {
  private readonly visitedPaths = new Set<string>();

  constructor(
    private readonly options: TopicAuditOptions,
    private readonly resources: AuditResources,
    private readonly report: AuditReport,
  ) {}

  async run(): Promise<void> {
    const { cluster, topic, committedOffsets } = this.options;
    const partitions = cluster.listPartitions(topic);
    const startOffsets = await listOffsets(cluster, partitions, EARLIEST);
    const endOffsets = await listOffsets(cluster, partitions, LATEST);
    for (const partition of partitions) {
      const key = formatTopicPartition(partition);
      const startOffset = startOffsets.get(key) ?? 0;
      const endOffset = endOffsets.get(key) ?? 0;
      const committedOffset = getCommittedOffset(partition.topicId, committedOffsets.get(key));
      if (startOffset > committedOffset) {
        const location = `${key}: offsets ${committedOffset} to ${startOffset - 1} were deleted before they were read`;
        this.report.addViolation('missing', location, startOffset - committedOffset);
      }
      for (let from = startOffset; from < endOffset; from += RECORDS_PER_WINDOW) {
        const to = Math.min(from + RECORDS_PER_WINDOW, endOffset);
        const auditWindow = (): Promise<void> => this.auditWindow(partition, from, to, committedOffset);
        await (to - from > MAX_SMALL_WINDOW_RECORDS ? this.resources.largeWindowLimiter(auditWindow) : auditWindow());
      }
    }
  }

  private async auditWindow(
    partition: AuditedPartition,
    from: number,
    to: number,
    committedOffset: number,
  ): Promise<void> {
    const { downstreamCluster, isCaughtUp = () => true } = this.options;
    const window = await this.readWindow(partition, from, to, committedOffset);
    await forEachConcurrently(window.paths, MAX_CONCURRENT_READS, (path) =>
      this.resources.readLimiter(() => this.reconcileFile(path, window)),
    );
    const isDue = (offset: number, path: string): boolean => offset < committedOffset && isCaughtUp(path);
    if (downstreamCluster) await this.excludeDownstreamOrders(downstreamCluster, window, isDue);
    window.reportUnconfirmedOrders(isDue);
  }

  private async readWindow(
    partition: AuditedPartition,
    from: number,
    to: number,
    committedOffset: number,
  ): Promise<AuditWindow> {
    const { regionId, cluster, groupId, isInScope } = this.options;
    const { counts } = this.report;
    const topicPartition = formatTopicPartition(partition);
    const window = new AuditWindow(to - from, topicPartition, this.report);
    const reader = new OrderReader({ regionId, ...partition });
    const origin = { ...partition, offset: 0, timestamp: 0 };
    let compactedCount = 0;
    for await (const { records, ...fetched } of fetchRange(cluster, partition, from, to)) {
      compactedCount += fetched.compactedCount;
      for (const record of records) {
        const { offset, timestamp } = record;
        origin.offset = offset;
        origin.timestamp = timestamp;
        const order = reader.read(record);
        if (isInScope && !(order.line && isInScope(order.path))) continue;
        counts.records++;
        if (this.resources.deadLetters.has(groupId, origin)) counts.deadLetters++;
        else if (order.line) window.addExpectedOrder(order, offset);
        else if (offset >= committedOffset) counts.onTheirWay++;
        else this.report.addViolation('missing', `the dead letter for ${topicPartition}, offset ${offset}`);
      }
    }
    if (compactedCount > 0) {
      const cause = 'were removed by log compaction, so their orders may be missing';
      this.report.failures.push(`${compactedCount} records of ${topicPartition} ${cause}`);
    }
    return window;
  }

  /** Reads only the topics of businesses with a violation, so an audit without violations reads none. */
  private async excludeDownstreamOrders(
    cluster: KafkaCluster,
    window: AuditWindow,
    isDue: DuePredicate,
  ): Promise<void> {
    const businessIds = new Set(window.listViolatedPaths(isDue).map((path) => parseDayFileIds(path).businessId));
    for (const ref of cluster.listMatchingPartitions((topic) => businessIds.has(topic))) {
      const reader = new OrderReader({ regionId: this.options.regionId, ...ref });
      for await (const records of readLog(cluster, ref)) {
        for (const record of records) {
          const { line } = reader.read(record);
          if (line) window.excludeOrder(line);
        }
      }
    }
  }

  private async reconcileFile(path: string, window: AuditWindow): Promise<void> {
    // Several windows can read the same file, and its torn lines must be reported only once.
    const isFirstRead = !this.visitedPaths.has(path);
    this.visitedPaths.add(path);
    const { hdfs } = this.resources;
    // If the file is open, its length lags, but covers every record below the committed offset.
    const { length = 0 } = (await hdfs.getFileStatus(path)) ?? {};
    let lineNumber = 0;
    for await (const chunk of alignChunksToLines(hdfs.read(path, 0, length))) {
      forEachLine(chunk, (start, end) => {
        lineNumber++;
        const isOrder = window.reconcileLine(path, chunk.subarray(start, end));
        if (!isOrder && isFirstRead) this.report.addViolation('torn', `${path}: line ${lineNumber}`);
      });
    }
    this.options.progress.dayFileReads++;
  }
}
