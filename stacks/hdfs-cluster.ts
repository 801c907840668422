import { Construct } from 'constructs';
import { createHdfsTopology, type HdfsTopology } from '../topology/hdfs';
import { HDFS_DEFAULTS } from '../topology/hdfs-layout';
import { HDFS_NAME } from '../topology/names';
import { createYarnProcesses, YARN_DEFAULTS } from '../topology/yarn';
import { DOCKER_TARGET } from './docker-target';
import { addOutput } from './output';
import { applyDefaults, createMemoryRange, PORT_RANGE, reserveUniqueName, validateProps } from './prop-validation';
import { ServerCluster } from './server-cluster';

export interface HdfsClusterProps {
  /**
   * With two or more DataNodes, each block has two replicas.
   * @default 2
   */
  readonly dataNodeCount?: number;
  /** @default 512 */
  readonly nameNodeHeapMb?: number;
  /** @default 384 */
  readonly dataNodeHeapMb?: number;
  /**
   * The first NameNode's web UI and WebHDFS port on 127.0.0.1.
   * @default 9870
   */
  readonly webPort?: number;
  /**
   * The first NameNode's RPC port on 127.0.0.1.
   * @default 9000
   */
  readonly rpcPort?: number;
  /**
   * 0 disables YARN.
   * @default 2
   */
  readonly nodeManagerCount?: number;
  /**
   * The memory that each NodeManager can allocate to jobs.
   * @default 1024
   */
  readonly nodeManagerMemoryMb?: number;
  /** @default 2 */
  readonly nodeManagerVcores?: number;
  /** @default 8032 */
  readonly resourceManagerRpcPort?: number;
  /** @default 8088 */
  readonly resourceManagerWebPort?: number;
  /**
   * An image with the layout of `apache/hadoop`.
   * @default the fallback image if `olh images build` has built it on this engine, else `ghcr.io/apache/hadoop` at a
   * pinned tag
   */
  readonly image?: string;
}

/** HDFS with automatic failover, and YARN. All regions share it. */
export class HdfsCluster extends Construct {
  readonly cluster: ServerCluster;
  /** @internal */
  readonly topology: HdfsTopology;

  constructor(scope: Construct, id: string, props: HdfsClusterProps = {}) {
    super(scope, id);
    validateProps(props, {
      dataNodeCount: [1, 100],
      nameNodeHeapMb: createMemoryRange(128),
      dataNodeHeapMb: createMemoryRange(128),
      webPort: PORT_RANGE,
      rpcPort: PORT_RANGE,
      nodeManagerCount: [0, 100],
      nodeManagerMemoryMb: createMemoryRange(1024),
      nodeManagerVcores: [1, 1024],
      resourceManagerRpcPort: PORT_RANGE,
      resourceManagerWebPort: PORT_RANGE,
      image: 'string',
    });
    reserveUniqueName(this, 'HDFS', 'Create one HdfsCluster, and pass it to every Apps.');

    const options = applyDefaults({ ...HDFS_DEFAULTS, ...YARN_DEFAULTS }, props);
    this.topology = createHdfsTopology(DOCKER_TARGET, options);
    const { clientConfig } = this.topology;
    const yarn = options.nodeManagerCount > 0 ? createYarnProcesses(DOCKER_TARGET, this.topology, options) : [];
    const processes = [...this.topology.processes, ...yarn];
    this.cluster = new ServerCluster(this, 'cluster', {
      name: HDFS_NAME,
      software: 'hadoop',
      image: props.image,
      processes,
    });

    for (const { id: processId, name, url } of processes) {
      if (processId === 'namenode-1' || name === 'resourcemanager') addOutput(this, name, url);
    }
    addOutput(this, 'hdfs_client_network', this.cluster.networkName);
    addOutput(this, 'hdfs_client_settings', clientConfig);
  }
}
