import assert from 'node:assert/strict';
import { join } from 'node:path';
import { queryRows, withDuckDb } from '../../lib/db/duckdb';
import { ALL_ACTION_KINDS } from '../../lib/delta/checkpoint';
import { DeltaLog } from '../../lib/delta/delta-log';
import { HdfsClient } from '../../lib/hdfs/client';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { DataFileCache } from '../../lib/lake/data-file-cache';
import { getKafkaOffset } from '../../lib/lake/kafka-offsets';
import { ORDERS_TABLE } from '../../lib/lake/schema';
import { createScanSql } from '../../lib/lake/views';
import type { Order } from '../../lib/order/schema';
import { sumBy } from '../../lib/support/collections';
import { PlainKafka } from './plain-kafka';
import type { TestPipeline } from './test-pipeline';
import { formatTotals, sumOrders, toScaledInteger } from './totals';
import { waitUntil } from './wait-until';

/** Reads only what the lake has committed, whereas a query also returns the orders that are still in Kafka. */
export class CommittedTable {
  readonly deltaLog: DeltaLog;
  private readonly fileCache: DataFileCache;
  private readonly brokers: string[];

  constructor(testPipeline: TestPipeline) {
    const { OLH_WEBHDFS_URLS: nameNodeUrls, OLH_HDFS_USER: user } = testPipeline.getProcess('lake').spec.env;
    const hdfs = new HdfsClient(nameNodeUrls.split(','), user);
    this.fileCache = new DataFileCache(hdfs, join(testPipeline.dataDirectory, 'committed-table'));
    const { tempDirectory } = this.fileCache;
    this.deltaLog = new DeltaLog({ hdfs, definition: ORDERS_TABLE, tempDirectory, actionKinds: ALL_ACTION_KINDS });
    this.brokers = testPipeline.addresses.brokers;
  }

  async listFiles(...businessIds: string[]) {
    const { files } = await this.deltaLog.refresh();
    return [...files.values()].filter((file) => businessIds.includes(file.partitionValues.businessId));
  }

  /** Waits until the rows of the businesses of `orders` are exactly those orders. */
  async waitUntilContains(orders: readonly Order[], timeoutMs?: number) {
    const businessIds = new Set(orders.map(({ businessId }) => businessId));
    const expected = formatTotals(sumOrders(orders));
    await waitUntil(async () => assert.equal(formatTotals(await this.queryTotals(businessIds)), expected), timeoutMs);
  }

  /** Waits until the table has the end offset of each partition of the business. It then has no further commit due. */
  async waitUntilOffsetsStored(topic: string) {
    const cluster = new KafkaCluster(this.brokers, 'committed-table');
    await cluster.refreshMetadata().finally(() => cluster.close());
    const endOffsets = await new PlainKafka(this.brokers).withAdmin((admin) => admin.fetchTopicOffsets(topic));
    await waitUntil(async () => {
      const table = await this.deltaLog.refresh();
      assert.equal(
        sumBy(cluster.listPartitions(topic), (ref) => getKafkaOffset(table, { ...ref, regionId: '091' })),
        sumBy(endOffsets, ({ high }) => Number(high)),
      );
    });
  }

  private async queryTotals(businessIds: ReadonlySet<string>) {
    const selectedFiles = await this.listFiles(...businessIds);
    const [{ orders, distinctCount, items, total }] = await this.fileCache.withFiles(selectedFiles, (localPaths) =>
      withDuckDb({ memoryMb: 512 }, (db) =>
        queryRows<{ orders: number; distinctCount: number; items: number; total: string }>(
          db,
          `SELECT count(*)::int AS orders, count(DISTINCT eventId)::int AS distinctCount,
             coalesce(sum(len(products)), 0)::int AS items, coalesce(sum(total), 0) AS total
           FROM ${createScanSql(localPaths)}`,
        ),
      ),
    );
    return { orders, items, total: toScaledInteger(total, 7), duplicateCount: orders - distinctCount };
  }
}
