import { randomUUID } from 'node:crypto';
import { type SimulationOptions, generateSimulatedOrders } from '../../cli/simulation/orders';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import { acceptOrder } from '../../lib/order/accept';
import { EVENT_ID_OFFSET } from '../../lib/order/stored-line';
import { forEachConcurrently } from '../../lib/support/async';
import { toOrderRecord } from '../../lib/topics/business-orders';

const ORDERS_PER_SEND = 20_000;

/** Fills Kafka faster than the producer service could, by resending the same accepted orders with new event IDs. */
export async function fillKafka(
  brokers: string[],
  count: number,
  shape: Pick<SimulationOptions, 'businesses' | 'firstBusiness' | 'states'>,
) {
  const simulation = { ...shape, seed: 1, count: ORDERS_PER_SEND, regionId: '091', days: 1, lastDay: '2026-06-11' };
  const requestContext = { receivedAt: new Date().toISOString() };
  const orders = [...generateSimulatedOrders(simulation)].map((order) =>
    acceptOrder(JSON.stringify(order), requestContext),
  );
  const cluster = new KafkaCluster(brokers, 'fill');
  const producer = new KafkaProducer(cluster, 120_000);
  await cluster.refreshMetadata();

  await forEachConcurrently(Array.from({ length: count / ORDERS_PER_SEND }), 2, () =>
    producer.send(
      orders.map((order) => {
        const line = Buffer.from(order.line);
        const uuid = randomUUID();
        line.write(`${uuid.slice(0, 14)}8${uuid.slice(15, 23)}`, EVENT_ID_OFFSET, 'latin1');
        return toOrderRecord({ ...order, line });
      }),
    ),
  );
  cluster.close();
}
