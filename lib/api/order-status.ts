import { isEventId } from '../order/event-id';
import type { OrderIds } from '../order/schema';
import { describeJsonResponse, describeProblemResponse } from '../http/openapi';
import { Problem } from '../http/problem';

export const ORDER_STATUSES = ['PENDING', 'CONFIRMED', 'REJECTED', 'NOT_TRACKED', 'FAILED'] as const;

export interface OrderStatus extends OrderIds {
  readonly eventId: string;
  readonly status: (typeof ORDER_STATUSES)[number];
  readonly reason: string | null;
  readonly updatedAt: string;
}

export const getOrderStatusPath = (eventId: string): string => `/api/v1/order/${eventId}`;
export const ORDER_STATUS_ROUTE = '/api/v1/order/:eventId';

/**
 * Returns the `eventId` route parameter in lower case.
 * @throws Problem with status 400 if it is not a valid eventId.
 */
export function parseEventIdParameter(parameters: { readonly eventId: string }): string {
  const eventId = parameters.eventId.toLowerCase();
  if (isEventId(eventId)) return eventId;
  throw new Problem(400, "eventId must be a version 8 UUID. Use the eventId from the order's 202 response.");
}

/** @param regionId The region that was searched. The gateway uses it to tell which regions have responded. */
export const createOrderNotFoundProblem = (regionId?: string): Problem =>
  new Problem(404, 'No order with that eventId is known. An order that was just posted may still be pending.', {
    regionId,
  });

export const ORDER_STATUS_PATHS = {
  [getOrderStatusPath('{eventId}')]: {
    get: {
      summary: "Get an order's status, which shows whether its stock was reserved",
      parameters: [{ name: 'eventId', in: 'path', required: true, schema: { type: 'string', format: 'uuid' } }],
      responses: {
        200: describeJsonResponse("The order's status and ids.", {
          type: 'object',
          properties: { status: { enum: ORDER_STATUSES }, reason: { type: ['string', 'null'] } },
        }),
        404: describeProblemResponse('No such order is known.'),
        503: describeProblemResponse('The status cannot be determined yet. Retry after Retry-After seconds.'),
      },
    },
  },
};
