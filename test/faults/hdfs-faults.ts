import assert from 'node:assert/strict';
import { runHadoopTool } from '../support/hadoop-tools';
import { getExpectedDayFilePath } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import type { Fault, FaultRun } from './fault-run';

const OUTAGE_MS = 60_000;
/** The protobuf encoding of `lastPacketInBlock: true, dataLen: 0`. */
const LAST_PACKET_FIELDS = Buffer.from([0x18, 1, 0x25, 0, 0, 0, 0]);

async function waitUntilBlocked({ cluster }: FaultRun, businessId: string, expectedCause: RegExp) {
  await waitUntil(
    async () => {
      const { healthy, regions } = await cluster.platform.getStatus();
      assert.match(regions[0].waits.find((blocked) => blocked.businessId === businessId)?.cause ?? '', expectedCause);
      assert.equal(healthy, false);
    },
    60_000,
    500,
  );
}

/** Waits until every block of the day files has two replicas, while the clients keep posting. */
async function waitUntilReplicated({ cluster, loadGenerator }: FaultRun) {
  for (const path of new Set(loadGenerator.acknowledgements.map(({ order }) => getExpectedDayFilePath(order)))) {
    await waitUntil(
      async () => {
        for (const { names, corrupt } of await cluster.platform.hdfs.listBlocks(path)) {
          assert.deepEqual([names.length, corrupt], [2, false], path);
        }
      },
      200_000,
      500,
    );
  }
}

/** Checks the day files with `hdfs fsck`, and reads them with `hdfs dfs -cat`, which verifies their checksums. */
async function verifyWithHadoopTools({ cluster, loadGenerator }: FaultRun) {
  const report = await runHadoopTool(cluster, 'org.apache.hadoop.hdfs.tools.DFSck', '/orders', '-openforwrite');
  assert.match(report, /Corrupt blocks:\s+0\n[^]*is HEALTHY/);
  const paths = new Set(loadGenerator.acknowledgements.map(({ order }) => getExpectedDayFilePath(order)));
  const contents = await runHadoopTool(cluster, 'org.apache.hadoop.fs.FsShell', '-cat', ...paths);
  assert.equal(contents.split('\n').length - 1, loadGenerator.acknowledgements.length);
}

export const HDFS_FAULTS: Fault[] = [
  {
    name: 'Connection closed during an append',
    async inject(run) {
      (await run.interceptMidAppend()).disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Append response lost',
    async inject(run) {
      const append = await run.cluster.proxy.interceptNext(run.cluster.isAppend);
      await append.dropResponse();
      append.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Connection closed while closing a block',
    async inject(run) {
      const close = await run.cluster.proxy.interceptNext(
        ({ appId, bytes }) => appId.startsWith('ingestor') && bytes.includes(LAST_PACKET_FIELDS),
      );
      if (run.pickRandom([true, false])) await close.dropResponse();
      close.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Sync response lost',
    async inject(run) {
      const { proxy, createNameNodeCallMatcher } = run.cluster;
      const sync = await proxy.interceptNext(createNameNodeCallMatcher('ingestor', 'fsync'));
      await sync.dropResponse();
      sync.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Active NameNode killed during a sync, with files open',
    isInShortRun: true,
    async inject(run) {
      const { proxy, createNameNodeCallMatcher } = run.cluster;
      const nameNode = await run.cluster.findActiveNameNode();
      const sync = await proxy.interceptNext(createNameNodeCallMatcher('ingestor', 'fsync'));
      if (run.pickRandom([true, false])) await sync.dropResponse();
      await nameNode.stop('SIGKILL');
      sync.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Active NameNode suspended with files open, then resumed',
    async inject(run) {
      const nameNode = await run.cluster.findActiveNameNode();
      nameNode.sendSignal('SIGSTOP');
      await run.waitForRecovery();
      nameNode.sendSignal('SIGCONT');
      await run.waitForRecovery();
    },
  },
  {
    name: 'Safe mode',
    async inject(run) {
      await run.cluster.runDfsAdmin('-safemode', 'enter');
      await waitUntilBlocked(run, run.loadGenerator.businessIds[0], /safe mode/i).finally(() =>
        run.cluster.runDfsAdmin('-safemode', 'leave'),
      );
      await run.waitForRecovery();
    },
  },
  {
    name: 'DataNode killed during an append',
    async inject(run) {
      const append = await run.interceptMidAppend();
      const dataNode = run.cluster.getProcessByPort(append.port);
      await dataNode.stop('SIGKILL');
      append.disconnect();
      await run.waitForRecovery();
      dataNode.start();
      await waitUntilReplicated(run);
    },
    verifyFinalState: verifyWithHadoopTools,
  },
  {
    name: 'DataNode suspended during an append, then resumed',
    async inject(run) {
      const append = await run.interceptMidAppend();
      const dataNode = run.pickRandom(run.cluster.getProcesses('datanode'));
      dataNode.sendSignal('SIGSTOP');
      append.release();
      await run.waitForRecovery();
      dataNode.sendSignal('SIGCONT');
      await run.waitForRecovery();
      await waitUntilReplicated(run);
    },
    verifyFinalState: verifyWithHadoopTools,
  },
  {
    name: 'DataNode and ingestor killed during an append',
    async inject(run) {
      const append = await run.interceptMidAppend();
      const dataNode = run.pickRandom(run.cluster.getProcesses('datanode'));
      await dataNode.stop('SIGKILL');
      run.cluster.getProcessById(append.appId).sendSignal('SIGKILL');
      append.disconnect();
      await run.waitForRecovery();
      dataNode.start();
      await waitUntilReplicated(run);
    },
    verifyFinalState: verifyWithHadoopTools,
  },
  {
    name: 'Both DataNodes down for a minute',
    async inject(run) {
      const dataNodes = run.cluster.getProcesses('datanode');
      await Promise.all(dataNodes.map((dataNode) => dataNode.stop('SIGKILL')));
      const endsAt = Date.now() + OUTAGE_MS;
      while (Date.now() < endsAt) await run.waitForTraffic();
      await waitUntilBlocked(run, run.loadGenerator.businessIds[0], /HDFS/);
      for (const dataNode of dataNodes) dataNode.start();
      await run.waitForRecovery();
      await waitUntilReplicated(run);
    },
  },
  {
    name: "Quota exceeded on one business's directory",
    async inject(run) {
      const { hdfs } = run.cluster.platform;
      const [limitedBusinessId, ...otherBusinessIds] = run.loadGenerator.businessIds;
      const setQuota = (storagespacequota: string) =>
        hdfs.sendRequest('PUT', `/orders/091/${limitedBusinessId}`, 'SETQUOTA', { storagespacequota });
      await setQuota('1');
      // An open block is already counted against the quota, so only a new file exceeds it.
      const blockedOrders = await run.loadGenerator.postOrders({ businessId: limitedBusinessId, stateId: '110030' });
      await waitUntilBlocked(run, limitedBusinessId, /quota/i);
      await run.waitForRecovery(otherBusinessIds);
      await setQuota('-1');
      await Promise.all([run.waitForRecovery(), run.waitUntilIngested(blockedOrders)]);
    },
  },
];
