import type { ContainerUpload } from '@cdktf/provider-docker/lib/container';
import type { Image } from '@cdktf/provider-docker/lib/image';
import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { MIN_APP_MEMORY_MB } from '../topology/app-memory';
import { addHealthTargets, type AppProcess } from '../topology/app-process';
import { DEFAULT_NODE_IMAGE } from '../topology/images';
import { getAppAlias } from '../topology/names';
import { APP_PORTS } from '../topology/ports';
import { createRegionApps } from '../topology/region-apps';
import { createSharedApps } from '../topology/shared-apps';
import { createAppImage } from './app-image';
import { DOCKER_TARGET, getAppAliasUrl } from './docker-target';
import { Gateway, type GatewayProps } from './gateway';
import { HdfsCluster } from './hdfs-cluster';
import { HostContainer } from './host-container';
import type { KafkaRegion } from './kafka-region';
import { addOutput } from './output';
import { assertProp, createMemoryRange, PORT_RANGE, reserveUniqueName, validateProps } from './prop-validation';

export interface AppsProps {
  readonly hdfs: HdfsCluster;
  /** The regions to deploy a producer and ingestors for. */
  readonly regions: readonly KafkaRegion[];
  /**
   * Deploys the gateway, which authenticates POS clients, and its dispatch cluster. Set it in the stack that contains
   * HDFS. It also serves the regions of other stacks.
   * @default false
   */
  readonly gateway?: boolean | GatewayProps;
  /**
   * Deploys the stock reservation and order status services in each region.
   * @default false
   */
  readonly inventory?: boolean;
  /**
   * Deploys the activity service in each region. It writes the archive, the new accounts and the activity log.
   * @default false
   */
  readonly activity?: boolean;
  /**
   * The number of ingestors per region. The region's businesses are distributed among them, and are reassigned when
   * one fails.
   * @default 1
   */
  readonly ingestorCount?: number;
  /**
   * The retention period in Kafka of an order that every consumer group has consumed.
   * @default 168
   */
  readonly keepHours?: number;
  /**
   * The group ids of your own consumers. Kafka retains an order until each of these groups has consumed it.
   * @default none
   */
  readonly consumerGroups?: readonly string[];
  /**
   * The console's port on 127.0.0.1.
   * @default 8090
   */
  readonly consolePort?: number;
  /** @default 512 */
  readonly producerMemoryMb?: number;
  /** @default 1024 */
  readonly ingestorMemoryMb?: number;
  /**
   * The memory limit of each inventory, order-status and activity container.
   * @default 768
   */
  readonly serviceMemoryMb?: number;
  /** @default 1536 */
  readonly lakeMemoryMb?: number;
  /**
   * The console's memory limit. Each of its two concurrent queries gets half of the amount above 768 MB.
   * @default 1792
   */
  readonly consoleMemoryMb?: number;
  /**
   * Additional environment variables for every app, such as `{ OLH_QUERY_SECONDS: 60 }`.
   * @default none
   */
  readonly settings?: Readonly<Record<`OLH_${string}`, string | number>>;
  /**
   * The base image of the apps' images. It requires glibc, bash, and Node 26.14 or later. It also requires npm,
   * unless this machine runs Linux on the Docker engine's architecture.
   * @default the environment variable `OLH_BASE_IMAGE`, else `node` at a pinned tag
   */
  readonly baseImage?: string;
}

