import { quoteLiteral } from '../../lib/db/duckdb';
import { sleep } from '../../lib/support/async';
import { formatMeasurement } from '../support/benchmark';
import { computePercentile } from '../support/load';
import type { QueryRunner } from '../support/verify';
import type { Probe } from './probe';

interface PendingOrder extends PromiseWithResolvers<void> {
  readonly businessId: string;
  readonly sentAt: number;
}

const toSqlList = (values: Iterable<string>) => [...new Set(values)].map(quoteLiteral).join(', ');

/** Queries a table for the sampled orders that it has not yet returned, with one query in flight at a time. */
export class SqlReader implements Disposable {
  private readonly pendingOrders = new Map<string, PendingOrder>();
  private readonly querySeconds: number[] = [];
  /** The cause of each failed or incomplete query. */
  private readonly errorMessages: string[] = [];
  private isPolling = false;

  /** @param pollIntervalMs The minimum time between the starts of two queries. */
  constructor(
    private readonly runQuery: QueryRunner,
    private readonly table: string,
    private readonly pollIntervalMs: number,
  ) {}

  readonly probe: Probe = ({ orderId, businessId }, sentAt) => {
    const pendingOrder = { ...Promise.withResolvers<void>(), businessId, sentAt };
    this.pendingOrders.set(orderId, pendingOrder);
    if (!this.isPolling) void this.pollUntilEmpty();
    return pendingOrder.promise;
  };

  /** Describes all queries so far, including those of the warm-up. */
  formatSummary() {
    const [median, maximum] = [0.5, 1].map((quantile) => computePercentile(this.querySeconds, quantile));
    const { errorMessages } = this;
    const failures =
      errorMessages.length > 0
        ? `; ${errorMessages.length} failed or were incomplete, the last with: ${errorMessages.at(-1)}`
        : '';
    return `${this.querySeconds.length} queries: median ${formatMeasurement(median)} s, maximum ${formatMeasurement(maximum)} s${failures}`;
  }

  [Symbol.dispose]() {
    this.pendingOrders.clear();
  }

  private async pollUntilEmpty() {
    this.isPolling = true;
    while (this.pendingOrders.size > 0) {
      const startedAt = performance.now();
      const rows = await this.queryPendingOrders();
      this.querySeconds.push((performance.now() - startedAt) / 1000);
      for (const [orderId, orderRows] of Map.groupBy(rows, ([orderId]) => orderId)) {
        const pendingOrder = this.pendingOrders.get(orderId);
        this.pendingOrders.delete(orderId);
        if (orderRows.length === 1) pendingOrder?.resolve();
        else pendingOrder?.reject(new Error(`A query returned order ${orderId} ${orderRows.length} times`));
      }
      await sleep(startedAt + this.pollIntervalMs - performance.now());
    }
    this.isPolling = false;
  }

  /** A failed query returns no rows, so it delays the pending orders as it would for a user. */
  private async queryPendingOrders() {
    try {
      const { rows, incompleteCauses = [] } = await this.runQuery(this.buildSql());
      if (incompleteCauses.length > 0) this.errorMessages.push(incompleteCauses.join(' '));
      return rows;
    } catch (error) {
      this.errorMessages.push(error.message);
      return [];
    }
  }

  /** The predicates on `receivedAt` and `businessId` let either engine skip files. */
  private buildSql() {
    const pendingOrders = [...this.pendingOrders.values()];
    const since = new Date(Math.min(...pendingOrders.map(({ sentAt }) => sentAt))).toISOString();
    return `SELECT orderId FROM ${this.table} WHERE receivedAt >= '${since}'
      AND businessId IN (${toSqlList(pendingOrders.map(({ businessId }) => businessId))})
      AND orderId IN (${toSqlList(this.pendingOrders.keys())})`;
  }
}
