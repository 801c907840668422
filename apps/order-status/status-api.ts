import { Router } from 'express';
import {
  parseEventIdParameter,
  ORDER_STATUS_PATHS,
  ORDER_STATUS_ROUTE,
  type OrderStatus,
  createOrderNotFoundProblem,
} from '../../lib/api/order-status';
import type { ConsumerHandle } from '../../lib/consumer/consume';
import { createHostCheck } from '../../lib/http/origin-checks';
import { mapErrorTo503, Problem, sendJson } from '../../lib/http/problem';
import type { Service } from '../../lib/service/run-service';
import { sleep } from '../../lib/support/async';
import type { OrderStatusRepository } from './status-repository';

/** A client may request the status right after its 202 response, before the order has been consumed from Kafka. */
const LOOKUP_TIMEOUT_MS = 2000;
const POLL_INTERVAL_MS = 50;

export function createStatusApi(
  regionId: string,
  repository: OrderStatusRepository,
  consumer: ConsumerHandle,
  allowedHosts: readonly string[],
): Service['api'] {
  async function waitForStatus(eventId: string): Promise<OrderStatus> {
    const deadline = Date.now() + LOOKUP_TIMEOUT_MS;
    while (Date.now() < deadline) {
      const status = await repository.findStatus(eventId);
      if (status) return status;
      await sleep(POLL_INTERVAL_MS);
    }
    if (!consumer.hasLagOfAtLeast(LOOKUP_TIMEOUT_MS)) throw createOrderNotFoundProblem(regionId);
    throw new Problem(
      503,
      'The order was not found, but the order-status service has consumer lag. Retry the request.',
      {},
      { 'retry-after': '1' },
    );
  }
  const router = Router().use('/api', createHostCheck(allowedHosts));
  router.get(ORDER_STATUS_ROUTE, async ({ params }, response) =>
    sendJson(response, 200, await mapErrorTo503(waitForStatus(parseEventIdParameter(params)))),
  );
  return { router, paths: ORDER_STATUS_PATHS };
}
