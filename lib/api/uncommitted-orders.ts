// The ingestor endpoints through which the console reads the orders that are in Kafka but may not be in the table.

export interface BusinessTopic {
  readonly topic: string;
  readonly topicId: string;
  readonly partitionCount: number;
}

export interface TopicListing {
  readonly regionId: string;
  readonly topics: readonly BusinessTopic[];
  /** Not empty if Kafka or HDFS has lost its data. */
  readonly storageMismatches: readonly string[];
}

export interface ReadPosition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly offset: number;
  /** The leader epoch of the record before `offset`, or -1. Kafka uses it to detect a log truncation. */
  readonly leaderEpoch: number;
}

export type PartitionResult =
  | {
      readonly kind: 'records';
      readonly next: ReadPosition;
      /** The offset after the last acknowledged record. */
      readonly endOffset: number;
      /** The start of the first open transaction, or else `endOffset`. */
      readonly stableOffset: number;
      readonly byteCount: number;
    }
  /** The requested position is not in the log. `isTrimmed` means that the records up to `next` were deleted. */
  | { readonly kind: 'seek'; readonly next: ReadPosition; readonly isTrimmed: boolean }
  | { readonly kind: 'error'; readonly next: ReadPosition; readonly message: string };

export interface OrderBatch {
  /** Omits the partitions whose requested position is their end. */
  readonly results: readonly PartitionResult[];
  /** The stored lines of the valid orders, each followed by a newline. */
  readonly lines: Buffer;
}

export const UNCOMMITTED_ORDER_ENDPOINTS = {
  listTopics: {
    path: '/api/v1/kafka/business-topics',
    summary: "List the region's business topics",
    responseDescription: '`regionId`, `topics` and `storageMismatches`.',
    parameters: {
      businessIds: {
        type: 'string',
        pattern: '^\\d{9}(,\\d{9})*$',
        description: 'Comma-separated. By default, every business is listed.',
      },
    },
  },
  readOrders: {
    method: 'post',
    path: '/api/v1/kafka/orders',
    summary: 'Read one batch of orders, from the JSON array of partition positions in the body',
    responseDescription: "NDJSON. The first line has each partition's next position, and the other lines are orders.",
  },
} as const;

export const encodeOrderBatch = ({ results, lines }: OrderBatch): Buffer =>
  Buffer.concat([Buffer.from(`${JSON.stringify(results)}\n`), lines]);

export function decodeOrderBatch(body: Buffer): OrderBatch {
  const linesStart = body.indexOf('\n') + 1;
  const results = JSON.parse(body.toString('utf8', 0, linesStart)) as PartitionResult[];
  return { results, lines: body.subarray(linesStart) };
}
