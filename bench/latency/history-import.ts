import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Order } from '../../lib/order/schema';
import { DAY_MS } from '../../lib/support/units';
import { toNdjson } from '../../test/support/orders';
import type { Platform } from '../../test/support/platform';
import type { TestPipeline } from '../../test/support/test-pipeline';
import { FIRST_DAY, generateWorkloadOrders, type Workload } from '../support/orders';
import { waitForCommittedOffsets, waitForTableRowCount } from '../support/sink';
import type { OrderPoster } from './order-poster';

const BUSINESS_ID = '800000001';
const STATE_COUNT = 40;
const DAY_COUNT = 500;
const ORDERS_PER_FILE = 5;

/** One business's sales history, in date order, with `ORDERS_PER_FILE` orders in each of 20,000 day files. */
export class HistoryImport {
  readonly orders: Order[];
  private readonly file: string;

  constructor(
    private readonly testPipeline: TestPipeline,
    private readonly platform: Platform,
    workload: Workload,
  ) {
    const ordersPerDay = STATE_COUNT * ORDERS_PER_FILE;
    this.orders = Array.from(generateWorkloadOrders(workload, DAY_COUNT * ordersPerDay), (order, index) => {
      const date = new Date(Date.parse(FIRST_DAY) - (DAY_COUNT - Math.floor(index / ordersPerDay)) * DAY_MS);
      return {
        ...order,
        orderId: `history-${index}`,
        businessId: BUSINESS_ID,
        stateId: String(200_001 + (index % STATE_COUNT)),
        orderTime: order.orderTime.replace(FIRST_DAY, date.toISOString().slice(0, 10)),
      };
    });
    this.file = join(testPipeline.dataDirectory, 'history.ndjson');
    writeFileSync(this.file, toNdjson(this.orders));
  }

  /**
   * Runs `olh import`, and returns the seconds from its start until each stage had all its orders.
   * @param otherPoster Posts the only other orders that the table receives.
   */
  async run(otherPoster: OrderPoster) {
    const startedAt = performance.now();
    const getElapsedSeconds = () => (performance.now() - startedAt) / 1000;
    const { status, stderr } = await this.platform.runOlh('import', this.file);
    assert.equal(status, 0, stderr);
    const commandSeconds = getElapsedSeconds();
    await waitForCommittedOffsets(this.platform, this.orders.length, [BUSINESS_ID]);
    const fileSeconds = getElapsedSeconds();
    await waitForTableRowCount(this.testPipeline, this.orders.length + otherPoster.acceptedOrders.length);
    return { commandSeconds, fileSeconds, tableSeconds: getElapsedSeconds() };
  }
}
