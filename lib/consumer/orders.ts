import { type InvalidRecord, OrderReader, type RoutedOrder } from '../topics/business-orders';
import type { PartitionBatch } from './handler';
import type { ConsumedRecord } from './rounds';
import type { StoredOrder } from '../order/schema';
import { parseStoredLine } from '../order/stored-line';

/** A record with its stored line, or with the reason why it is not a valid order. */
export type DecodedOrderRecord = ConsumedRecord & (RoutedOrder | InvalidRecord);

/** Decodes records exactly as the ingestor does, so that all consumers agree on an order's validity and eventId. */
export function decodeOrderRecords(regionId: string, records: readonly ConsumedRecord[]): DecodedOrderRecord[] {
  const readers = new Map<PartitionBatch, OrderReader>();
  return records.map(({ record, batch }) => {
    const { topic, partition } = batch;
    const reader = readers.getOrInsertComputed(batch, () => new OrderReader({ regionId, topic, partition }));
    return { record, batch, ...reader.read(record) };
  });
}

/** Returns the stored lines of the valid orders. The ingestor sends the other records to the dead-letter topic. */
export const readOrderLines = (regionId: string, records: readonly ConsumedRecord[]): Buffer[] =>
  decodeOrderRecords(regionId, records).flatMap(({ line }) => (line ? [line] : []));

/** Parses `records` into orders as they are stored, each with its eventId. Invalid records are skipped. */
export const ordersIn = (regionId: string, records: readonly ConsumedRecord[]): StoredOrder[] =>
  readOrderLines(regionId, records).map(parseStoredLine);
