import { MAX_VALIDATION_ERRORS, MAX_NESTING_DEPTH, MAX_ORDER_BYTES } from '../order/limits';
import { orderSchema, SAMPLE_ORDER } from '../order/schema';
import { type ApiDescription, describeJsonResponse, describeProblemResponse } from '../http/openapi';
import { KIB, MIB } from '../support/units';
import { BATCH_PATH, MAX_BATCH_BYTES, MAX_BATCH_ORDERS, ORDER_PATH } from '../api/intake';

const ORDER_SCHEMA_REF = { $ref: '#/components/schemas/Order' };
const EVENT_ID_SCHEMA = { type: 'string', format: 'uuid' };

const VALIDATION_ERRORS_SCHEMA = {
  type: 'array',
  maxItems: MAX_VALIDATION_ERRORS,
  items: {
    type: 'object',
    required: ['field', 'message'],
    properties: { field: { type: 'string', format: 'json-pointer' }, message: { type: 'string' } },
  },
};

const ERROR_RESPONSES = {
  400: describeProblemResponse(
    `The body is invalid, or nested more than ${MAX_NESTING_DEPTH} levels deep. Nothing was stored.`,
    {
      errors: VALIDATION_ERRORS_SCHEMA,
    },
  ),
  408: describeProblemResponse('Reading the body timed out. Nothing was stored.'),
  413: describeProblemResponse('The request exceeds a size limit. Nothing was stored.', {
    errors: VALIDATION_ERRORS_SCHEMA,
  }),
  415: describeProblemResponse('The Content-Encoding is not gzip. Nothing was stored.'),
  422: describeProblemResponse(
    "An order is valid, but is for another region, or for a new business that exceeds this region's limit. Nothing was stored.",
  ),
  503: describeProblemResponse('Retry after Retry-After seconds.', { mayBeStored: { type: 'boolean' } }),
};

const PARAMETERS = [
  {
    name: 'Idempotency-Key',
    in: 'header',
    description: 'Makes a retry safe for orders that have neither an orderId nor an eventId.',
    schema: { type: 'string' },
  },
];

/**
 * @param receiptProperties Schemas of the fields, other than `eventId`, in the response to a single order.
 * @param extraErrorResponses Additional responses, keyed by HTTP status.
 */
export function describeIntakeApi(receiptProperties: object, extraErrorResponses: object = {}): ApiDescription {
  const describeAcceptedResponse = (properties: object): object =>
    describeJsonResponse('Stored durably.', { type: 'object', required: Object.keys(properties), properties });
  return {
    components: { schemas: { Order: orderSchema } },
    paths: {
      [ORDER_PATH]: {
        post: {
          summary: `Submit one order, of at most ${MAX_ORDER_BYTES / KIB} KiB`,
          parameters: PARAMETERS,
          requestBody: {
            required: true,
            content: { 'application/json': { schema: ORDER_SCHEMA_REF, example: SAMPLE_ORDER } },
          },
          responses: {
            202: describeAcceptedResponse({ eventId: EVENT_ID_SCHEMA, ...receiptProperties }),
            ...ERROR_RESPONSES,
            ...extraErrorResponses,
          },
        },
      },
      [BATCH_PATH]: {
        post: {
          summary: `Submit a batch, of at most ${MAX_BATCH_BYTES / MIB} MiB uncompressed. If one order is invalid, all are rejected`,
          parameters: PARAMETERS,
          requestBody: {
            required: true,
            content: {
              'application/json': { schema: { type: 'array', maxItems: MAX_BATCH_ORDERS, items: ORDER_SCHEMA_REF } },
              'application/x-ndjson': { schema: ORDER_SCHEMA_REF },
            },
          },
          responses: {
            202: describeAcceptedResponse({ eventIds: { type: 'array', items: EVENT_ID_SCHEMA } }),
            ...ERROR_RESPONSES,
            ...extraErrorResponses,
          },
        },
      },
    },
  };
}
