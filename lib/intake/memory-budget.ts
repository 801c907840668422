import { KIB, MIB } from '../support/units';
import { createIntakeUnavailableProblem } from './unavailable';

const TOTAL_LIMIT_BYTES = 64 * MIB;
/** Large requests are rejected above this total usage, which leaves capacity for single orders from POS clients. */
const LARGE_REQUEST_LIMIT_BYTES = 48 * MIB;
const MAX_SMALL_REQUEST_BYTES = 64 * KIB;

/** One request's share of the budget. */
export interface MemoryReservation {
  /** @throws Problem 503 if reserving `bytes` would exceed the budget. */
  reserve(bytes: number): void;
  release(): void;
}

/** Limits the total memory of in-flight requests, from the first byte of each until its response. */
export class MemoryBudget {
  usedBytes = 0;

  createReservation(): MemoryReservation {
    let reservedBytes = 0;
    return {
      reserve: (bytes) => {
        const limitBytes =
          reservedBytes + bytes > MAX_SMALL_REQUEST_BYTES ? LARGE_REQUEST_LIMIT_BYTES : TOTAL_LIMIT_BYTES;
        if (this.usedBytes + bytes > limitBytes) {
          throw createIntakeUnavailableProblem('The send queue is full', false);
        }
        reservedBytes += bytes;
        this.usedBytes += bytes;
      },
      release: () => {
        this.usedBytes -= reservedBytes;
        reservedBytes = 0;
      },
    };
  }
}