/** Deploys each region's apps and, in the stack that contains HDFS, the services that all regions share. */
export class Apps extends Construct {
  private readonly images = new Map<string, Image>();
  private readonly gateway: Gateway | undefined;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AppsProps,
  ) {
    super(scope, id);
    validateProps(props, {
      hdfs: 'object',
      regions: 'array',
      gateway: 'boolean or object',
      inventory: 'boolean',
      activity: 'boolean',
      consumerGroups: 'array',
      settings: 'object',
      baseImage: 'string',
      ingestorCount: [1, 32],
      keepHours: [1, 1e6],
      consolePort: PORT_RANGE,
      producerMemoryMb: createMemoryRange(MIN_APP_MEMORY_MB.producer),
      ingestorMemoryMb: createMemoryRange(MIN_APP_MEMORY_MB.ingestor),
      serviceMemoryMb: createMemoryRange(MIN_APP_MEMORY_MB['order-status']),
      lakeMemoryMb: createMemoryRange(MIN_APP_MEMORY_MB.lake),
      consoleMemoryMb: createMemoryRange(1024),
    });
    assertProp(props.hdfs instanceof HdfsCluster, 'hdfs', 'an HdfsCluster', props.hdfs);
    for (const group of props.consumerGroups ?? []) {
      assertProp(/^[^,]+$/.test(group), 'Each element of consumerGroups', 'a group id without a comma', group);
    }
    const isHdfsStack = TerraformStack.of(props.hdfs) === TerraformStack.of(this);
    const gatewayProps = props.gateway === true ? {} : props.gateway;
    this.gateway = gatewayProps
      ? this.addGateway(gatewayProps, isHdfsStack)
      : this.node.root.node.findAll().find((construct) => construct instanceof Gateway);
    for (const region of props.regions) this.addRegion(region);
    if (isHdfsStack) this.addSharedServices();
  }

  private addGateway(props: GatewayProps, isHdfsStack: boolean): Gateway {
    const isFirstApps = this.node.root.node.findAll().every((other) => other === this || !(other instanceof Apps));
    const expected = "set on the first Apps, in the HdfsCluster's stack; later Apps use that gateway automatically";
    assertProp(isHdfsStack && isFirstApps, 'gateway', expected, this.node.path);
    const gateway = new Gateway(this, 'gateway', props);
    addOutput(this, 'gateway_url', gateway.process.url);
    return gateway;
  }

  private addRegion(region: KafkaRegion): void {
    const { regionId, ports, cluster } = region;
    reserveUniqueName(this, `Region ${regionId}'s set of apps`, 'List each region once, in one Apps.');
    const { hdfs, ingestorCount = 1, inventory = false, activity = false } = this.props;
    const { keepHours, consumerGroups = [], producerMemoryMb, ingestorMemoryMb, serviceMemoryMb } = this.props;
    const apps = createRegionApps(DOCKER_TARGET, {
      regionId,
      kafka: cluster.topology,
      hdfs: hdfs.topology,
      dispatch: this.gateway?.cluster.topology,
      ports,
      ingestorCount,
      inventory,
      activity,
      retention: { OLH_KEEP_HOURS: keepHours, OLH_CONSUMER_GROUPS: [...consumerGroups] },
      memoryMb: {
        producer: producerMemoryMb,
        ingestor: ingestorMemoryMb,
        inventory: serviceMemoryMb,
        'order-status': serviceMemoryMb,
        activity: serviceMemoryMb,
      },
    });

    for (const app of apps) {
      // The console is on no region's network, so the ingestors check the health of their region's processes.
      const otherProcesses = [...cluster.processes, ...apps.filter((other) => other !== app)];
      this.addContainer(app.name === 'ingestor' ? addHealthTargets(DOCKER_TARGET, app, otherProcesses) : app, region);
      if (['producer', 'inventory', 'order-status'].includes(app.name)) {
        addOutput(this, `${app.name}_${regionId}`, app.url);
      }
    }
  }

  private addSharedServices(): void {
    const { gateway } = this;
    const { hdfs, consolePort = APP_PORTS.console, lakeMemoryMb, consoleMemoryMb } = this.props;
    const { lake, console: consoleApp } = createSharedApps(DOCKER_TARGET, {
      hdfs: hdfs.topology,
      dispatch: gateway?.cluster.topology,
      ingestorUrls: [getAppAliasUrl('ingestor')],
      consolePort,
      memoryMb: { lake: lakeMemoryMb, console: consoleMemoryMb },
    });
    const gatewayProcesses = gateway ? [...gateway.cluster.processes, gateway.process] : [];
    if (gateway) this.addContainer(gateway.process, undefined, gateway.uploads);
    this.addContainer(lake);
    this.addContainer(
      addHealthTargets(DOCKER_TARGET, consoleApp, [...hdfs.cluster.processes, ...gatewayProcesses, lake]),
    );
    addOutput(this, 'console', consoleApp.url);
  }

  /** Adds the app's container, attached only to the networks of the servers that it uses. */
  private addContainer(spec: AppProcess, region?: KafkaRegion, uploads?: readonly ContainerUpload[]): void {
    const { kafka, hdfs, dispatch } = spec.servers;
    const clusters = [
      kafka && region?.cluster,
      hdfs && this.props.hdfs.cluster,
      dispatch && this.gateway?.cluster,
    ].filter((cluster) => cluster !== undefined);
    const settings = Object.entries(this.props.settings ?? {}).map(([name, value]): [string, string] => [
      name,
      String(value),
    ]);
    new HostContainer(this, {
      processes: [{ ...spec, env: { ...spec.env, ...Object.fromEntries(settings) } }],
      image: this.getOrCreateImage(spec.software),
      networks: clusters.map(({ networkName }) => ({ name: networkName, aliases: [getAppAlias(spec.name)] })),
      dependsOn: clusters.flatMap((cluster) => cluster.registerClient(this)),
      uploads,
    });
  }

  private getOrCreateImage(app: string): Image {
    const { baseImage = process.env.OLH_BASE_IMAGE ?? DEFAULT_NODE_IMAGE } = this.props;
    const image = this.images.get(app) ?? createAppImage(this, app, baseImage);
    this.images.set(app, image);
    return image;
  }
}
