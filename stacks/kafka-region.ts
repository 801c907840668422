import { Construct } from 'constructs';
import { getKafkaClusterName } from '../topology/names';
import { getRegionPorts, type RegionPorts } from '../topology/ports';
import { BROKER_CLUSTER_RULES, BrokerCluster, type BrokerClusterProps } from './broker-cluster';
import { addOutput } from './output';
import { applyDefaults, assertProp, PORT_RANGE, reserveUniqueName, validateProps } from './prop-validation';

export interface KafkaRegionProps extends BrokerClusterProps {
  /** Three digits, as in the region's orders. */
  readonly regionId: string;
  /**
   * The producer's port on 127.0.0.1.
   * @default 8081 for region 091, else 20000 + regionId × 10
   */
  readonly producerPort?: number;
  /**
   * The first ingestor's port on 127.0.0.1.
   * @default 8080 for region 091, else 20001 + regionId × 10
   */
  readonly ingestorPort?: number;
  /**
   * The inventory service's port on 127.0.0.1.
   * @default 8082 for region 091, else 20002 + regionId × 10
   */
  readonly inventoryPort?: number;
  /**
   * The order status service's port on 127.0.0.1.
   * @default 8083 for region 091, else 20003 + regionId × 10
   */
  readonly orderStatusPort?: number;
  /**
   * The first broker's port on 127.0.0.1. The other brokers use the subsequent ports.
   * @default 9091 for region 091, else 20004 + regionId × 10
   */
  readonly firstBrokerPort?: number;
}

/** One region's Kafka cluster and ports. Pass it to `Apps` to deploy the region's producer and ingestors. */
export class KafkaRegion extends Construct {
  readonly regionId: string;
  readonly ports: RegionPorts;
  readonly cluster: BrokerCluster;

  constructor(scope: Construct, id: string, props: KafkaRegionProps) {
    super(scope, id);
    const { regionId } = props;
    const isRegionId = typeof regionId === 'string' && /^[0-9]{3}$/.test(regionId);
    assertProp(isRegionId, 'regionId', '3 digits in a string, such as "091"', regionId);
    validateProps(props, {
      ...BROKER_CLUSTER_RULES,
      regionId: 'string',
      producerPort: PORT_RANGE,
      ingestorPort: PORT_RANGE,
      inventoryPort: PORT_RANGE,
      orderStatusPort: PORT_RANGE,
      firstBrokerPort: [1, 65_530],
    });
    reserveUniqueName(this, `Region ${regionId}`, 'Remove one, or give it another regionId.');

    this.regionId = regionId;
    this.ports = applyDefaults(getRegionPorts(regionId), {
      producer: props.producerPort,
      ingestor: props.ingestorPort,
      inventory: props.inventoryPort,
      orderStatus: props.orderStatusPort,
      firstBroker: props.firstBrokerPort,
    });
    const identity = { clusterName: getKafkaClusterName(regionId), regionId, firstPort: this.ports.firstBroker };
    this.cluster = new BrokerCluster(this, 'cluster', identity, props);
    addOutput(this, `kafka_${regionId}`, this.cluster.processes.map(({ url }) => new URL(url).host).join());
  }
}
