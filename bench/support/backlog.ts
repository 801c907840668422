import assert from 'node:assert/strict';
import { crc32 } from 'node:zlib';
import { HdfsClient } from '../../lib/hdfs/client';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import { type AcceptedOrder, acceptOrder } from '../../lib/order/accept';
import { getDestination, EVENT_ID_OFFSET } from '../../lib/order/stored-line';
import { forEachConcurrently } from '../../lib/support/async';
import { forEachLine, alignChunksToLines } from '../../lib/support/lines';
import { toOrderRecord } from '../../lib/topics/business-orders';
import type { PlatformAddresses } from '../../test/support/platform';
import { sumOrders } from '../../test/support/totals';
import { FIRST_DAY, generateWorkloadOrders, type Workload } from './orders';

const ORDERS_PER_SEND = 20_000;

/** Returns the IDs and date in `path`, with or without Spark's `name=` directory prefixes. */
const getDirectoryKey = (path: string) =>
  path
    .match(/(?<=[/=])\d+(?=\/)/g)
    ?.slice(-6)
    .join('/');

type Digests = Map<string, { lines: number; sum: number }>;

function addToDigest(digests: Digests, key: string, line: Buffer) {
  const entry = digests.getOrInsertComputed(key, () => ({ lines: 0, sum: 0 }));
  entry.lines++;
  entry.sum += crc32(line);
}

/** A fixed set of orders that is written to Kafka repeatedly in the producer's format, each time with the next date. */
export class Backlog {
  readonly orders: AcceptedOrder[] = [];
  /** The totals of one day. */
  readonly sums = sumOrders([]);
  days = 0;
  private expected: Digests = new Map();

  constructor(
    private readonly addresses: PlatformAddresses,
    workload: Workload,
    readonly count: number,
    businessCount: number,
  ) {
    const requestContext = { receivedAt: `${FIRST_DAY}T12:00:00.000Z` };
    for (const order of generateWorkloadOrders(workload, count, businessCount)) {
      this.orders.push(acceptOrder(JSON.stringify(order), requestContext));
      sumOrders([order as never], this.sums);
    }
  }

  get total() {
    return this.days * this.count;
  }

  async addDay() {
    const day = String(++this.days).padStart(2, '0');
    const dayOffset = this.orders[0].line.indexOf('"orderTime":"') + '"orderTime":"yyyy-MM-'.length;
    const keys = new Map<string, string>();
    this.expected = new Map();
    for (const { line, businessId, stateId } of this.orders) {
      line.write(day, EVENT_ID_OFFSET + 9, 'latin1');
      line.write(day, dayOffset, 'latin1');
      addToDigest(
        this.expected,
        keys.getOrInsertComputed(businessId + stateId, () => getDirectoryKey(getDestination(line).path)),
        line,
      );
    }
    const cluster = new KafkaCluster(this.addresses.brokers, 'bench');
    const producer = new KafkaProducer(cluster, 300_000);
    await cluster.refreshMetadata();
    for (let index = 0; index < this.count; index += ORDERS_PER_SEND) {
      await producer.send(this.orders.slice(index, index + ORDERS_PER_SEND).map(toOrderRecord));
    }
    cluster.close();
  }

  /** Asserts that each order of the latest day is in its directory under `root`, exactly once and byte for byte. */
  async verify(root: string) {
    const hdfs = new HdfsClient(this.addresses.nameNodes, 'hadoop');
    const files = [];
    for await (const file of hdfs.listFilesRecursively(root)) {
      if (this.expected.has(getDirectoryKey(file.path))) files.push(file);
    }
    const actual: Digests = new Map();
    await forEachConcurrently(files, 4, async ({ path, length }) => {
      const key = getDirectoryKey(path);
      for await (const chunk of alignChunksToLines(hdfs.read(path, 0, length))) {
        forEachLine(chunk, (start, end) => addToDigest(actual, key, chunk.subarray(start, end)));
      }
    });
    assert.deepEqual(actual, this.expected, `${root} does not contain exactly the orders of day ${this.days}`);
  }
}
