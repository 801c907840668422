import assert from 'node:assert/strict';
import type { Order } from '../../lib/order/schema';
import { requestJson } from './http';
import { runOlh } from './olh';
import { getExpectedDayFilePath, parseLines, toNdjson } from './orders';
import { PlainKafka } from './plain-kafka';
import { formatTotals, sumOrders, toScaledInteger } from './totals';
import { waitUntil } from './wait-until';
import { WebHdfs } from './web-hdfs';

export interface PlatformAddresses {
  producer: string;
  console: string;
  ingestors: string[];
  nameNodes: string[];
  brokers: string[];
  gateway?: string;
  inventory?: string;
  orderStatus?: string;
  keyFile?: string;
}

/** A client for the public interfaces of a running pipeline. */
export class Platform {
  readonly hdfs: WebHdfs;
  readonly kafka: PlainKafka;

  constructor(readonly addresses: PlatformAddresses) {
    this.hdfs = new WebHdfs(addresses.nameNodes);
    this.kafka = new PlainKafka(addresses.brokers);
  }

  post(path: string, body: object | string | Buffer, headers?: Record<string, string>) {
    return requestJson('POST', this.addresses.producer + path, body, headers);
  }

  postOrder(body: object | string | Buffer, headers?: Record<string, string>) {
    return this.post('/api/v1/order', body, headers);
  }

  postBatch(body: object | string | Buffer, headers?: Record<string, string>) {
    return this.post('/api/v1/orders', body, headers);
  }

  /** Posts `orders` until the response is 202, as a POS client does, and resolves with the eventIds. */
  postWithRetry(orders: readonly Order[]): Promise<string[]> {
    return waitUntil(async () => {
      const { status, body } = await (orders.length === 1
        ? this.postOrder(orders[0])
        : this.postBatch(toNdjson(orders)));
      assert.equal(status, 202, body.detail);
      return body.eventIds ?? [body.eventId];
    }, 180_000);
  }

  /** Waits until the day file of `order` has `lineCount` lines, and resolves with the parsed lines. */
  waitForDayFile(order: Order, lineCount: number) {
    return waitUntil(async () => {
      const lines = parseLines(await this.hdfs.readFile(getExpectedDayFilePath(order)));
      assert.equal(lines.length, lineCount);
      return lines;
    });
  }

  /**
   * Reads the day file of `order` after all earlier posts to it are processed. It posts a marker order, which is
   * written last, and omits markers from the result.
   */
  async flushAndReadDayFile(order: Order) {
    const [markerEventId] = await this.postWithRetry([
      { ...order, orderId: `marker-${Math.random()}`, eventId: null, marker: true },
    ]);
    return waitUntil(async () => {
      const lines = parseLines(await this.hdfs.readFile(getExpectedDayFilePath(order)));
      assert.ok(lines.some((line) => line.eventId === markerEventId));
      return lines.filter((line) => !line.marker);
    });
  }

  /**
   * Waits until the ingestor has committed `recordCount` records of the business, so that their appends are complete.
   */
  waitUntilCommitted(businessId: string, recordCount: number) {
    return waitUntil(async () => assert.equal(await this.countCommittedRecords([businessId]), recordCount));
  }

  /** Sums the ingestor's committed offsets for `topics`, or for all topics by default. */
  async countCommittedRecords(topics?: string[]) {
    const offsets = await this.kafka.withAdmin((admin) =>
      admin.fetchOffsets({ groupId: 'orderLakeHouseIngestorGroup', topics }),
    );
    return offsets
      .flatMap(({ partitions }) => partitions)
      .reduce((sum, { offset }) => sum + Math.max(Number(offset), 0), 0);
  }

  /** Runs `sql` through the console, and resolves with the response body. */
  async runQuery(sql: string, { committedOnly = false } = {}) {
    const url = `${this.addresses.console}/api/v1/query${committedOnly ? '?committedOnly=true' : ''}`;
    const response = await fetch(url, { method: 'POST', body: sql });
    const body = JSON.parse(await response.text());
    assert.equal(response.status, 200, body.detail);
    return body;
  }

  /** Runs `sql` on the table alone, without the uncommitted orders, and resolves with each row as an array. */
  async queryRows(sql: string) {
    return (await this.runQuery(sql, { committedOnly: true })).rows;
  }

  /** Computes the totals of `sumOrders` from the table, and counts the rows with a duplicate eventId. */
  async queryTableTotals(businessIds?: readonly string[]) {
    const whereClause = businessIds ? `WHERE businessId IN ('${businessIds.join("', '")}')` : '';
    const [[orders, distinctCount, items, total]] = await this.queryRows(
      `SELECT count(*), count(DISTINCT eventId), coalesce(sum(len(products)), 0), coalesce(sum(total), 0) FROM orders ${whereClause}`,
    );
    return { orders, items, total: toScaledInteger(total, 7), duplicateCount: orders - distinctCount };
  }

  async waitUntilTableContains(orders: readonly Order[], timeoutMs?: number) {
    const businessIds = [...new Set(orders.map(({ businessId }) => businessId))];
    const expected = formatTotals(sumOrders(orders));
    await waitUntil(
      async () => assert.equal(formatTotals(await this.queryTableTotals(businessIds)), expected),
      timeoutMs,
      500,
    );
  }

  /** Resolves with the sum of all samples of the metric `name`. */
  async readMetric(serviceUrl: string, name: string) {
    const text = await (await fetch(`${serviceUrl}/metrics`)).text();
    const samples = [...text.matchAll(new RegExp(`^${name}(?:{.*})? (\\S+)$`, 'gm'))];
    assert.ok(samples.length > 0, `${serviceUrl} exports no metric ${name}`);
    return samples.reduce((sum, [, value]) => sum + Number(value), 0);
  }

  async getStatus() {
    return JSON.parse(await (await fetch(`${this.addresses.console}/api/v1/status`)).text());
  } /** Waits until `olh status` exits with status 1 and its output matches `pattern`. */
  waitUntilStatusShows(pattern: RegExp) {
    return waitUntil(
      async () => {
        const { status, stdout } = await this.runOlh('status');
        assert.match(stdout, pattern);
        assert.equal(status, 1, stdout);
      },
      60_000,
      500,
    );
  }

  runOlh(...args: string[]) {
    return runOlh(args, { OLH_URL: this.addresses.console, OLH_KEY_FILE: this.addresses.keyFile });
  }
}

export const getSharedPlatform = () => new Platform(JSON.parse(process.env.OLH_TEST_ADDRESSES!));
