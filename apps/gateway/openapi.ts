import { ORDER_STATUS_PATHS } from '../../lib/api/order-status';
import { describeIntakeApi } from '../../lib/intake/openapi';
import { orderSchema } from '../../lib/order/schema';
import { type ApiDescription, describeProblemResponse } from '../../lib/http/openapi';

const ERROR_RESPONSES = {
  401: describeProblemResponse('The token is missing, expired, revoked or not valid.'),
  403: describeProblemResponse("An order is outside the token's scope. Nothing was stored."),
  422: describeProblemResponse("An order's region has no queue. Nothing was stored."),
  429: describeProblemResponse(
    'The token has exceeded its rate of requests or of new day files. Nothing was stored. Retry after Retry-After seconds.',
  ),
};

export const GATEWAY_API: ApiDescription = {
  paths: { ...describeIntakeApi({}, ERROR_RESPONSES).paths, ...ORDER_STATUS_PATHS },
  components: {
    schemas: {
      Order: {
        ...orderSchema,
        description: "An order with a key. It may omit the ids that are in its token's scope.",
        required: ['orderTime', 'products'],
      },
    },
    securitySchemes: { token: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } },
  },
  security: [{ token: [] }],
};
