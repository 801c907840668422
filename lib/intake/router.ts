import { type Request, type RequestHandler, Router } from 'express';
import { Counter, type Registry } from 'prom-client';
import { type AcceptedOrder, acceptOrder, type RequestContext, decodeUtf8 } from '../order/accept';
import { InvalidOrderError, OrderTooLargeError } from '../order/validation-error';
import { MAX_ORDER_BYTES } from '../order/limits';
import { discardBody, readBody } from '../http/request-body';
import { registerCounter, registerGauge } from '../service/metrics';
import { Problem, sendJson } from '../http/problem';
import { KIB } from '../support/units';
import { acceptBatch, splitBatchWithinLimit } from './accept-batch';
import { findAliasKey } from './alias-key';
import { freeLargeBuffer } from './buffer-pool';
import { BATCH_PATH, MAX_BATCH_BYTES, ORDER_PATH } from '../api/intake';
import { type MemoryReservation, MemoryBudget } from './memory-budget';

/** Memory used by a request (including its connection) and by an order, in addition to their text. */
const REQUEST_OVERHEAD_BYTES = 16 * KIB;
const ORDER_OVERHEAD_BYTES = KIB;

export interface OrderSink<Receipt> {
  /**
   * Resolves with a receipt for each order, once all of them are stored durably.
   * @throws Problem
   */
  store(orders: readonly AcceptedOrder[]): Promise<Receipt[]>;
  /** Builds the body of the response to a single order. */
  toResponseBody(order: AcceptedOrder, receipt: Receipt): object;
}

/** The rules for the orders of one authorized request. */
export interface Authorization extends Pick<RequestContext, 'enrich'> {
  /**
   * Runs after the orders are validated, and before they are stored.
   * @throws Problem
   */
  admitOrders(orders: readonly AcceptedOrder[]): void;
}

/**
 * Runs before a request's body is read.
 * @throws Problem
 */
export type Authorizer = (request: Request) => Promise<Authorization>;

/** Creates the single-order endpoint and the batch endpoint, which share one memory budget. */
export function createIntakeRouter<Receipt>(
  sink: OrderSink<Receipt>,
  metrics: Registry,
  authorize?: Authorizer,
): Router {
  const budget = new MemoryBudget();
  const acceptedCounter = registerCounter(metrics, 'olh_orders_accepted_total', 'Orders accepted with a 202 response');
  const rejectedCounter = new Counter({
    name: 'olh_requests_refused_total',
    help: 'Order requests that were rejected',
    labelNames: ['status'],
    registers: [metrics],
  });
  registerGauge(metrics, 'olh_send_queue_bytes', 'Memory held by in-flight requests', () => budget.usedBytes);

  type BodyParser = (
    body: Buffer,
    getContext: (index: number) => RequestContext,
    reservation: MemoryReservation,
  ) => AcceptedOrder[];
  type ResponseBuilder = (orders: AcceptedOrder[], receipts: Receipt[]) => object;

  function createHandler(maxBytes: number, parseBody: BodyParser, buildResponse: ResponseBuilder): RequestHandler {
    return async (request, response) => {
      const reservation = budget.createReservation();
      try {
        const authorization = authorize && (await authorize(request));
        reservation.reserve(REQUEST_OVERHEAD_BYTES);
        const body = await readBody(request, maxBytes, (byteCount) => reservation.reserve(byteCount));
        const orders = parseBody(body, createContextFactory(request, authorization?.enrich), reservation);
        freeLargeBuffer(body);
        authorization?.admitOrders(orders);
        const receipts = await sink.store(orders);
        acceptedCounter.inc(orders.length);
        sendJson(response, 202, buildResponse(orders, receipts));
      } catch (error) {
        const problem = toProblem(error);
        rejectedCounter.inc({ status: problem.status });
        void discardBody(request).then(() => problem.send(response));
      } finally {
        reservation.release();
      }
    };
  }

  const handleOrder = createHandler(
    MAX_ORDER_BYTES,
    (body, getContext) => [acceptOrder(decodeUtf8(body), getContext(0))],
    ([order], [receipt]) => sink.toResponseBody(order as AcceptedOrder, receipt as Receipt),
  );
  const handleBatch = createHandler(
    MAX_BATCH_BYTES,
    (body, getContext, reservation) => {
      const items = splitBatchWithinLimit(body);
      reservation.reserve(items.length * ORDER_OVERHEAD_BYTES);
      return acceptBatch(items, getContext);
    },
    (orders) => ({ eventIds: orders.map(({ eventId }) => eventId) }),
  );
  return Router()
    .post(ORDER_PATH, handleOrder)
    .post(BATCH_PATH, handleBatch)
    .all([ORDER_PATH, BATCH_PATH], () => {
      throw new Problem(405, 'Orders are sent with POST.', {}, { allow: 'POST' });
    });
}

/** Returns a function that gives the context of the order at an index of `request`. */
function createContextFactory(request: Request, enrich: RequestContext['enrich']): (index: number) => RequestContext {
  const receivedAt = new Date().toISOString();
  const key = request.headers['idempotency-key'] as string | undefined;
  if (key === '') throw new InvalidOrderError([{ field: '', message: 'has an empty Idempotency-Key header' }]);
  return (index) => ({
    receivedAt,
    enrich,
    idempotencyKey: key ? { source: 'header', value: `${index}/${key}` } : undefined,
    findFallbackKey: findAliasKey,
  });
}

function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (!(error instanceof InvalidOrderError)) throw error;
  const { validationErrors } = error;
  const firstMessage = new InvalidOrderError(validationErrors.slice(0, 1)).message;
  const suffix = validationErrors.length > 1 ? `, and ${validationErrors.length - 1} more` : '';
  const detail = `Nothing was stored: ${firstMessage}${suffix}.`;
  return new Problem(error instanceof OrderTooLargeError ? 413 : 400, detail, { errors: validationErrors });
}
