import { type AcceptedOrder, acceptOrder, type RequestContext, decodeUtf8 } from '../order/accept';
import { type ValidationError, InvalidOrderError, OrderTooLargeError } from '../order/validation-error';
import { MAX_VALIDATION_ERRORS } from '../order/limits';
import { Problem } from '../http/problem';
import { MAX_BATCH_ORDERS } from '../api/intake';
import { splitBatch } from './split-batch';

/** @throws Problem 413 if `body` has more than `MAX_BATCH_ORDERS` items. */
export function splitBatchWithinLimit(body: Buffer): Buffer[] {
  const items: Buffer[] = [];
  for (const item of splitBatch(body)) {
    items.push(item);
    if (items.length > MAX_BATCH_ORDERS) {
      throw new Problem(413, `A batch can contain at most ${MAX_BATCH_ORDERS} orders. Split it into several requests.`);
    }
  }
  return items;
}

/** Accepts all items, or throws. Each validation error's JSON pointer starts with its item's zero-based index. */
export function acceptBatch(items: readonly Buffer[], getContext: (index: number) => RequestContext): AcceptedOrder[] {
  const orders: AcceptedOrder[] = [];
  const validationErrors: ValidationError[] = [];
  for (const [index, item] of items.entries()) {
    try {
      orders.push(acceptOrder(decodeUtf8(item), getContext(index)));
    } catch (error) {
      if (!(error instanceof InvalidOrderError)) throw error;
      const itemErrors = error.validationErrors.map(({ field, message }) => ({ field: `/${index}${field}`, message }));
      if (error instanceof OrderTooLargeError) throw new OrderTooLargeError(itemErrors);
      validationErrors.push(...itemErrors);
      if (validationErrors.length >= MAX_VALIDATION_ERRORS) break;
    }
  }
  if (validationErrors.length > 0) throw new InvalidOrderError(validationErrors.slice(0, MAX_VALIDATION_ERRORS));
  return orders;
}
