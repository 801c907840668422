import type { ServiceStatus } from '../../lib/api/status';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import type { Order } from '../../lib/order/schema';

const SEND_TIMEOUT_MS = 15_000;

type OrderCorruptor = (order: Order) => Buffer;

/** Truncated JSON, a schema violation and invalid UTF-8, applied in rotation. */
const CORRUPTORS: readonly OrderCorruptor[] = [
  (order) => Buffer.from(JSON.stringify(order).slice(0, 60)),
  (order) => Buffer.from(JSON.stringify({ ...order, products: [] })),
  (order) => Buffer.from(JSON.stringify({ ...order, note: 'café' }), 'latin1'),
];

/** Writes malformed orders directly to a region's Kafka, as a faulty client might. The producer would reject them. */
export class MalformedOrderWriter {
  malformedCount = 0;
  private orderCount = 0;
  private pendingRecords: { readonly order: Order; readonly value: Buffer }[] = [];
  private readonly cluster: KafkaCluster;
  private readonly producer: KafkaProducer;

  constructor(
    regionServices: readonly ServiceStatus[],
    private readonly malformedPercent: number,
  ) {
    const brokers = regionServices.filter(({ name }) => name === 'kafka').map(({ url }) => new URL(url).host);
    this.cluster = new KafkaCluster(brokers, 'simulate');
    this.producer = new KafkaProducer(this.cluster, SEND_TIMEOUT_MS);
  }

  /** Enqueues a corrupted copy of `order` unless that would exceed `malformedPercent`. Returns whether it did. */
  enqueueIfSampled(order: Order): boolean {
    this.orderCount++;
    if ((this.malformedCount + 1) * 100 > this.orderCount * this.malformedPercent) return false;
    const corruptOrder = CORRUPTORS[this.malformedCount % CORRUPTORS.length] as OrderCorruptor;
    this.pendingRecords.push({ order, value: corruptOrder(order) });
    this.malformedCount++;
    return true;
  }

  async flush(): Promise<void> {
    const records = this.pendingRecords;
    this.pendingRecords = [];
    if (records.length === 0) return;
    await this.producer.send(
      records.map(({ order, value }) => ({
        topic: { name: order.businessId },
        record: { key: Buffer.from(order.stateId), value, headers: [] },
      })),
    );
  }

  close(): void {
    this.cluster.close();
  }
}
