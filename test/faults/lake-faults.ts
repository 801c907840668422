import assert from 'node:assert/strict';
import { waitUntil } from '../support/wait-until';
import type { Fault, FaultRun } from './fault-run';
import type { ProxiedRequest } from './proxy';

const interceptCommit = ({ cluster }: FaultRun) =>
  cluster.proxy.interceptNext(cluster.createNameNodeCallMatcher('lake', 'rename2', /_delta_log\/\d+\.json/));
const isCompactionWrite = ({ appId, bytes }: ProxiedRequest) =>
  appId === 'lake' && bytes.includes('"operation":"OPTIMIZE"');

/** Kills the table builder just before or just after HDFS applies a commit. By default, the seed decides. */
async function killAtCommit(run: FaultRun, isBeforeCommit = run.pickRandom([true, false])) {
  const commit = await interceptCommit(run);
  if (!isBeforeCommit) await commit.dropResponse();
  run.cluster.getProcess('lake').sendSignal('SIGKILL');
  commit.disconnect();
}

/** Measures the time until a new order is in the table. */
const waitForTableRecovery = (run: FaultRun) =>
  run.measureRecovery(async () => {
    const [{ eventId }] = await run.loadGenerator.postToEveryState(run.loadGenerator.businessIds);
    const sql = `SELECT count(*) FROM orders WHERE eventId = '${eventId}'`;
    await waitUntil(async () => assert.deepEqual(await run.cluster.platform.queryRows(sql), [[1]]), 60_000, 500);
  });

export const LAKE_FAULTS: Fault[] = [
  {
    name: 'Lake killed during a commit',
    isInShortRun: true,
    async inject(run) {
      for (const isBeforeCommit of [true, false]) {
        await killAtCommit(run, isBeforeCommit);
        await waitForTableRecovery(run);
      }
    },
  },
  {
    name: 'Lake killed during a compaction',
    async inject(run) {
      (await run.cluster.proxy.interceptNext(isCompactionWrite)).release();
      await killAtCommit(run);
      await waitForTableRecovery(run);
    },
  },
  {
    name: "Second lake instance commits during the first one's commit",
    async inject(run) {
      const heldCommit = await interceptCommit(run);
      const secondLake = await run.cluster.startDuplicateProcess('lake');
      try {
        await waitForTableRecovery(run);
        heldCommit.release();
        for (let round = 0; round < 3; round++) await waitForTableRecovery(run);
      } finally {
        secondLake.kill('SIGKILL');
      }
    },
  },
];
