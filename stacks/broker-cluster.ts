import type { Construct } from 'constructs';
import { createKafkaTopology, DEFAULT_BROKER_HEAP_MB, type KafkaTopology } from '../topology/kafka';
import { DOCKER_TARGET } from './docker-target';
import { assertProp, createMemoryRange, type PropRules } from './prop-validation';
import { ServerCluster } from './server-cluster';

const NODE_COUNTS = [1, 3, 5];

export interface BrokerClusterProps {
  /**
   * 1, 3 or 5. Each node is a broker and a KRaft voter. The count cannot change once the cluster has data.
   * @default 3
   */
  readonly nodeCount?: number;
  /**
   * The maximum JVM heap size of each node.
   * @default 200
   */
  readonly heapMb?: number;
  /**
   * An image with the layout of `apache/kafka`.
   * @default the fallback image if `olh images build` has built it on this engine, else `apache/kafka` at a pinned tag
   */
  readonly image?: string;
}

export const BROKER_CLUSTER_RULES: PropRules<BrokerClusterProps> = {
  nodeCount: [1, 5],
  heapMb: createMemoryRange(128),
  image: 'string',
};

export interface KafkaIdentity {
  readonly clusterName: string;
  readonly regionId?: string;
  /** The first node's port on 127.0.0.1. The other nodes use the subsequent ports. */
  readonly firstPort: number;
}

/** A KRaft cluster on a dedicated network. */
export class BrokerCluster extends ServerCluster {
  /** @internal */
  readonly topology: KafkaTopology;

  constructor(scope: Construct, id: string, identity: KafkaIdentity, props: BrokerClusterProps) {
    const { nodeCount = 3, heapMb = DEFAULT_BROKER_HEAP_MB, image } = props;
    const expected =
      '1, 3 or 5, since an even number of voters tolerates no more failures than the next lower odd number';
    assertProp(NODE_COUNTS.includes(nodeCount), 'nodeCount', expected, nodeCount);

    const publishedPorts = Array.from({ length: nodeCount }, (_, index) => identity.firstPort + index);
    const topology = createKafkaTopology(DOCKER_TARGET, { ...identity, publishedPorts, heapMb });
    super(scope, id, { name: identity.clusterName, software: 'kafka', image, processes: topology.processes });
    this.topology = topology;
  }
}
