import type { RequestContext } from '../order/accept';
import { hasKeyField, ID_FIELDS, type IdField, type OrderIds, orderSchema } from '../order/schema';
import { Problem } from '../http/problem';

/** The ids that a token is restricted to. Each is a claim of the same name. */
export type Scope = Pick<OrderIds, 'businessId'> & Partial<OrderIds>;

export const scopeSchema = {
  type: 'object',
  description: 'an object with a businessId',
  required: ['businessId'],
  properties: Object.fromEntries(ID_FIELDS.map((field) => [field, orderSchema.properties[field]])),
};

export const pickScopeIds = (claims: Readonly<Record<string, unknown>>): Partial<OrderIds> =>
  Object.fromEntries(ID_FIELDS.filter((field) => claims[field] !== undefined).map((field) => [field, claims[field]]));

/**
 * Returns the first field of `ids` that differs from `scope`. Absent and non-string ids are left to schema validation.
 */
export const findScopeMismatch = (
  scope: Partial<OrderIds>,
  ids: Partial<Record<IdField, unknown>>,
): IdField | undefined =>
  ID_FIELDS.find((field) => typeof ids[field] === 'string' && ids[field] !== (scope[field] ?? ids[field]));

const MISSING_KEY_ERROR = {
  field: '/orderId',
  message: 'is required, or else an eventId or an Idempotency-Key header, so that a retry is safe',
};

/**
 * Creates an enricher that rejects an order outside `scope`, fills in the ids it omits, and requires it to have a key.
 */
export const createScopeEnricher =
  (scope: Partial<OrderIds>): NonNullable<RequestContext['enrich']> =>
  (order, { idempotencyKey, findFallbackKey }) => {
    const field = findScopeMismatch(scope, order);
    if (field) {
      throw new Problem(
        403,
        `This token is for ${field} ${String(scope[field])}, and an order has a different ${field}. Nothing was stored.`,
      );
    }
    for (const name of ID_FIELDS) if (name in scope) order[name] ??= scope[name];
    const hasKey = Boolean(idempotencyKey || hasKeyField(order) || findFallbackKey?.(order));
    return hasKey ? [] : [MISSING_KEY_ERROR];
  };
