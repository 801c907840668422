import type { DeploymentTarget, Endpoint, Host } from './deployment-target';
import { getHdfsHostName, listNodeNumbers } from './names';

export interface HdfsOptions {
  /** Runs two NameNodes and three quorum nodes instead of one NameNode. */
  readonly failover: boolean;
  readonly dataNodeCount: number;
  readonly nameNodeHeapMb: number;
  readonly dataNodeHeapMb: number;
  /** The first NameNode's ports on the user's machine. */
  readonly webPort: number;
  readonly rpcPort: number;
}

export const HDFS_DEFAULTS: HdfsOptions = {
  failover: true,
  dataNodeCount: 2,
  nameNodeHeapMb: 512,
  dataNodeHeapMb: 384,
  webPort: 9870,
  rpcPort: 9000,
};

type Node<Port extends string> = { readonly number: number; readonly host: Host } & Readonly<Record<Port, Endpoint>>;

export type NameNode = Node<'rpc' | 'web' | 'failoverController'>;
export type DataNode = Node<'data' | 'ipc' | 'web'>;
export type QuorumNode = Node<'journal' | 'journalWeb' | 'zooKeeper' | 'zooKeeperPeer' | 'zooKeeperElection'>;

/** The hosts and endpoints of the HDFS daemons. */
export interface HdfsLayout {
  readonly nameNodes: readonly NameNode[];
  readonly dataNodes: readonly DataNode[];
  /** Empty without failover. */
  readonly quorum: readonly QuorumNode[];
}

export function createHdfsLayout(target: DeploymentTarget, options: HdfsOptions): HdfsLayout {
  const createHosts = (role: string, count: number): { number: number; host: Host }[] =>
    listNodeNumbers(count).map((number) => ({ number, host: target.createHost(getHdfsHostName(role, number)) }));
  return {
    nameNodes: createHosts('NameNode', options.failover ? 2 : 1).map(({ number, host }) => ({
      number,
      host,
      rpc: host.createEndpoint(9000, number === 1 ? options.rpcPort : undefined),
      web: host.createEndpoint(9870, number === 1 ? options.webPort : undefined),
      failoverController: host.createEndpoint(8019),
    })),
    dataNodes: createHosts('DataNode', options.dataNodeCount).map(({ number, host }) => ({
      number,
      host,
      data: host.createEndpoint(9866),
      ipc: host.createEndpoint(9867),
      web: host.createEndpoint(9864),
    })),
    quorum: createHosts('Quorum', options.failover ? 3 : 0).map(({ number, host }) => ({
      number,
      host,
      journal: host.createEndpoint(8485),
      journalWeb: host.createEndpoint(8480),
      zooKeeper: host.createEndpoint(2181),
      zooKeeperPeer: host.createEndpoint(2888),
      zooKeeperElection: host.createEndpoint(3888),
    })),
  };
}
