import { sleep, withTimeout } from '../../lib/support/async';
import { formatMeasurement } from '../support/benchmark';
import { computePercentile } from '../support/load';
import type { OrderPoster } from './order-poster';
import type { Probe } from './probe';
import type { Schedule, ScheduledRequest } from './schedule';

const DRAIN_TIMEOUT_MS = 180_000;

export function formatLatencies(seconds: readonly number[]) {
  const [median, p99, maximum] = [0.5, 0.99, 1].map((quantile) =>
    formatMeasurement(computePercentile(seconds, quantile)),
  );
  return `median ${median} s, p99 ${p99} s, maximum ${maximum} s, of ${seconds.length}`;
}

/** Sends each request when it is due, whether or not earlier ones have a response, and times the sampled orders. */
export class OpenLoop<ProbeName extends string> {
  /** For each probe, the seconds from each sampled order's 202 until the reader had it. */
  readonly latencies = {} as Record<ProbeName, number[]>;
  /** The time of each order's 202, by `orderId`, in milliseconds since the epoch. */
  readonly acceptanceTimes = new Map<string, number>();
  /** The seconds from when each request was due until its 202, which include any delay in the load generator. */
  private readonly responseSeconds: number[] = [];
  private readonly pendingRequests: Promise<void>[] = [];
  private startedAt = 0;
  private lastResponseAt = 0;

  constructor(
    private readonly poster: OrderPoster,
    private readonly probes: Record<ProbeName, Probe>,
  ) {
    for (const name in probes) this.latencies[name] = [];
  }

  /** The accepted orders per second, from the start of the schedule until the last 202. */
  get acceptedRate() {
    return this.acceptanceTimes.size / ((this.lastResponseAt - this.startedAt) / 1000);
  }

  /** Resolves when the last request has been sent. */
  async sendRequests(schedule: Schedule) {
    this.startedAt = performance.now();
    let dueAt = this.startedAt;
    for (const request of schedule) {
      dueAt += request.delayMs;
      if (dueAt > performance.now()) await sleep(dueAt - performance.now());
      const pendingRequest = this.sendRequest(request, dueAt);
      // `drain` reports a rejection.
      pendingRequest.catch(() => undefined);
      this.pendingRequests.push(pendingRequest);
    }
  }

  /** Resolves when every request has its 202, and the readers have every sampled order. */
  async drain() {
    await withTimeout(
      Promise.all(this.pendingRequests),
      DRAIN_TIMEOUT_MS,
      () => new Error(`An order was not accepted or not read within ${DRAIN_TIMEOUT_MS} ms of the last request`),
    );
  }

  formatSummary() {
    return [
      ...Object.entries<number[]>(this.latencies).map(([name, seconds]) => `to ${name}: ${formatLatencies(seconds)}`),
      `to the 202: ${formatLatencies(this.responseSeconds)}`,
      `accepted ${formatMeasurement(this.acceptedRate)} orders per second, with ${this.poster.retryCount} retries so far`,
    ];
  }

  private async sendRequest({ orders, samples }: ScheduledRequest, dueAt: number) {
    const sentAt = Date.now();
    await this.poster.postOrders(orders);
    const respondedAt = performance.now();
    this.lastResponseAt = respondedAt;
    this.responseSeconds.push((respondedAt - dueAt) / 1000);
    for (const { orderId } of orders) this.acceptanceTimes.set(orderId, Date.now());
    await Promise.all(
      Object.entries<Probe>(this.probes).flatMap(([name, probe]) =>
        samples.map(async (order) => {
          await probe(order, sentAt);
          this.latencies[name].push((performance.now() - respondedAt) / 1000);
        }),
      ),
    );
  }
}
