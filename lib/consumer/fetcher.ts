import { type DecodedRecords, decodeFetchedPartition } from '../kafka/protocol/batch-decoder';
import type { KafkaCluster } from '../kafka/cluster';
import { ErrorCode, throwIfFailed } from '../kafka/errors';
import { EARLIEST, listOffsets } from '../kafka/admin/offsets';
import { formatTopicPartition } from '../kafka/partitions';
import { createFetchRequest, type FetchedPartition, type LogPosition } from '../kafka/protocol/fetch';
import { sleep } from '../support/async';
import { sumBy } from '../support/collections';
import { getErrorMessage } from '../support/errors';
import { KIB, MIB } from '../support/units';
import type { PartitionCursor } from './partition-cursor';
import type { BrokerConnection } from '../kafka/network/connection';
import { type FetchCandidates, planFetch, selectFetchCandidates } from './fetch-plan';

const FETCH_BYTES = 4 * MIB;
/** Larger fetches cause fewer writes, and cost little memory if the handler does not retain the records. */
const BORROWED_FETCH_BYTES = 12 * MIB;
const REQUEST_TIMEOUT_MS = 8000;
const LONG_POLL_MS = 250;
const MIN_INTERVAL_MS = 10;
/** The interval between fetches grows by 1 ms for this many partitions. */
const PARTITIONS_PER_INTERVAL_MS = 5;
/** A response of at least this size indicates a backlog, so the next fetch is sent without delay. */
const BACKLOG_BYTES = 512 * KIB;

/** Identifies a partition by topic id, so that a recreated topic gets new keys. */
export const getCursorKey = ({ topicId, partition }: { topicId: string; partition: number }): string =>
  `${topicId}/${partition}`;

export interface FetchListener {
  onRecords(cursor: PartitionCursor, decoded: DecodedRecords, byteCount: number): void;
  /** `count` records at or after `offset` were deleted before they were read. */
  onSkip(cursor: PartitionCursor, offset: number, count: number): void;
  /** The broker has truncated the log at `offset`, before the cursor's position. */
  onTruncation(cursor: PartitionCursor, offset: number): void;
}

/** Fetches records for the partitions that one broker leads, while there is buffer capacity. */
export class Fetcher {
  /** @param cursors The cursors of all brokers, by `getCursorKey`. The map's order is the fetch order. */
  constructor(
    private readonly cluster: KafkaCluster,
    private readonly broker: string,
    private readonly cursors: Map<string, PartitionCursor>,
    private readonly listener: FetchListener,
    private readonly borrowsRecords: boolean,
  ) {}

  /** Fetches until `signal` is aborted or the broker leaves the cluster. */
  async run(signal: AbortSignal): Promise<void> {
    const connection = this.cluster.createBufferReusingConnection(this.broker);
    await this.runFetchLoop(connection, LONG_POLL_MS, () => true, signal).finally(() => connection.close());
  }

  /** An in-flight long poll does not include new partitions, so they are fetched separately until it has ended. */
  fetchNewPartitions(newCursors: ReadonlySet<PartitionCursor>, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + LONG_POLL_MS;
    return this.runFetchLoop(
      this.cluster.getConnection(this.broker, 'first fetch'),
      MIN_INTERVAL_MS,
      (cursor) => newCursors.has(cursor),
      signal,
      deadline,
    );
  }

  private async runFetchLoop(
    connection: BrokerConnection,
    pollMs: number,
    cursorFilter: (cursor: PartitionCursor) => boolean,
    signal: AbortSignal,
    deadline = Infinity,
  ): Promise<void> {
    while (!signal.aborted && Date.now() < deadline && this.cluster.brokers.includes(this.broker)) {
      const startedAt = Date.now();
      const allCursors = [...this.cursors.values()];
      const fetchBytes = this.borrowsRecords ? BORROWED_FETCH_BYTES : FETCH_BYTES;
      const candidates = selectFetchCandidates(allCursors, fetchBytes, startedAt);
      const ledCursors = new Set(allCursors.filter((cursor) => cursorFilter(cursor) && this.isLeader(cursor)));
      const fetchable = candidates.cursors.filter((cursor) => ledCursors.has(cursor) && cursor.isFetchable(startedAt));
      // A long poll would delay a partition that is only briefly unfetchable.
      const maxWaitMs = fetchable.length < ledCursors.size ? MIN_INTERVAL_MS : pollMs;
      const byteCount =
        fetchable.length > 0
          ? await this.fetchPartitions(connection, { ...candidates, cursors: fetchable }, maxWaitMs, signal)
          : 0;
      if (byteCount < BACKLOG_BYTES) {
        // The broker's cost of a fetch grows with its partition count, so at low throughput records accumulate first.
        const intervalMs = MIN_INTERVAL_MS + fetchable.length / PARTITIONS_PER_INTERVAL_MS;
        await sleep(startedAt + intervalMs - Date.now(), signal);
      }
    }
  }

