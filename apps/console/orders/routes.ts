import { ORDER_ENDPOINTS } from '../../../lib/api/orders';
import { quoteLiteral } from '../../../lib/db/duckdb';
import type { ApiRouter } from '../../../lib/http/api-router';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { isEventId } from '../../../lib/order/event-id';
import { createQueryScope } from '../query/query-scope';
import { sendQueryResult } from '../query/response';
import { type OrderSources, traceOrder } from './trace';

export function addOrderRoutes(api: ApiRouter, sources: OrderSources): void {
  api.addEndpoint(ORDER_ENDPOINTS.find, ({ id, businessId }, response) => {
    return sendQueryResult(
      sources.queryService,
      { createSql: () => buildFindSql(id), queue: 'builtIn', scope: createQueryScope(undefined, businessId) },
      response,
    );
  });

  api.addEndpoint(ORDER_ENDPOINTS.trace, (order, response) =>
    traceOrder(sources, order, createDisconnectSignal(response)),
  );
}

/** Selects the 50 newest orders whose orderId or eventId is `id`, or of all orders if there is no `id`. */
function buildFindSql(id: string | undefined): string {
  return `
    SELECT * REPLACE (strftime(receivedAt, '%Y-%m-%dT%H:%M:%S.%gZ') AS receivedAt) FROM (
      SELECT eventId, receivedAt, regionId, businessId, stateId, outletId, orderDate, orderId, kind
      FROM orders ${id ? `WHERE ${buildIdCondition(id)}` : ''} ORDER BY receivedAt DESC LIMIT 50
    )`;
}

function buildIdCondition(id: string): string {
  const eventId = id.toLowerCase();
  if (!isEventId(eventId)) return `orderId = ${quoteLiteral(id)}`;
  return `orderId = ${quoteLiteral(id)} OR eventId = ${quoteLiteral(eventId)}`;
}
