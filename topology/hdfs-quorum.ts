import { formatJavaProperties } from './config-files';
import { type DeploymentTarget, formatHostPort } from './deployment-target';
import { createHadoopProcess } from './hadoop-daemon';
import { createHdfsDaemonConfig, createSiteFiles } from './hdfs-config';
import type { HdfsLayout, QuorumNode } from './hdfs-layout';
import type { ProcessSpec } from './process-spec';
import { formatShellCommand } from './shell';

const DATA_PATH = '/hadoop/quorum';

/**
 * Returns the processes that failover requires: a JournalNode for the shared edit log, and ZooKeeper for leader
 * election.
 */
export function createQuorumProcesses(target: DeploymentTarget, layout: HdfsLayout, node: QuorumNode): ProcessSpec[] {
  const { number, host } = node;
  const zooKeeperDirectory = `${host.resolveDataDirectory(DATA_PATH)}/zookeeper`;
  const commonOptions = { number, host, volumePath: DATA_PATH };

  const journalNode = createHadoopProcess(target, {
    ...commonOptions,
    name: 'journalnode',
    heapMb: 128,
    mainArguments: ['org.apache.hadoop.hdfs.qjournal.server.JournalNode'],
    config: createSiteFiles({
      ...createHdfsDaemonConfig(layout, host),
      'dfs.journalnode.edits.dir': `${host.resolveDataDirectory(DATA_PATH)}/journal`,
      'dfs.journalnode.rpc-address': formatHostPort(node.journal),
      'dfs.journalnode.rpc-bind-host': host.bindAddress,
      'dfs.journalnode.http-address': formatHostPort(node.journalWeb),
      'dfs.journalnode.http-bind-host': host.bindAddress,
    }),
    endpoints: [node.journal, node.journalWeb],
    health: { endpoint: node.journalWeb, path: '/jmx?qry=java.lang:type=Memory' },
  });

  const peers = layout.quorum.map((peer): [string, string] => [
    `server.${peer.number}`,
    `${formatHostPort(peer.zooKeeperPeer)}:${peer.zooKeeperElection.port}`,
  ]);
  const zooKeeper = createHadoopProcess(target, {
    ...commonOptions,
    name: 'zookeeper',
    heapMb: 64,
    mainArguments: ['org.apache.zookeeper.server.quorum.QuorumPeerMain', `${host.configDirectory}/zoo.cfg`],
    config: {},
    files: {
      'zoo.cfg': formatJavaProperties({
        dataDir: zooKeeperDirectory,
        clientPortAddress: host.bindAddress,
        clientPort: node.zooKeeper.port,
        tickTime: 1000,
        initLimit: 20,
        syncLimit: 5,
        'admin.enableServer': false,
        'autopurge.purgeInterval': 24,
        ...Object.fromEntries(peers),
      }),
    },
    setup: [
      formatShellCommand(['mkdir', '-p', zooKeeperDirectory]),
      `echo ${number} >${formatShellCommand([`${zooKeeperDirectory}/myid`])}`,
    ],
    endpoints: [node.zooKeeper, node.zooKeeperPeer, node.zooKeeperElection],
    health: { endpoint: node.zooKeeper },
  });

  return [journalNode, zooKeeper];
}
