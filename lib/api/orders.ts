import { createIdSchema } from '../order/schema';
import { INCOMPLETE_RESULT_DESCRIPTION } from './lake';

export interface KafkaLocation {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly writtenAt: string;
}

/** The result of looking up an order in one stage of the pipeline. It is empty if the order is not there. */
export interface TraceStep<Found> {
  readonly found?: Found;
  /** The reason why the lookup failed. */
  readonly problem?: string;
}

export interface TraceResult {
  readonly kafka: TraceStep<KafkaLocation>;
  readonly file: TraceStep<{ readonly path: string; readonly lineNumber: number; readonly line: string }>;
  readonly table: TraceStep<{
    readonly folder: string;
    readonly total: string;
    readonly status: string | null;
    readonly reason: string | null;
  }>;
}

/** The fields that are needed to trace an order without a full scan. */
export type OrderRef = Readonly<
  Record<'eventId' | 'regionId' | 'businessId' | 'stateId' | 'orderDate' | 'receivedAt', string>
>;

const ORDER_REF_PARAMETERS = {
  eventId: { type: 'string', pattern: '^[0-9a-f-]{36}$' },
  regionId: createIdSchema('regionId'),
  businessId: createIdSchema('businessId'),
  stateId: createIdSchema('stateId'),
  orderDate: { type: 'string', pattern: '^\\d{4}-\\d\\d-\\d\\d$' },
  receivedAt: { type: 'string', pattern: '^\\d{4}-\\d\\d-\\d\\dT[\\d:.]{8,15}Z$' },
} as const;

export const ORDER_REF_FIELDS = Object.keys(ORDER_REF_PARAMETERS) as (keyof OrderRef)[];

export const ORDER_ENDPOINTS = {
  find: {
    path: '/api/v1/orders/find',
    summary: 'List the 50 newest orders, optionally filtered by an eventId or orderId',
    responseDescription: `\`columns\` and \`rows\`. ${INCOMPLETE_RESULT_DESCRIPTION}`,
    parameters: {
      id: { type: 'string', maxLength: 1000, pattern: '^[^\\u0000]*$' },
      businessId: ORDER_REF_PARAMETERS.businessId,
    },
  },
  trace: {
    path: '/api/v1/orders/trace',
    summary: 'Trace an order through Kafka, its day file and the table',
    responseDescription: '`kafka`, `file` and `table`, each with the location in `found` or an error in `problem`.',
    parameters: ORDER_REF_PARAMETERS,
    required: ORDER_REF_FIELDS,
  },
  locate: {
    path: '/api/v1/orders/locate',
    summary: "Find an order's position in Kafka",
    responseDescription:
      'The position in `found`, if the order is among the 100,000 records of each partition after its `receivedAt`.',
    parameters: ORDER_REF_PARAMETERS,
    required: ORDER_REF_FIELDS,
  },
} as const;

export const TAIL_PATH = '/api/v1/tail';
