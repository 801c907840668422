import type { Properties } from './config-files';
import { formatHostPort, type Host } from './deployment-target';
import type { HdfsLayout } from './hdfs-layout';
import { PLATFORM_NAME } from './names';

const DURABILITY_CONFIG: Properties = {
  // This also syncs the unconfirmed lines of a writer that has crashed, which its successor treats as stored.
  'dfs.datanode.synconclose': true,
  'dfs.reformat.disabled': true,
  // With two DataNodes, the one with the higher load must still receive its replica.
  'dfs.namenode.redundancy.considerLoad': false,
  // A stale replica prevents re-replication until the next block report, by default for up to six hours.
  'dfs.blockreport.intervalMsec': 60_000,
};

const EFFICIENCY_CONFIG: Properties = {
  // The default costs a system call for every 4 KiB.
  'io.file.buffer.size': 128 * 1024,
  // The NameNode keeps each create's and append's result in its heap for retries, by default for ten minutes.
  'dfs.namenode.retrycache.expirytime.millis': 120_000,
  // Each WebHDFS request blocks one of these threads.
  'dfs.datanode.netty.worker.threads': 32,
  // HDFS user names are not accounts of the operating system, so resolving their groups would only log errors.
  'hadoop.security.group.mapping': 'org.apache.hadoop.security.NullGroupsMapping',
};

/** The defaults take from one to twenty minutes to detect a failure. */
const FAST_RECOVERY_CONFIG: Properties = {
  'dfs.heartbeat.interval': 1,
  // The NameNode lists a dead DataNode as a location for twice this interval plus ten heartbeats.
  'dfs.namenode.heartbeat.recheck-interval': 1000,
  'dfs.namenode.stale.datanode.interval': 5000,
  'dfs.namenode.avoid.read.stale.datanode': true,
  'dfs.namenode.avoid.write.stale.datanode': true,
  // A DataNode disconnects a writer that is idle for this long, and Hadoop's client sends a heartbeat every 30 s.
  'dfs.client.socket-timeout': 40_000,
  'ipc.client.connect.timeout': 2000,
  'ipc.client.connect.retry.interval': 200,
  'dfs.client.failover.sleep.base.millis': 200,
  'dfs.client.failover.sleep.max.millis': 800,
  'dfs.namenode.safemode.extension': 0,
  'dfs.namenode.replication.work.multiplier.per.iteration': 50,
  'dfs.namenode.replication.max-streams': 20,
  'dfs.namenode.replication.max-streams-hard-limit': 40,
  'dfs.namenode.reconstruction.pending.timeout-sec': 15,
};

/** A replaced container keeps its host name, but not its IP address. */
const HOST_NAME_ADDRESSING_CONFIG: Properties = {
  'dfs.client.use.datanode.hostname': true,
  'hadoop.security.token.service.use_ip': false,
};

export const DATA_NODE_TIMEOUTS: Properties = {
  // Times out calls to a hung NameNode.
  'ipc.client.rpc-timeout.ms': 6000,
  // A DataNode recovers blocks sequentially, and retries its connection to a dead DataNode for each of them.
  'ipc.client.connect.max.retries': 1,
  'ipc.client.connect.max.retries.on.timeouts': 0,
};

/** Returns the settings for HDFS clients other than the HDFS daemons. */
export const createHdfsClientConfig = (layout: HdfsLayout): Properties => ({
  ...createAddressConfig(layout),
  ...createWriteConfig(layout),
});

const createWriteConfig = ({ dataNodes }: HdfsLayout): Properties => ({
  'dfs.replication': Math.min(dataNodes.length, 2),
  // Hadoop's client replaces a failed DataNode if another one is available, and otherwise continues with one replica.
  'dfs.client.block.write.replace-datanode-on-failure.policy': 'ALWAYS',
  'dfs.client.block.write.replace-datanode-on-failure.best-effort': true,
});

