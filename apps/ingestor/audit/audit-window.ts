import { crc32 } from 'node:zlib';
import type { AuditReport } from '../../../lib/audit/audit-report';
import { acceptOrder, decodeUtf8 } from '../../../lib/order/accept';
import { EventIdSet } from '../../../lib/order/event-id-set';
import { CLOSE_OBJECT } from '../../../lib/order/json-tokens';
import { getDestination, EVENT_ID_OFFSET, getReceivedAtMs, startsWithEventId } from '../../../lib/order/stored-line';
import type { RoutedOrder } from '../../../lib/topics/business-orders';
import { parseLineEventId } from '../sink/deduplication-index';

/** An empty slot has state 0. */
const SlotState = { UNMATCHED: 1, MATCHED: 2, ALTERED: 3 } as const;

/** Whether the order at `offset` should already be in the day file at `path`. */
export type DuePredicate = (offset: number, path: string) => boolean;

/** A range of one partition's orders, to be reconciled with their day files. It uses about 50 bytes per order. */
export class AuditWindow {
  private readonly fileIndexByPath = new Map<string, number>();
  private readonly eventIds: EventIdSet;
  // These arrays are indexed by the order's slot in `eventIds`.
  private readonly states: Uint8Array;
  private readonly fileIndexes: Uint32Array;
  private readonly checksums: Uint32Array;
  private readonly receivedTimes: Float64Array;
  private readonly offsets: Float64Array;

  constructor(
    capacity: number,
    private readonly partitionName: string,
    private readonly report: AuditReport,
  ) {
    this.eventIds = new EventIdSet(capacity);
    const { slotCount } = this.eventIds;
    this.states = new Uint8Array(slotCount);
    this.fileIndexes = new Uint32Array(slotCount);
    this.checksums = new Uint32Array(slotCount);
    this.receivedTimes = new Float64Array(slotCount);
    this.offsets = new Float64Array(slotCount);
  }

  get paths(): string[] {
    return [...this.fileIndexByPath.keys()];
  }

  addExpectedOrder({ line, path }: RoutedOrder, offset: number): void {
    if (!this.eventIds.add(line, EVENT_ID_OFFSET)) return;
    const slot = this.eventIds.findSlot(line, EVENT_ID_OFFSET);
    this.states[slot] = SlotState.UNMATCHED;
    this.fileIndexes[slot] = this.fileIndexByPath.getOrInsertComputed(path, () => this.fileIndexByPath.size);
    this.checksums[slot] = crc32(line);
    this.receivedTimes[slot] = getReceivedAtMs(line);
    this.offsets[slot] = offset;
  }

  /**
   * Matches one line of a day file with the expected orders. Returns false if `line` is evidently not a complete order.
   */
  reconcileLine(path: string, line: Buffer): boolean {
    const eventId = startsWithEventId(line, 0) ? line.subarray(EVENT_ID_OFFSET) : parseLineEventId(line);
    if (eventId === undefined) return false;
    const slot = this.eventIds.findSlot(typeof eventId === 'string' ? Buffer.from(eventId) : eventId, 0);
    if (slot < 0) return line.at(-1) === CLOSE_OBJECT || typeof eventId === 'string';

    if (this.states[slot] !== SlotState.UNMATCHED) {
      this.report.addViolation('doubled', this.formatLocation(slot, path));
    } else if (this.fileIndexes[slot] === this.fileIndexByPath.get(path) && this.isSameOrder(slot, path, line)) {
      this.report.counts.landed++;
      this.states[slot] = SlotState.MATCHED;
    } else {
      this.states[slot] = SlotState.ALTERED;
    }
    return true;
  }

  /** Returns the paths of the day files in which an order is missing or altered. */
  listViolatedPaths(isDue: DuePredicate): string[] {
    const paths = new Set<string>();
    for (const { violation, path } of this.findUnconfirmedOrders(isDue)) if (violation) paths.add(path);
    return [...paths];
  }

  /** Excludes an order from the report, because another audit covers it. */
  excludeOrder(line: Buffer): void {
    const slot = this.eventIds.findSlot(line, EVENT_ID_OFFSET);
    if (slot >= 0) this.states[slot] = SlotState.MATCHED;
  }

  /** Reports each order that was not found unaltered as missing, altered or pending. */
  reportUnconfirmedOrders(isDue: DuePredicate): void {
    for (const { violation, path, slot } of this.findUnconfirmedOrders(isDue)) {
      if (violation) this.report.addViolation(violation, this.formatLocation(slot, path));
      else this.report.counts.onTheirWay++;
    }
  }

  /** An order without a `violation` is pending. */
  private *findUnconfirmedOrders(
    isDue: DuePredicate,
  ): Generator<{ slot: number; path: string; violation?: 'missing' | 'altered' }> {
    const { paths, states } = this;
    for (let slot = 0; slot < states.length; slot++) {
      if (states[slot] !== SlotState.UNMATCHED && states[slot] !== SlotState.ALTERED) continue;
      const path = paths[this.fileIndexes[slot] ?? 0] ?? '';
      if (states[slot] === SlotState.ALTERED) yield { slot, path, violation: 'altered' };
      else yield { slot, path, violation: isDue(this.offsets[slot] ?? 0, path) ? 'missing' : undefined };
    }
  }

  private isSameOrder(slot: number, path: string, line: Buffer): boolean {
    if (crc32(line) === this.checksums[slot]) return true;
    let normalizedLine: Buffer;
    try {
      normalizedLine = acceptOrder(decodeUtf8(line), { receivedAt: new Date(0).toISOString() }).line;
    } catch {
      return false;
    }
    // `acceptOrder` keeps an eventId only if it matches the sale, so the same eventId with another `receivedAt` is a
    // retry.
    const hasOtherReceivedTime =
      getReceivedAtMs(normalizedLine) > 0 && getReceivedAtMs(normalizedLine) !== this.receivedTimes[slot];
    const isRetry =
      hasOtherReceivedTime &&
      this.eventIds.findSlot(normalizedLine, EVENT_ID_OFFSET) === slot &&
      getDestination(normalizedLine).path === path;
    return isRetry || crc32(normalizedLine) === this.checksums[slot];
  }

  private formatLocation(slot: number, path: string): string {
    return `${path}: the order at ${this.partitionName}, offset ${this.offsets[slot] ?? 0}`;
  }
}
