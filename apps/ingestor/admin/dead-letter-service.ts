import {
  type DeadLetterDetail,
  type DeadLetterFilter,
  type DeadLetterListing,
  type DeadLetterSummary,
  type DiscardResult,
  formatDeadLetterId,
  parseDeadLetterId,
  type ReplayResult,
} from '../../../lib/api/dead-letters';
import type { DeadLetterIndex, IndexedDeadLetter } from '../../../lib/dead-letters/dead-letter-index';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { readLog } from '../../../lib/kafka/log-reader';
import type { KafkaRecord, RecordPosition } from '../../../lib/kafka/record';
import { RecordRejectedError } from '../../../lib/kafka/producer/errors';
import { KafkaProducer } from '../../../lib/kafka/producer/producer';
import type { AcceptedOrder } from '../../../lib/order/accept';
import { InvalidOrderError } from '../../../lib/order/validation-error';
import { readLineIds } from '../../../lib/order/stored-line';
import { Problem } from '../../../lib/http/problem';
import { acceptRecord, INGESTOR_GROUP, isBusinessTopic, toOrderRecord } from '../../../lib/topics/business-orders';
import { DEAD_LETTERS, type DeadLetter, readDeadLetter } from '../../../lib/topics/dead-letters';
import { isDispatchQueue } from '../../../lib/topics/dispatch-queues';
import { type Resolution, RESOLUTIONS, toResolutionRecord } from '../../../lib/topics/resolutions';

const DISCARD_BATCH_SIZE = 2000;

/** Lists, replays and discards one region's dead letters. Several instances can run concurrently. */
export class DeadLetterService {
  private readonly producer: KafkaProducer;

  constructor(
    private readonly regionId: string,
    private readonly cluster: KafkaCluster,
    private readonly index: DeadLetterIndex,
  ) {
    this.producer = new KafkaProducer(cluster);
  }

  async list(includeResolved: boolean, filter: DeadLetterFilter, limit: number): Promise<DeadLetterListing> {
    await this.index.catchUp();
    const entries = this.index.listDeadLetters(includeResolved ? 'all' : 'unresolved', filter, limit + 1);
    const deadLetters = entries.slice(0, limit).map((entry) => this.toSummary(entry));
    return { deadLetters, hasMore: entries.length > limit, problems: [] };
  }

  async getDetail(id: string): Promise<DeadLetterDetail> {
    await this.index.catchUp();
    const entry = this.getDeadLetter(id);
    const { key, value } = await this.readRecord(DEAD_LETTERS.name, entry);
    return { ...this.toSummary(entry), key: key && key.toString(), valueBase64: value && value.toString('base64') };
  }

  /**
   * A dead letter becomes at most one order: the order's line is first recorded in Kafka as a claim, and a repeated
   * replay sends the claimed line.
   */
  async replay(id: string, correction: Buffer | undefined): Promise<ReplayResult> {
    await this.index.catchUp();
    const entry = this.getDeadLetter(id);
    const deadLetter = readDeadLetter(await this.readRecord(DEAD_LETTERS.name, entry));
    let claimedOrder = await this.readClaimedOrder(entry);
    const requestedOrder = claimedOrder && !correction ? claimedOrder : this.acceptReplayOrder(deadLetter, correction);
    if (!claimedOrder) {
      await this.writeResolutions([{ deadLetterKey: entry.key, state: 'replaying', line: requestedOrder.line }]);
      claimedOrder = await this.readClaimedOrder(this.getDeadLetter(id));
    }
    if (claimedOrder?.eventId !== requestedOrder.eventId) {
      throw new Problem(
        409,
        `Dead letter ${id} has already been replayed as a different order. A second order would duplicate it.`,
      );
    }
    if (this.getDeadLetter(id).state !== 'replayed') {
      await this.producer.send([toOrderRecord(claimedOrder)]).catch((error: unknown) => {
        if (!(error instanceof RecordRejectedError)) throw error;
        throw new Problem(422, `${error.message}. Change the topic's settings, and replay the dead letter again.`);
      });
      await this.writeResolutions([{ deadLetterKey: entry.key, state: 'replayed' }]);
    }
    return { id, eventId: claimedOrder.eventId };
  }

  /** @throws Problem 404 or 409 */
  async discard(id: string): Promise<{ id: string }> {
    const [rejection] = (await this.discardByIds([id])).rejections;
    if (rejection) throw new Problem(rejection.status, rejection.detail);
    return { id };
  }

