import assert from 'node:assert/strict';
import { generateBusinessId } from '../support/orders';
import type { Fault, FaultRun } from './fault-run';

async function assertAuditPasses({ cluster, loadGenerator }: FaultRun) {
  const { status, stdout } = await cluster.platform.runOlh(
    'verify',
    '--json',
    '--business',
    loadGenerator.businessIds.at(-1),
  );
  assert.ok(status === 0 && JSON.parse(stdout).queueRecords > 0, stdout);
}

const createKillDuringSendFault = (name: string, appId: string): Fault => ({
  name,
  async inject(run) {
    const { proxy, createProduceMatcher, getProcessById } = run.cluster;
    const request = await proxy.interceptNext(createProduceMatcher(appId));
    if (run.pickRandom([true, false])) await request.dropResponse();
    getProcessById(appId).sendSignal('SIGKILL');
    request.disconnect();
    await run.waitForRecovery();
  },
  verifyFinalState: assertAuditPasses,
});

export const GATEWAY_FAULTS: Fault[] = [
  createKillDuringSendFault('Gateway killed during a send', 'gateway'),
  createKillDuringSendFault('Producer killed while draining its dispatch queue', 'producer-091'),
  {
    name: 'Dispatch partition leader killed',
    async inject(run) {
      const { proxy, createProduceMatcher, getProcessByPort } = run.cluster;
      const request = await proxy.interceptNext(createProduceMatcher('gateway'));
      request.release();
      await getProcessByPort(request.port).stop('SIGKILL');
      await run.waitForRecovery();
    },
    verifyFinalState: assertAuditPasses,
  },
  {
    name: 'Kafka stopped in one of two regions',
    async inject(run) {
      const { loadGenerator, cluster } = run;
      const unaffectedBusinessIds = [...loadGenerator.businessIds];
      const affectedBusinessId = loadGenerator.startClients(generateBusinessId(), '092');
      await run.waitUntilIngested(await loadGenerator.postToEveryState([affectedBusinessId]));
      const broker = cluster.getProcessById('kafka-092-1');
      await broker.stop('SIGKILL');
      await loadGenerator.postToEveryState([
        affectedBusinessId,
        loadGenerator.startClients(generateBusinessId(), '092'),
      ]);
      await run.waitForRecovery(unaffectedBusinessIds);
      await run.waitForTraffic();
      broker.start();
      await run.waitUntilResponding([broker]);
      await run.waitForRecovery();
    },
    verifyFinalState: assertAuditPasses,
  },
];
