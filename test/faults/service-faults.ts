import assert from 'node:assert/strict';
import { verifyActivityRecords } from '../support/activity';
import { StockClient } from '../support/stock';
import type { Fault, FaultRun } from './fault-run';

const verifyActivity = ({ cluster, loadGenerator }: FaultRun) =>
  verifyActivityRecords(cluster.platform, loadGenerator.businessIds);

export const SERVICE_FAULTS: Fault[] = [
  {
    name: 'Inventory killed between its commit and its publish, then both restarted',
    isInShortRun: true,
    async inject(run) {
      const { platform, proxy, createProduceMatcher, getProcessById } = run.cluster;
      const stock = run.getRandomInteger(3, 9);
      const orderCount = 12;
      const stockClient = await new StockClient(platform).setStock({ Lamp: stock });
      const nextPublish = proxy.interceptNext(
        (request) => createProduceMatcher('inventory-091')(request) && request.bytes.includes(stockClient.businessId),
      );
      const eventIds = await platform.postWithRetry(
        Array.from({ length: orderCount }, () => stockClient.createOrder({ Lamp: 1 })),
      );
      const publish = await nextPublish;
      getProcessById('inventory-091').sendSignal('SIGKILL');
      publish.disconnect();

      async function verifyReservations() {
        const statuses = await Promise.all(
          eventIds.map(async (eventId) => (await stockClient.waitForOutcome(eventId))[0]),
        );
        assert.deepEqual(
          statuses,
          eventIds.map((_, index) => (index < stock ? 'CONFIRMED' : 'REJECTED')),
        );
        assert.deepEqual(await stockClient.getStock(), { Lamp: 0 });
      }
      await run.measureRecovery(verifyReservations);
      for (const child of [getProcessById('inventory-091'), getProcessById('order-status-091')]) {
        await child.stop('SIGKILL');
        child.start();
      }
      await run.cluster.pipeline.waitUntilHealthy();
      await verifyReservations();
    },
  },
  {
    name: 'Activity killed between its append and its commit',
    isInShortRun: true,
    async inject(run) {
      const { proxy, createNameNodeCallMatcher } = run.cluster;
      const append = await proxy.interceptNext(createNameNodeCallMatcher('activity-091', 'complete', /\/archive\//));
      await append.dropResponse();
      run.cluster.getProcessById('activity-091').sendSignal('SIGKILL');
      append.disconnect();
      await run.waitForRecovery();
    },
    verifyFinalState: verifyActivity,
  },
  {
    name: 'Activity killed while publishing a new account',
    async inject(run) {
      const { proxy, createProduceMatcher, getProcessById } = run.cluster;
      const nextPublish = proxy.interceptNext(
        (request) => createProduceMatcher('activity-091')(request) && request.bytes.includes('new-accounts'),
      );
      run.loadGenerator.startClients();
      const publish = await nextPublish;
      if (run.pickRandom([true, false])) await publish.dropResponse();
      getProcessById('activity-091').sendSignal('SIGKILL');
      publish.disconnect();
      await run.waitForRecovery();
    },
    verifyFinalState: verifyActivity,
  },
];
