import { type DeploymentTarget, formatHostPort } from './deployment-target';
import { buildHadoopJavaCommand, createHadoopProcess } from './hadoop-daemon';
import { createHdfsDaemonConfig, createSiteFiles } from './hdfs-config';
import type { HdfsLayout, NameNode } from './hdfs-layout';
import type { ProcessSpec } from './process-spec';
import { buildWaitCommand, formatShellCommand } from './shell';

const DATA_PATH = '/hadoop/dfs/name';
const NAME_NODE_CLASS = 'org.apache.hadoop.hdfs.server.namenode.NameNode';
const FAILOVER_CONTROLLER_CLASS = 'org.apache.hadoop.hdfs.tools.DFSZKFailoverController';
const CONTROLLER_HEAP_MB = 64;
const EXIT_ALREADY_FORMATTED = 2;
const STATE_PATH = '/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState';
/** A standby can take over only once it has left safe mode, and a DataNode has registered with it. */
const READY_PATTERNS = ['"FSState" : "Operational"', '"NumLiveDataNodes" : [1-9]'];

/** Returns a NameNode and, with failover, the failover controller that monitors it. */
export function createNameNodeProcesses(
  target: DeploymentTarget,
  layout: HdfsLayout,
  node: NameNode,
  heapMb: number,
): ProcessSpec[] {
  const { number, host, rpc, web, failoverController } = node;
  const failover = layout.quorum.length > 0;
  const config = createSiteFiles({
    ...createHdfsDaemonConfig(layout, host),
    ...(failover ? { 'dfs.ha.namenode.id': `nn${number}` } : { 'dfs.namenode.http-address': formatHostPort(web) }),
    'dfs.namenode.name.dir': host.resolveDataDirectory(DATA_PATH),
    'dfs.namenode.rpc-bind-host': host.bindAddress,
    'dfs.namenode.http-bind-host': host.bindAddress,
  });

  const nameNode = createHadoopProcess(target, {
    name: 'namenode',
    number,
    host,
    heapMb,
    mainArguments: [NAME_NODE_CLASS],
    config,
    setup: [
      ...layout.quorum.map(({ journal }) => buildWaitCommand({ endpoint: journal })),
      `if ! ${formatShellCommand(['test', '-f', `${host.resolveDataDirectory(DATA_PATH)}/current/VERSION`])}; then`,
      ...buildInitializationCommands(buildHadoopJavaCommand(target, host, heapMb), layout, node),
      'fi',
    ],
    endpoints: [rpc, web],
    volumePath: DATA_PATH,
    // In a local run, the ingestor's readiness check covers these conditions and reports the cause.
    health: { endpoint: web, path: STATE_PATH, bodyPatterns: target.kind === 'docker' ? READY_PATTERNS : [] },
  });
  if (!failover) return [nameNode];

  const formatZooKeeper = [
    ...buildHadoopJavaCommand(target, host, CONTROLLER_HEAP_MB),
    FAILOVER_CONTROLLER_CLASS,
    '-formatZK',
  ];
  const controller = createHadoopProcess(target, {
    name: 'zkfc',
    number,
    host,
    heapMb: CONTROLLER_HEAP_MB,
    mainArguments: [FAILOVER_CONTROLLER_CLASS],
    config,
    setup: [
      buildWaitCommand({ endpoint: rpc }),
      `${formatShellCommand([...formatZooKeeper, '-nonInteractive'])} || [ $? = ${EXIT_ALREADY_FORMATTED} ]`,
    ],
    endpoints: [failoverController],
    health: { endpoint: failoverController },
  });
  return [nameNode, controller];
}

/**
 * Returns the commands that initialize an empty NameNode directory. Without `-force`, formatting fails if the journals
 * contain data, so a first NameNode that has lost its volume bootstraps from the second instead.
 */
function buildInitializationCommands(javaCommand: readonly string[], layout: HdfsLayout, node: NameNode): string[] {
  const buildCommand = (action: string): string =>
    formatShellCommand([...javaCommand, NAME_NODE_CLASS, action, '-nonInteractive']);
  const peer = layout.nameNodes.find((other) => other !== node);
  if (peer === undefined) return [buildCommand('-format')];
  const bootstrapFromPeer = `${buildWaitCommand({ endpoint: peer.web, path: '/isActive' })}; ${buildCommand('-bootstrapStandby')}`;
  return [node.number === 1 ? `${buildCommand('-format')} || { ${bootstrapFromPeer}; }` : bootstrapFromPeer];
}
