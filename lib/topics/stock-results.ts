import type { KafkaRecord } from '../kafka/record';
import type { ProducerRecord } from '../kafka/producer/producer';
import { DEFAULT_SIZE_LIMIT, type TopicSpec } from '../kafka/admin/topic-config';
import { isEventId } from '../order/event-id';
import { ID_FIELDS, type OrderIds } from '../order/schema';
import { createJsonRecord, readJsonRecord } from './json-record';

export const INVENTORY_GROUP = 'orderLakeHouseInventoryGroup';
export const ORDER_STATUS_GROUP = 'orderLakeHouseOrderStatusGroup';

export const STOCK_RESULTS: TopicSpec = { name: 'stock-results', isDurable: true, config: DEFAULT_SIZE_LIMIT };

const RESULT_TYPES = ['APPROVED', 'REJECTED', 'NOT_TRACKED', 'FAILED'] as const;

export interface StockDecision {
  /** Every result except `FAILED` is final. */
  readonly result: (typeof RESULT_TYPES)[number];
  readonly reason: string | null;
}

export interface StockResult extends OrderIds, StockDecision {
  readonly eventId: string;
}

export function toStockResultRecord(
  order: Omit<StockResult, keyof StockDecision>,
  { result, reason }: StockDecision,
): ProducerRecord {
  const { eventId, businessId, regionId, stateId, outletId } = order;
  return createJsonRecord(STOCK_RESULTS, eventId, { eventId, businessId, regionId, stateId, outletId, result, reason });
}

/** Returns undefined if the record is not a valid stock result. */
export function readStockResult(record: KafkaRecord): StockResult | undefined {
  const value = readJsonRecord(record) ?? {};
  const isValid =
    isEventId(String(value.eventId)) &&
    RESULT_TYPES.some((result) => result === value.result) &&
    (value.reason === null || typeof value.reason === 'string') &&
    ['eventId', ...ID_FIELDS].every((field) => typeof value[field] === 'string');
  return isValid ? (value as unknown as StockResult) : undefined;
}
