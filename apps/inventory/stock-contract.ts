import { getIdPattern, orderSchema, productSchema } from '../../lib/order/schema';
import { describeJsonResponse, describeProblemResponse } from '../../lib/http/openapi';

const MAX_PRODUCTS = 20_000;
export const DELIVERY_ID_PATTERN = /^[\w.:-]{1,100}$/;
export const STOCK_PATH = '/api/v1/stock/{businessId}/{outletId}';
export const DELIVERY_PATH = `${STOCK_PATH}/deliveries/{deliveryId}`;

const { name, quantity } = productSchema.properties;
const stock = {
  ...quantity,
  exclusiveMinimum: undefined,
  minimum: 0,
  description: 'a number from 0 to below 10^11, with at most 3 decimals',
};

const createProductListSchema = (properties: object): object => ({
  type: 'array',
  maxItems: MAX_PRODUCTS,
  description: 'an array of at most 20,000 products',
  items: {
    type: 'object',
    description: `an object with ${Object.keys(properties).join(' and ')}`,
    required: Object.keys(properties),
    properties,
  },
});
export const COUNT_SCHEMA = createProductListSchema({ name, stock });
export const DELIVERY_SCHEMA = createProductListSchema({ name, quantity });

export const TIMED_COUNT_SCHEMA = {
  type: 'object',
  description: 'an object with countedAt and products, or an array of products',
  required: ['countedAt', 'products'],
  properties: { countedAt: orderSchema.properties.orderTime, products: COUNT_SCHEMA },
  examples: [{ countedAt: '2026-06-11T09:00:00+05:30', products: [{ name: 'Keyboard', stock: 10 }] }],
};

const describePathParameter = (name: string, pattern: string): object => ({
  name,
  in: 'path',
  required: true,
  schema: { type: 'string', pattern },
});
const parameters = [
  describePathParameter('businessId', getIdPattern('businessId')),
  describePathParameter('outletId', getIdPattern('outletId')),
];

const describeOperation = (summary: string, schema?: object): object => ({
  summary,
  requestBody: schema && { required: true, content: { 'application/json': { schema } } },
  responses: {
    200: describeJsonResponse("All of the outlet's stock.", COUNT_SCHEMA),
    default: describeProblemResponse('`detail` describes the error.'),
  },
});

export const STOCK_API_PATHS = {
  [STOCK_PATH]: {
    parameters,
    get: describeOperation("Get an outlet's stock"),
    put: {
      ...describeOperation('Set the stock of the listed products. Other products are unchanged', {
        oneOf: [TIMED_COUNT_SCHEMA, COUNT_SCHEMA],
      }),
      description:
        'With `countedAt`, the stock becomes the count plus the deliveries minus the sales since that time, so it is safe to retry. ' +
        'A product with a later count is left unchanged, and a time in the future gets 400. A bare array is a count as of now.',
    },
  },
  [DELIVERY_PATH]: {
    parameters: [...parameters, describePathParameter('deliveryId', DELIVERY_ID_PATTERN.source)],
    put: describeOperation('Add a delivery. Idempotent by deliveryId', DELIVERY_SCHEMA),
  },
};
