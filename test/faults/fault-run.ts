import assert from 'node:assert/strict';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { SupervisedProcess } from '../../local/supervised-process';
import { type Acknowledgement, countViolations } from '../support/checker';
import { LoadGenerator, STATE_IDS } from '../support/load-generator';
import { generateBusinessId, getExpectedDayFilePath } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import type { ProxiedRequest } from './proxy';
import type { TestCluster } from './test-cluster';

/** One run of a fault with one seed: its load generator, its random choices and its recovery time. */
export class FaultRun {
  readonly loadGenerator: LoadGenerator;
  recoverySeconds = 0;
  /** The contents of each day file that the fault moved or deleted, by its original path. */
  readonly removedFiles = new Map<string, string>();
  private readonly random;

  constructor(
    readonly cluster: TestCluster,
    seed: number,
  ) {
    this.loadGenerator = new LoadGenerator(cluster.platform, seed);
    this.random = mersenne(seed);
  }

  getRandomInteger(min: number, max: number) {
    return uniformInt(this.random, min, max);
  }

  pickRandom<T>(choices: readonly T[]) {
    return choices[this.getRandomInteger(0, choices.length - 1)];
  }

  /** Waits until a seeded random number of additional orders are acknowledged. */
  async waitForTraffic() {
    const expectedCount = this.loadGenerator.acknowledgements.length + this.getRandomInteger(30, 200);
    await waitUntil(() =>
      assert.ok(
        this.loadGenerator.acknowledgements.length >= expectedCount,
        `Expected ${expectedCount} acknowledged orders`,
      ),
    );
  }

  async waitUntilIngested(acknowledgements: readonly Acknowledgement[]) {
    for (const { order, eventId } of acknowledgements) {
      const path = getExpectedDayFilePath(order);
      const isIngested = async () => (await this.cluster.platform.hdfs.readFile(path)).includes(eventId);
      await waitUntil(async () => assert.ok(await isIngested(), `${eventId} is not in ${path}`), 60_000, 250);
    }
  }

  /** Measures the time until a new order is ingested for every state of `businessIds` and of a new business. */
  waitForRecovery(businessIds = this.loadGenerator.businessIds) {
    return this.measureRecovery(async () =>
      this.waitUntilIngested(await this.loadGenerator.postToEveryState([...businessIds, generateBusinessId()])),
    );
  }

  async measureRecovery(recover: () => Promise<unknown>) {
    const startedAt = Date.now();
    await recover();
    this.recoverySeconds = Math.max(this.recoverySeconds, (Date.now() - startedAt) / 1000);
  }

  /** Waits until `servers` are healthy. A fault that leaves no healthy node ends only then. */
  async waitUntilResponding(servers: readonly SupervisedProcess[]) {
    for (const server of servers) await waitUntil(async () => assert.ok(await server.isHealthy()), 300_000, 500);
  }

  /** Suspends an append in the middle of a line. */
  async interceptMidAppend(filter: (request: ProxiedRequest) => boolean = () => true) {
    const { proxy, isAppend } = this.cluster;
    const append = await proxy.interceptNext((request) => isAppend(request) && filter(request));
    await append.forwardBytes(append.bytes.length - this.getRandomInteger(20, 100));
    return append;
  }

  /** Waits until an ingestor keeps every day file of the load generator's clients open. */
  async waitUntilFilesOpen() {
    const { platform, getProcess } = this.cluster;
    const expectedCount = this.loadGenerator.businessIds.length * STATE_IDS.length;
    await waitUntil(async () =>
      assert.ok((await platform.readMetric(getProcess('ingestor').spec.url, 'olh_open_day_files')) >= expectedCount),
    );
  }

  /** Waits until the ingestors at `ingestorUrls` are ready and are together assigned every business topic. */
  async waitUntilRebalanced(ingestorUrls: readonly string[]) {
    await waitUntil(
      async () => {
        const topics = await this.cluster.platform.kafka.withAdmin((admin) => admin.listTopics());
        const statuses = await Promise.all(ingestorUrls.map(async (url) => (await fetch(`${url}/readyz`)).json()));
        assert.ok(statuses.every(({ ready }) => ready));
        assert.equal(
          statuses.reduce((sum, { businesses }) => sum + businesses, 0),
          topics.filter((topic) => /^\d{9}$/.test(topic)).length,
        );
      },
      60_000,
      300,
    );
  }

  /** Stops the load, waits until every order is ingested and in the table, and checks the day files. */
  async finish() {
    await this.loadGenerator.stop();
    const { acknowledgements } = this.loadGenerator;
    const businessIds = [...new Set(acknowledgements.map(({ order }) => order.businessId))];
    await this.waitUntilIngested(await this.loadGenerator.postToEveryState(businessIds));

    const { hdfs } = this.cluster.platform;
    const dayFiles = new Map<string, string>();
    for (const businessId of businessIds) {
      for (const path of await hdfs.listFiles(`/orders/${this.loadGenerator.getRegionId(businessId)}/${businessId}`)) {
        dayFiles.set(path, await waitUntil(() => hdfs.readFile(path)));
      }
    }
    for (const [path, contents] of this.removedFiles) dayFiles.set(path, contents + dayFiles.get(path));
    await this.cluster.platform.waitUntilTableContains(acknowledgements.map(({ order }) => order));
    return {
      businessIds,
      orderCount: acknowledgements.length,
      violations: countViolations(acknowledgements, dayFiles),
    };
  }
}

export interface Fault {
  name: string;
  /** Whether to run with more seeds. Ingestor faults are the most sensitive to timing. */
  targetsIngestor?: boolean;
  /** Whether `npm test` includes the fault. */
  isInShortRun?: boolean;
  inject(run: FaultRun): Promise<void>;
  /** Additional assertions, which run after the load has stopped and every order is ingested. */
  verifyFinalState?(run: FaultRun): Promise<unknown>;
}