  private isLeader(cursor: PartitionCursor): boolean {
    return this.cluster.getLeader(cursor) === this.broker;
  }

  /** Returns the number of record bytes in the response. If the request fails, backs off `cursors` and returns 0. */
  private async fetchPartitions(
    connection: BrokerConnection,
    { cursors, maxPartitionBytes }: FetchCandidates,
    maxWaitMs: number,
    signal: AbortSignal,
  ): Promise<number> {
    const { positions, maxBytes } = planFetch(cursors, maxPartitionBytes);
    const requestedOffsets = new Map(positions.map((position) => [getCursorKey(position), position.offset]));
    try {
      const request = createFetchRequest(positions, { maxBytes, maxWaitMs });
      const response = await connection.send(request, REQUEST_TIMEOUT_MS);
      throwIfFailed(response);
      if (signal.aborted) return 0;

      const outOfRange: PartitionCursor[] = [];
      for (const fetched of response.partitions) {
        const key = getCursorKey(fetched);
        const cursor = this.cursors.get(key);
        // During the request, the cursor may have been rewound, or advanced by a new leader's fetcher.
        if (!cursor || cursor.offset !== requestedOffsets.get(key) || !cursor.isFetchable(Date.now())) continue;
        const isOutOfRange = fetched.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE;
        // In-flight records may no longer exist in Kafka, so they must be processed before a seek cancels them.
        if ((isOutOfRange || fetched.divergence) && cursor.bufferedBytes > 0) continue;
        if (isOutOfRange) outOfRange.push(cursor);
        else if (fetched.divergence) this.seekToDivergence(cursor, fetched.divergence);
        else this.processPartitionResponse(cursor, fetched);
      }
      await this.seekToEarliest(outOfRange);
      return sumBy(response.partitions, ({ batches }) => batches.length);
    } catch (error) {
      for (const cursor of cursors) {
        if (this.isLeader(cursor)) cursor.backOff(getErrorMessage(error), Date.now());
      }
      return 0;
    }
  }

  private processPartitionResponse(cursor: PartitionCursor, fetched: FetchedPartition): void {
    let decoded: DecodedRecords;
    try {
      if (fetched.errorCode === 0) cursor.updateEndOffset(fetched.endOffset, Date.now());
      const batches = this.borrowsRecords ? fetched.batches : Buffer.from(fetched.batches);
      decoded = decodeFetchedPartition({ ...fetched, batches }, cursor.offset);
    } catch (error) {
      cursor.backOff(getErrorMessage(error), Date.now());
      return;
    }
    if (decoded.nextOffset === cursor.offset) {
      if (fetched.stableOffset <= cursor.offset && fetched.endOffset > cursor.offset) {
        cursor.backOff("another producer's open Kafka transaction blocks the records after it", Date.now());
      } else {
        cursor.clearBackoffIfCaughtUp();
      }
      return;
    }
    // Move the cursor to the end of the fetch order, so that its backlog cannot starve other partitions.
    this.cursors.delete(getCursorKey(cursor));
    this.cursors.set(getCursorKey(cursor), cursor);
    this.listener.onRecords(cursor, decoded, fetched.batches.length);
  }

  /** Seeks back to the truncation offset, because the offsets after it now hold different records. */
  private seekToDivergence(cursor: PartitionCursor, { offset, leaderEpoch }: LogPosition): void {
    this.listener.onTruncation(cursor, offset);
    cursor.seek(Math.min(offset, cursor.offset), leaderEpoch);
  }

  /** Seeks to the log start. Whether the log was trimmed or truncated, any later offset could skip more records. */
  private async seekToEarliest(cursors: readonly PartitionCursor[]): Promise<void> {
    const startOffsets = await listOffsets(this.cluster, cursors, EARLIEST);
    for (const cursor of cursors) {
      const startOffset = startOffsets.get(formatTopicPartition(cursor)) ?? 0;
      if (startOffset > cursor.offset) this.listener.onSkip(cursor, cursor.offset, startOffset - cursor.offset);
      cursor.seek(startOffset);
    }
  }
}
