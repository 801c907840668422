import type { Handler } from '../../lib/consumer/handler';
import { ordersIn } from '../../lib/consumer/orders';
import { inRounds } from '../../lib/consumer/rounds';
import { isDatabaseOutage } from '../../lib/db/database';
import { SendError } from '../../lib/kafka/producer/errors';
import type { KafkaProducer } from '../../lib/kafka/producer/producer';
import { type StockDecision, toStockResultRecord } from '../../lib/topics/stock-results';
import type { StockRepository } from './stock-repository';

const WORKER_COUNT = 3;

/**
 * Reserves stock for each order, commits the decisions, then publishes them. After a crash between the commit and the
 * publish, the order is redelivered and gets its stored decision.
 */
export const createReservationHandler = (
  regionId: string,
  repository: StockRepository,
  producer: Pick<KafkaProducer, 'send'>,
): Handler =>
  inRounds({
    lanes: WORKER_COUNT,
    async work(records) {
      const orders = ordersIn(regionId, records);
      const decisions = await repository.reserveOrders(orders);
      await producer.send(orders.map((order, index) => toStockResultRecord(order, decisions[index] as StockDecision)));
    },
    retry: {
      isOutage: (error) => error instanceof SendError || isDatabaseOutage(error),
      async onRetriesExhausted(record, cause) {
        const decision: StockDecision = { result: 'FAILED', reason: `It is among the dead letters: ${cause}` };
        await producer.send(ordersIn(regionId, [record]).map((order) => toStockResultRecord(order, decision)));
      },
    },
  });
