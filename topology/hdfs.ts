import type { Properties } from './config-files';
import type { DeploymentTarget, Endpoint } from './deployment-target';
import { createHadoopProcess } from './hadoop-daemon';
import { createHdfsClientConfig, createHdfsDaemonConfig, createSiteFiles, DATA_NODE_TIMEOUTS } from './hdfs-config';
import { createHdfsLayout, type DataNode, type HdfsLayout, type HdfsOptions } from './hdfs-layout';
import { createNameNodeProcesses } from './hdfs-name-node';
import { createQuorumProcesses } from './hdfs-quorum';
import type { ProcessSpec } from './process-spec';

const DATA_PATH = '/hadoop/dfs/data';

export interface HdfsTopology {
  readonly processes: readonly ProcessSpec[];
  /** Each NameNode's WebHDFS port. */
  readonly webHdfs: readonly Endpoint[];
  readonly clientConfig: Properties;
}

export function createHdfsTopology(target: DeploymentTarget, options: HdfsOptions): HdfsTopology {
  const layout = createHdfsLayout(target, options);
  return {
    processes: [
      ...layout.quorum.flatMap((node) => createQuorumProcesses(target, layout, node)),
      ...layout.nameNodes.flatMap((node) => createNameNodeProcesses(target, layout, node, options.nameNodeHeapMb)),
      ...layout.dataNodes.map((node) => createDataNodeProcess(target, layout, node, options.dataNodeHeapMb)),
    ],
    webHdfs: layout.nameNodes.map((node) => node.web),
    clientConfig: createHdfsClientConfig(layout),
  };
}

function createDataNodeProcess(
  target: DeploymentTarget,
  layout: HdfsLayout,
  node: DataNode,
  heapMb: number,
): ProcessSpec {
  const { number, host, data, ipc, web } = node;
  return createHadoopProcess(target, {
    name: 'datanode',
    number,
    host,
    heapMb,
    mainArguments: ['org.apache.hadoop.hdfs.server.datanode.DataNode'],
    config: createSiteFiles({
      ...createHdfsDaemonConfig(layout, host),
      ...DATA_NODE_TIMEOUTS,
      'dfs.datanode.data.dir': host.resolveDataDirectory(DATA_PATH),
      'dfs.datanode.hostname': host.address,
      'dfs.datanode.address': `${host.bindAddress}:${data.port}`,
      'dfs.datanode.ipc.address': `${host.bindAddress}:${ipc.port}`,
      'dfs.datanode.http.address': `${host.bindAddress}:${web.port}`,
    }),
    endpoints: [data, ipc, web],
    volumePath: DATA_PATH,
    health: { endpoint: web, path: '/jmx?qry=java.lang:type=Memory' },
  });
}
