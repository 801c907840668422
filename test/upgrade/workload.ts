import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createToken } from '../support/gateway';
import { createBearerHeader, requestJson } from '../support/http';
import { waitUntil } from '../support/wait-until';
import { getLagByConsumer } from './consumer-lag';
import { BUSINESSES, createOrder, createStockOrder, CUSTOM_FIELDS, getStockUrl, IMPORT_FILES } from './fixtures';
import type { RunningPlatform } from './running-platform';

type Step = (platform: RunningPlatform) => Promise<unknown>;

/** Client operations on the released platform. It records each step that is documented as idempotent. */
export class Workload {
  readonly tokens = { valid: '', revoked: '' };
  /** The eventIds of the backlog's new orders that were posted over HTTP. */
  readonly backlogEventIds: string[] = [];
  private readonly idempotentSteps: Step[] = [];

  constructor(
    private readonly released: RunningPlatform,
    private readonly tempDirectory: string,
  ) {}

  /** To cover more stored data, add a step here and a field to the snapshot. */
  async populatePlatform() {
    await this.createTokens();
    await this.postOrders();
    await this.importFiles();
    await this.populateStock();
    await this.createDeadLetters();
    await this.postUntilCheckpoint();
  }

  /** Stops the consumers, and leaves unread records in the business topics and in the dispatch queue. */
  async createBacklog() {
    const { released, backlogEventIds } = this;
    await released.stopServices('ingestor', 'inventory', 'order-status', 'activity');
    backlogEventIds.push(
      await this.postOrder(createOrder({ orderId: 'backlog', ...CUSTOM_FIELDS })),
      await this.postOrder(createOrder({ orderId: 'backlog', kind: 'refund' })),
      await this.postOrder(createStockOrder('backlog', 'Keyboard', 4, '2100-02-01')),
    );
    // A retry of an order that is in its day file already.
    await this.postOrder(createOrder({ orderId: 1, ...CUSTOM_FIELDS }));
    await this.writeToKafka(...Array(2).fill(createOrder({ order_id: 'kafka-backlog' })));

    await released.stopServices('producer');
    backlogEventIds.push(await this.postOrder(createOrder({ orderId: 'queued' }), 'gateway'));
    await this.postOrder(createOrder({ orderId: 'gateway' }), 'gateway');
    assert.deepEqual(await getLagByConsumer(released), {
      producer: 2,
      ingestor: 6,
      inventory: 6,
      orderStatus: 6,
      activity: 6,
    });
  }

  /** Runs every idempotent step again. Each must return the same result as under the release. */
  async repeatSteps(platform: RunningPlatform) {
    for (const step of this.idempotentSteps) await step(platform);
  }

  private async runIdempotentStep<Result>(step: (platform: RunningPlatform) => Promise<Result>) {
    const expected = await step(this.released);
    this.idempotentSteps.push(async (platform) => assert.deepEqual(await step(platform), expected));
    return expected;
  }

  private postOrder(order: object, service: 'producer' | 'gateway' = 'producer', headers = {}): Promise<string> {
    return this.runIdempotentStep(async ({ addresses }) => {
      const url = `${addresses[service]}/api/v1/order`;
      const { status, body } = await requestJson('POST', url, order, {
        ...createBearerHeader(this.tokens.valid),
        ...headers,
      });
      assert.equal(status, 202, body.detail);
      return body.eventId;
    });
  }

  private writeToKafka(...values: object[]) {
    const messages = values.map((value) => ({ key: '110022', value: JSON.stringify(value) }));
    return this.released.kafka.produceMessages(BUSINESSES.posted, messages);
  }

  private async createTokens() {
    for (const label of Object.keys(this.tokens)) {
      this.tokens[label] = (await createToken(this.released, BUSINESSES.posted, '--label', label)).token;
    }
    await this.released.runCli('token', 'revoke', this.tokens.revoked);
  }

  private async postOrders() {
    await this.postOrder(createOrder({ orderId: 1, ...CUSTOM_FIELDS }));
    await this.postOrder(createOrder({ orderId: 1, kind: 'refund' }));
    await this.postOrder(createOrder({ eventId: 'client-1', order_id: 1 }));
    await this.postOrder(createOrder({ order_id: 2 }), 'producer', { 'idempotency-key': 'request-1' });
    await this.postOrder(createOrder({ orderId: 'gateway' }), 'gateway');
    // The release gives it a random eventId, so only its stored line can be repeated.
    await this.released.postWithRetry([createOrder({ order_id: 'keyless' })]);
    await this.writeToKafka(createOrder({ order_id: 'kafka' }));

    const simulation = '--count 300 --businesses 1 --states 2 --days 2 --last-day 2026-06-11 --seed 1'.split(' ');
    await this.runIdempotentStep(async (platform) => {
      await platform.runCli('simulate', ...simulation);
    });
  }

  private async importFiles() {
    const options = ['--business', BUSINESSES.imported, '--region', '091', '--time-zone', 'Asia/Kolkata'];
    for (const [name, text] of Object.entries(IMPORT_FILES)) {
      const path = join(this.tempDirectory, name);
      await writeFile(path, text);
      await this.runIdempotentStep(
        async (platform) => (await platform.runCliAsJson('import', path, ...options)).files[0].imported,
      );
    }
  }

  /** Leaves 10 + 5 - 2 keyboards and 1 mouse. */
  private async populateStock() {
    const putStock = async (platform: RunningPlatform, path: string, products: object[]) => {
      const { status, body } = await requestJson('PUT', getStockUrl(platform) + path, products);
      assert.equal(status, 200, body.detail);
    };
    await putStock(this.released, '', [
      { name: 'Keyboard', stock: 10 },
      { name: 'Mouse', stock: 1 },
    ]);
    await this.runIdempotentStep((platform) =>
      putStock(platform, '/deliveries/1', [{ name: 'Keyboard', quantity: 5 }]),
    );
    await this.postOrder(createStockOrder('confirmed', 'Keyboard', 2));
    await this.postOrder(createStockOrder('insufficient', 'Mouse', 2));
    await this.postOrder(createStockOrder('unknown', 'Laptop', 1));
  }

  /** Leaves 091-0 replayed, 091-1 discarded and 091-2 open. */
  private async createDeadLetters() {
    const { released } = this;
    const orders = ['replayed', 'discarded', 'open'].map((orderId) => createOrder({ orderId }));
    await this.writeToKafka(...orders.map((order) => ({ ...order, products: [] })));
    await waitUntil(async () =>
      assert.equal((await released.runCliAsJson('dead-letters', 'list')).deadLetters.length, orders.length),
    );
    const correction = join(this.tempDirectory, 'correction.json');
    await writeFile(correction, JSON.stringify(orders[0]));
    await this.runIdempotentStep(
      async (platform) =>
        (await platform.runCliAsJson('dead-letters', 'replay', '091-0', '--file', correction)).replayed[0].eventId,
    );
    await released.runCli('dead-letters', 'discard', '091-1');
  }

  /** Posts orders until the Delta log has a checkpoint and a later commit. */
  private async postUntilCheckpoint() {
    const { released } = this;
    let orderCount = 0;
    const postNextOrder = () => released.postWithRetry([createOrder({ orderId: `commit-${++orderCount}` })]);
    await waitUntil(async () => {
      await postNextOrder();
      await released.hdfs.readFile('/lake/orders/_delta_log/_last_checkpoint');
    }, 120_000);
    await postNextOrder();
  }
}
