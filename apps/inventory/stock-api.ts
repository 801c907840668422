import { type Request, type RequestHandler, Router } from 'express';
import { toEpochMs, parseOrderTime } from '../../lib/order/order-time';
import { ID_DIGITS, isId } from '../../lib/order/schema';
import { compileSchema } from '../../lib/order/validate';
import { createHostCheck } from '../../lib/http/origin-checks';
import { readJsonBody } from '../../lib/http/json-body';
import { mapErrorTo503, Problem, sendJson } from '../../lib/http/problem';
import type { Service } from '../../lib/service/run-service';
import { MIB } from '../../lib/support/units';
import type { DeliveryLine, StockLine, StockRepository } from './stock-repository';
import { getOutletKey } from './tables';
import {
  COUNT_SCHEMA,
  DELIVERY_SCHEMA,
  DELIVERY_ID_PATTERN,
  DELIVERY_PATH,
  STOCK_API_PATHS,
  STOCK_PATH,
  TIMED_COUNT_SCHEMA,
} from './stock-contract';

const MAX_BODY_BYTES = 2 * MIB;
/** How far `countedAt` may be ahead of the server's clock. */
const MAX_CLOCK_SKEW_MS = 5000;

interface TimedCount {
  readonly countedAt: string;
  readonly products: StockLine[];
}

// Unlike `oneOf`, this reports only the errors of the form that the client used.
const isCount = compileSchema<StockLine[] | TimedCount>({
  description: TIMED_COUNT_SCHEMA.description,
  if: { type: 'array' },
  then: COUNT_SCHEMA,
  else: TIMED_COUNT_SCHEMA,
});
const isDelivery = compileSchema<DeliveryLine[]>(DELIVERY_SCHEMA);

export function createStockApi(repository: StockRepository, allowedHosts: readonly string[]): Service['api'] {
  /** Creates a handler that applies `updateStock`, if given, and responds with the outlet's stock. */
  const createStockHandler =
    (updateStock?: (outlet: string, request: Request) => Promise<void>): RequestHandler =>
    async (request, response) => {
      const outlet = getOutletKey({
        businessId: parseIdParameter(request, 'businessId'),
        outletId: parseIdParameter(request, 'outletId'),
      });
      if (updateStock) await mapErrorTo503(updateStock(outlet, request));
      sendJson(response, 200, await mapErrorTo503(repository.listStock(outlet)));
    };

  async function recordCount(outlet: string, request: Request): Promise<void> {
    const body = await readJsonBody(request, isCount, MAX_BODY_BYTES);
    if (Array.isArray(body)) {
      requireUniqueNames(body, '');
      await repository.recordCount(outlet, body, Date.now());
    } else {
      requireUniqueNames(body.products, '/products');
      await repository.recordCountAsOf(outlet, body.products, parseCountTime(body.countedAt, Date.now()));
    }
  }

  async function recordDelivery(outlet: string, request: Request): Promise<void> {
    const deliveryId = String(request.params.deliveryId);
    if (!DELIVERY_ID_PATTERN.test(deliveryId)) {
      throw new Problem(
        400,
        `The deliveryId in the path must be 1 to 100 letters, digits or the characters . : _ -; got ${JSON.stringify(deliveryId)}.`,
      );
    }
    const lines = await readJsonBody(request, isDelivery, MAX_BODY_BYTES);
    await repository.recordDelivery(outlet, deliveryId, lines, Date.now());
  }

  const toExpressPath = (path: string): string => path.replace(/\{(\w+)\}/g, ':$1');
  const router = Router()
    .use('/api', createHostCheck(allowedHosts))
    .get(toExpressPath(STOCK_PATH), createStockHandler())
    .put(toExpressPath(STOCK_PATH), createStockHandler(recordCount))
    .put(toExpressPath(DELIVERY_PATH), createStockHandler(recordDelivery));
  return { router, paths: STOCK_API_PATHS };
}

function requireUniqueNames(lines: readonly StockLine[], pointer: string): void {
  const names = new Set<string>();
  for (const [index, { name }] of lines.entries()) {
    if (names.has(name)) throw new Problem(400, `Nothing was changed: ${pointer}/${index}/name is a duplicate.`);
    names.add(name);
  }
}

function parseCountTime(text: string, now: number): number {
  const countedAt = toEpochMs(parseOrderTime(text)?.stored ?? text);
  if (countedAt <= now + MAX_CLOCK_SKEW_MS) return countedAt;
  throw new Problem(
    400,
    `Nothing was changed: /countedAt must not be in the future. It is ${text}, and the server's time is ${new Date(now).toISOString()}.`,
  );
}

function parseIdParameter({ params }: Request, field: 'businessId' | 'outletId'): string {
  const id = String(params[field]);
  if (isId(field, id)) return id;
  throw new Problem(
    400,
    `The ${field} in the path must be exactly ${ID_DIGITS[field]} digits; got ${JSON.stringify(id)}.`,
  );
}