  /** A rejected id doesn't prevent the others from being discarded. */
  async discardByIds(ids: readonly string[]): Promise<DiscardResult> {
    await this.index.catchUp();
    const entries = [...new Set(ids)].map((id) => this.findDeadLetter(id)).filter((entry) => entry !== undefined);
    const openEntries = entries.filter(({ state }) => state === 'open');
    await this.writeDiscards(openEntries);

    // Read again, since a concurrent replay's claim takes precedence.
    const rejections = ids.flatMap((id) => {
      const state = this.findDeadLetter(id)?.state;
      if (state === 'discarded') return [];
      if (state === undefined) return [{ id, status: 404, detail: `There is no dead letter ${id}.` }];
      if (state === 'replayed') {
        return [{ id, status: 409, detail: `Dead letter ${id} has been replayed, which can't be undone.` }];
      }
      return [{ id, status: 409, detail: `A replay of ${id} was interrupted. Replay it again to finish.` }];
    });
    return { discardedCount: openEntries.length, rejections };
  }

  /** Discards the open dead letters that match. Those written during the call stay open. */
  async discardByFilter(filter: DeadLetterFilter): Promise<DiscardResult> {
    await this.index.catchUp();
    const startedAt = Date.now();
    const listNextBatch = (): IndexedDeadLetter[] =>
      this.index.listDeadLetters('open', filter, DISCARD_BATCH_SIZE).filter(({ writtenAt }) => writtenAt <= startedAt);
    let discardedCount = 0;
    for (let entries = listNextBatch(); entries.length > 0; entries = listNextBatch()) {
      await this.writeDiscards(entries);
      discardedCount += entries.length;
    }
    return { discardedCount, rejections: [] };
  }

  private acceptReplayOrder({ origin, consumer, record }: DeadLetter, correction: Buffer | undefined): AcceptedOrder {
    if (!isBusinessTopic(origin.topic) && !isDispatchQueue(origin.topic)) {
      throw new Problem(409, `A record of ${origin.topic} is not an order, and can only be discarded.`);
    }
    if (correction && consumer !== INGESTOR_GROUP && !isDispatchQueue(origin.topic)) {
      throw new Problem(
        409,
        'This order is already in HDFS, so a corrected one would be a second sale. Replay it unchanged.',
      );
    }
    let order: AcceptedOrder;
    try {
      order = acceptRecord(correction ?? record.value, origin);
    } catch (error) {
      if (!(error instanceof InvalidOrderError)) throw error;
      const summary = correction ? 'The correction is not valid' : 'It needs a correction';
      throw new Problem(400, `${summary}: ${error.message}.`, { errors: error.validationErrors });
    }
    if (order.regionId !== this.regionId) {
      const advice = "Post it to that region's producer and discard this dead letter, or correct its regionId";
      throw new Problem(422, `The order is for region ${order.regionId}. ${advice}.`);
    }
    return order;
  }

  private async readClaimedOrder({
    claimPartition,
    claimOffset,
  }: IndexedDeadLetter): Promise<AcceptedOrder | undefined> {
    if (claimPartition === null || claimOffset === null) return undefined;
    const { value } = await this.readRecord(RESOLUTIONS.name, { partition: claimPartition, offset: claimOffset });
    return value ? readLineIds(value) : undefined;
  }

  private writeDiscards(entries: readonly IndexedDeadLetter[]): Promise<void> {
    return this.writeResolutions(entries.map(({ key }) => ({ deadLetterKey: key, state: 'discarded' })));
  }

  private async writeResolutions(resolutions: readonly Resolution[]): Promise<void> {
    await this.producer.send(resolutions.map(toResolutionRecord));
    await this.index.catchUp();
  }

  private findDeadLetter(id: string): IndexedDeadLetter | undefined {
    const { regionId, ...position } = parseDeadLetterId(id);
    return regionId === this.regionId ? this.index.findDeadLetter(position) : undefined;
  }

  private getDeadLetter(id: string): IndexedDeadLetter {
    const entry = this.findDeadLetter(id);
    if (!entry) throw new Problem(404, `There is no dead letter ${id}.`);
    return entry;
  }

  private async readRecord(topic: string, { partition, offset }: RecordPosition): Promise<KafkaRecord> {
    for await (const [firstRecord] of readLog(this.cluster, { topic, partition }, offset)) {
      if (firstRecord?.offset === offset) return firstRecord;
      if (firstRecord) break;
    }
    throw new Problem(404, `The record at offset ${offset} of ${topic}/${partition} has been deleted from Kafka.`);
  }

  private toSummary(entry: IndexedDeadLetter): DeadLetterSummary {
    const { state, reason, consumer, topic, originPartition, originOffset, writtenAt, bytes } = entry;
    return {
      id: formatDeadLetterId(this.regionId, entry),
      state,
      reason,
      consumer,
      topic,
      partition: originPartition,
      offset: originOffset,
      writtenAt: new Date(writtenAt).toISOString(),
      bytes,
    };
  }
}
