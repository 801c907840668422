import type { Registry } from 'prom-client';
import type { PartitionBatch, Handler } from '../../../lib/consumer/handler';
import type { HdfsClient } from '../../../lib/hdfs/client';
import type { JournalWriter } from '../../../lib/journal/journal-writer';
import { registerCounter, registerGauge } from '../../../lib/service/metrics';
import { OrderReader } from '../../../lib/topics/business-orders';
import { DayFileWriter, type DayFileContext } from './day-file-writer';
import { AppendQueue } from './append-queue';
import { selectFilesToEvict } from './cache-eviction';
import { LineBuffer } from './line-buffer';
import { type WriteLimits, WriteScheduler } from './write-scheduler';

export interface HdfsSinkOptions extends WriteLimits {
  readonly regionId: string;
  readonly hdfs: HdfsClient;
  readonly journal: JournalWriter;
  readonly idCacheBytes: number;
  readonly metrics: Registry;
}

/** Groups each batch's orders by day file, and queues them for appending. */
export class HdfsSink implements Handler {
  readonly borrowsRecords = true;
  writtenOrderCount = 0;
  private readonly queues = new Map<string, AppendQueue>();
  private readonly fileContext: DayFileContext;
  private readonly recordAppend: (writtenCount: number, duplicateCount: number) => void;

  constructor(private readonly options: HdfsSinkOptions) {
    const { hdfs, journal, metrics } = options;
    const scheduler = new WriteScheduler(options);
    this.fileContext = { hdfs, journal, scheduler };
    registerGauge(metrics, 'olh_open_day_files', 'Day files that are kept open', () => scheduler.openFileCount);

    const writtenCounter = registerCounter(metrics, 'olh_orders_landed_total', 'Orders written to day files');
    const duplicateCounter = registerCounter(
      metrics,
      'olh_orders_repeated_total',
      'Duplicate records that were not written to day files',
    );
    const appendCounter = registerCounter(metrics, 'olh_appends_total', 'Writes to day files');
    this.recordAppend = (writtenCount, duplicateCount) => {
      this.writtenOrderCount += writtenCount;
      writtenCounter.inc(writtenCount);
      duplicateCounter.inc(duplicateCount);
      if (writtenCount > 0) appendCounter.inc();
    };
  }

  async handle(batch: PartitionBatch): Promise<void> {
    const reader = new OrderReader({
      regionId: this.options.regionId,
      topic: batch.topic,
      partition: batch.partition,
    });
    const lineBuffersByPath = new Map<string, LineBuffer>();
    for (const record of batch.records) {
      const order = reader.read(record);
      if (order.line) lineBuffersByPath.getOrInsertComputed(order.path, () => new LineBuffer()).add(order.line);
      else batch.sendToDeadLetters(record, order.reason);
    }
    const { retryLater, isCancelled, confirmAssignment } = batch;
    const pendingWrites: Promise<void>[] = [];
    for (const [path, lineBuffer] of lineBuffersByPath) {
      pendingWrites.push(
        this.getOrCreateQueue(path).add(lineBuffer.finish(), { retryLater, isCancelled, confirmAssignment }),
      );
    }
    // An `await` here would keep the records in memory until the writes finish.
    return Promise.all(pendingWrites).then(() => undefined);
  }

  async checkpoint(): Promise<void> {
    const evictedPaths = selectFilesToEvict([...this.queues.values()], this.options.idCacheBytes, Date.now());
    for (const path of evictedPaths) this.queues.delete(path);
    await this.options.journal.flush();
  }

  /** Closes the open files, so that the next ingestor need not recover their leases. */
  async close(): Promise<void> {
    await Promise.all(this.queues.values().map((queue) => queue.close()));
  }

  private getOrCreateQueue(path: string): AppendQueue {
    return this.queues.getOrInsertComputed(
      path,
      () => new AppendQueue(new DayFileWriter(path, this.fileContext), this.fileContext.scheduler, this.recordAppend),
    );
  }
}