/** Returns the settings with which a client finds the active NameNode. */
function createAddressConfig({ nameNodes, quorum }: HdfsLayout): Properties {
  const addresses = nameNodes.map((node) => formatHostPort(node.rpc));
  if (quorum.length === 0) return { 'fs.defaultFS': `hdfs://${addresses.join()}`, ...HOST_NAME_ADDRESSING_CONFIG };
  return {
    'fs.defaultFS': `hdfs://${PLATFORM_NAME}`,
    'dfs.nameservices': PLATFORM_NAME,
    [`dfs.ha.namenodes.${PLATFORM_NAME}`]: nameNodes.map(({ number }) => `nn${number}`).join(),
    ...Object.fromEntries(
      nameNodes.map(({ number, rpc }) => [
        `dfs.namenode.rpc-address.${PLATFORM_NAME}.nn${number}`,
        formatHostPort(rpc),
      ]),
    ),
    // Each WebHDFS request is a new client, which would otherwise try a dead NameNode first.
    [`dfs.client.failover.proxy.provider.${PLATFORM_NAME}`]:
      'org.apache.hadoop.hdfs.server.namenode.ha.RequestHedgingProxyProvider',
    ...HOST_NAME_ADDRESSING_CONFIG,
  };
}

function createFailoverConfig({ nameNodes, quorum }: HdfsLayout): Properties {
  return {
    ...Object.fromEntries(
      nameNodes.flatMap(({ number, web, failoverController }) => [
        [`dfs.namenode.http-address.${PLATFORM_NAME}.nn${number}`, formatHostPort(web)],
        [`dfs.ha.zkfc.port.${PLATFORM_NAME}.nn${number}`, String(failoverController.port)],
      ]),
    ),
    'dfs.namenode.shared.edits.dir': `qjournal://${quorum.map((node) => formatHostPort(node.journal)).join(';')}/${PLATFORM_NAME}`,
    // Otherwise the standby lags by up to three minutes, and stays in safe mode that long after a restart.
    'dfs.ha.tail-edits.in-progress': true,
    'dfs.ha.tail-edits.period': '1s',
    'dfs.journalnode.edit-cache-size.bytes': 8 * 2 ** 20,
    'dfs.ha.automatic-failover.enabled': true,
    'ha.zookeeper.quorum': quorum.map((node) => formatHostPort(node.zooKeeper)).join(),
    'ha.zookeeper.session-timeout.ms': 5000,
    // The JournalNodes accept one writer only, which is all the fencing that a NameNode needs.
    'dfs.ha.fencing.methods': 'shell(true)',
    // The controller would first wait 20 s for a hung NameNode's thread dump.
    'dfs.ha.zkfc.nn.http.timeout.ms': 0,
    'ha.health-monitor.rpc-timeout.ms': 5000,
    'ha.failover-controller.graceful-fence.rpc-timeout.ms': 2000,
    'ha.failover-controller.graceful-fence.connection.retries': 0,
  };
}

/**
 * Returns the settings common to all daemons. They include client settings: a DataNode is the client of a WebHDFS
 * write.
 */
export function createHdfsDaemonConfig(layout: HdfsLayout, host: Host): Properties {
  return {
    ...createAddressConfig(layout),
    ...createWriteConfig(layout),
    ...(layout.quorum.length > 0 && createFailoverConfig(layout)),
    'hadoop.tmp.dir': host.resolveDataDirectory('/tmp/hadoop'),
    'dfs.datanode.use.datanode.hostname': true,
    'dfs.namenode.datanode.registration.ip-hostname-check': false,
    ...DURABILITY_CONFIG,
    ...EFFICIENCY_CONFIG,
    ...FAST_RECOVERY_CONFIG,
  };
}

/**
 * Hadoop reads some settings only from core-site.xml and others only from hdfs-site.xml, so both files get all of them.
 */
export const createSiteFiles = (config: Properties): Record<string, Properties> => ({
  'core-site.xml': config,
  'hdfs-site.xml': config,
});
