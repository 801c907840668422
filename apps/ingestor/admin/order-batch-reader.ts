import type { OrderBatch, PartitionResult, ReadPosition } from '../../../lib/api/uncommitted-orders';
import { EARLIEST, listOffsets } from '../../../lib/kafka/admin/offsets';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { ErrorCode, throwIfFailed } from '../../../lib/kafka/errors';
import { formatTopicPartition } from '../../../lib/kafka/partitions';
import { decodeFetchedPartition } from '../../../lib/kafka/protocol/batch-decoder';
import {
  createFetchRequest,
  type FetchedPartition,
  type LogPosition,
  UNKNOWN_EPOCH,
} from '../../../lib/kafka/protocol/fetch';
import { withTimeout } from '../../../lib/support/async';
import { getErrorMessage } from '../../../lib/support/errors';
import { MIB } from '../../../lib/support/units';
import { OrderReader } from '../../../lib/topics/business-orders';
import type { LeaderVerifier } from './leader-verifier';

/** Kept small, because decoding a batch blocks the event loop that also writes the day files. */
const MAX_BATCH_BYTES = 2 * MIB;
/** Shorter than the console's timeout, so that a hung broker fails only the partitions that it leads. */
const FETCH_TIMEOUT_MS = 1500;
const LINE_END = Buffer.from('\n');

export interface OrderSource {
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly leaderVerifier: LeaderVerifier;
}

/** Fetches once from each leader. The brokers fill the batch in the order of `positions`. */
export async function readOrderBatch(source: OrderSource, positions: readonly ReadPosition[]): Promise<OrderBatch> {
  const positionsByLeader = Map.groupBy(positions, (position) => source.cluster.getLeader(position));
  const reader = new OrderBatchReader(source, Math.ceil(MAX_BATCH_BYTES / positionsByLeader.size));
  const results = await Promise.all(
    [...positionsByLeader].map(([leader, ledPositions]) =>
      reader
        .fetchFromLeader(leader, ledPositions)
        .catch((error: unknown) => ledPositions.map((position) => toErrorResult(position, error))),
    ),
  );
  return { results: results.flat(), lines: Buffer.concat(reader.chunks) };
}

const toErrorResult = (next: ReadPosition, error: unknown): PartitionResult => ({
  kind: 'error',
  next,
  message: getErrorMessage(error),
});

class OrderBatchReader {
  readonly chunks: Buffer[] = [];

  constructor(
    private readonly source: OrderSource,
    private readonly maxBytesPerLeader: number,
  ) {}

  async fetchFromLeader(leader: string | undefined, positions: readonly ReadPosition[]): Promise<PartitionResult[]> {
    if (leader === undefined) throw new Error('a partition has no leader in Kafka');
    const createTimeoutError = (): Error => new Error(`no response from Kafka at ${leader} in ${FETCH_TIMEOUT_MS} ms`);
    await withTimeout(
      this.source.leaderVerifier.assertLeadersCaughtUp(positions),
      FETCH_TIMEOUT_MS,
      createTimeoutError,
    );
    const maxBytes = this.maxBytesPerLeader;
    const request = createFetchRequest(
      positions.map((position) => ({ ...position, maxBytes })),
      { maxBytes, maxWaitMs: 0 },
    );
    const response = await this.source.cluster.getConnection(leader, 'query').send(request, FETCH_TIMEOUT_MS);
    throwIfFailed(response);

    const fetchedByTopicId = Map.groupBy(response.partitions, ({ topicId }) => topicId);
    const results: PartitionResult[] = [];
    const outOfRange: ReadPosition[] = [];
    for (const position of positions) {
      const fetched = fetchedByTopicId.get(position.topicId)?.find(({ partition }) => partition === position.partition);
      if (!fetched) results.push(toErrorResult(position, "a partition is missing from Kafka's response"));
      else if (fetched.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) outOfRange.push(position);
      else if (fetched.divergence) results.push(seekToDivergence(position, fetched.divergence));
      else if (fetched.errorCode !== 0 || fetched.endOffset > position.offset) {
        results.push(this.readPartition(position, fetched));
      }
    }
    return [...results, ...(await this.seekToEarliest(outOfRange))];
  }

  /** Skips the records that the sink sends to the dead letters. */
  private readPartition(position: ReadPosition, fetched: FetchedPartition): PartitionResult {
    try {
      const { records, nextOffset, leaderEpoch } = decodeFetchedPartition(fetched, position.offset);
      const { topic, partition } = position;
      const orderReader = new OrderReader({ regionId: this.source.regionId, topic, partition });
      for (const record of records) {
        const { line } = orderReader.read(record);
        if (line) this.chunks.push(line, LINE_END);
      }
      const next = nextOffset > position.offset ? { ...position, offset: nextOffset, leaderEpoch } : position;
      const { endOffset, stableOffset, batches } = fetched;
      return { kind: 'records', next, endOffset, stableOffset, byteCount: batches.length };
    } catch (error) {
      return toErrorResult(position, error);
    }
  }

  /** Whether the log was trimmed or truncated, any offset after its start could skip an order. */
  private async seekToEarliest(positions: readonly ReadPosition[]): Promise<PartitionResult[]> {
    const startOffsets = await listOffsets(this.source.cluster, positions, EARLIEST);
    return positions.map((position) => {
      const offset = startOffsets.get(formatTopicPartition(position)) ?? 0;
      const next = { ...position, offset, leaderEpoch: UNKNOWN_EPOCH };
      return { kind: 'seek', next, isTrimmed: offset > position.offset };
    });
  }
}

const seekToDivergence = (position: ReadPosition, { offset, leaderEpoch }: LogPosition): PartitionResult => ({
  kind: 'seek',
  next: { ...position, offset: Math.min(offset, position.offset), leaderEpoch },
  isTrimmed: false,
});
