/** A consumer's progress in one partition, used to detect redelivered records. */
export interface Watermark {
  readonly nextOffset: number;
  /** Null if it was not recorded. */
  readonly maxTimestamp: number | null;
}

interface TimestampedOffset {
  readonly offset: number;
  readonly timestamp: number;
}

/** After a broker has truncated its log, new records reuse earlier offsets, but have later timestamps. */
export const isNewRecord = (watermark: Watermark | undefined, { offset, timestamp }: TimestampedOffset): boolean =>
  offset >= (watermark?.nextOffset ?? 0) || timestamp > (watermark?.maxTimestamp ?? Infinity);

export const advanceWatermark = (
  watermark: Watermark | undefined,
  { offset, timestamp }: TimestampedOffset,
): Watermark => ({
  nextOffset: offset + 1,
  maxTimestamp: Math.max(watermark?.maxTimestamp ?? timestamp, timestamp),
});
