import { formatJavaProperties } from './config-files';
import { type DeploymentTarget, type Endpoint, formatHostPort, formatPublishedHostPort } from './deployment-target';
import { buildJavaCommand, JAVA_FILES } from './java';
import {
  createDurabilityConfig,
  FAST_RECOVERY_CONFIG,
  LOGGING_CONFIG,
  SMALL_HEAP_CONFIG,
  TOPIC_CONFIG,
} from './kafka-config';
import { listNodeNumbers } from './names';
import type { ProcessSpec } from './process-spec';
import { formatShellCommand } from './shell';

export const DEFAULT_BROKER_HEAP_MB = 200;
export const KAFKA_DATA_PATH = '/var/lib/kafka/data';
const OFF_HEAP_MB = 568;
/**
 * The default is a third of the heap. The partitions of a thousand businesses then fill the old generation, which makes
 * every garbage collection a full one.
 */
const YOUNG_GENERATION_MB = 24;

/** Every node holds every partition. A business uses about 57 KB of heap, and the remainder is headroom for traffic. */
const BASE_HEAP_MB = 80;
const BUSINESSES_PER_MB = 10;

export interface KafkaOptions {
  /** Also the cluster id, and the prefix of each node's name. */
  readonly clusterName: string;
  /** Undefined for the dispatch cluster. */
  readonly regionId?: string;
  /** One port on the user's machine for each broker. */
  readonly publishedPorts: readonly number[];
  readonly heapMb: number;
}

export interface KafkaTopology {
  readonly processes: readonly ProcessSpec[];
  /** The endpoints that the apps connect to. */
  readonly brokers: readonly Endpoint[];
  /** The maximum number of business topics that fit in a broker's heap. */
  readonly maxBusinesses: number;
}

/** Describes a KRaft cluster in which every node is a broker, a controller and a voter. */
export function createKafkaTopology(target: DeploymentTarget, options: KafkaOptions): KafkaTopology {
  const { clusterName, regionId, publishedPorts, heapMb } = options;
  const nodes = listNodeNumbers(publishedPorts.length).map((id) => {
    const host = target.createHost(`${clusterName}Node${id}`);
    const external = host.createEndpoint(9094, publishedPorts[id - 1]);
    return { id, host, external, internal: host.createEndpoint(9092), controller: host.createEndpoint(9093) };
  });

  const processes = nodes.map(({ id, host, internal, controller, external }): ProcessSpec => {
    const configFile = `${host.configDirectory}/server.properties`;
    const logDirectory = `${host.resolveDataDirectory(KAFKA_DATA_PATH)}/log`;
    const nodeCountFile = formatShellCommand([`${host.resolveDataDirectory(KAFKA_DATA_PATH)}/node-count`]);
    const javaCommand = buildJavaCommand(target, host, 'kafka', heapMb);
    const formatCommand = [
      ...javaCommand,
      'kafka.tools.StorageTool',
      'format',
      '--cluster-id',
      clusterName,
      '--config',
      configFile,
    ];
    const serverProperties = formatJavaProperties({
      'process.roles': 'broker,controller',
      'node.id': id,
      'controller.quorum.voters': nodes.map((node) => `${node.id}@${formatHostPort(node.controller)}`).join(','),
      listeners: Object.entries({ INTERNAL: internal, CONTROLLER: controller, EXTERNAL: external })
        .map(([name, { port }]) => `${name}://${host.bindAddress}:${port}`)
        .join(','),
      'advertised.listeners': [
        `INTERNAL://${formatHostPort(internal)}`,
        `CONTROLLER://${formatHostPort(controller)}`,
        `EXTERNAL://${formatPublishedHostPort(external)}`,
      ].join(','),
      'listener.security.protocol.map': 'INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,EXTERNAL:PLAINTEXT',
      'inter.broker.listener.name': 'INTERNAL',
      'controller.listener.names': 'CONTROLLER',
      'log.dirs': logDirectory,
      ...createDurabilityConfig(nodes.length),
      ...TOPIC_CONFIG,
      ...FAST_RECOVERY_CONFIG,
      ...SMALL_HEAP_CONFIG,
    });
    return {
      id: `kafka-${regionId ?? 'dispatch'}-${id}`,
      name: 'kafka',
      regionId,
      software: 'kafka',
      host,
      files: {
        ...JAVA_FILES,
        'server.properties': serverProperties,
        'log4j2.properties': formatJavaProperties(LOGGING_CONFIG),
      },
      env: {},
      setup: [
        `${formatShellCommand(['test', '-f', `${logDirectory}/meta.properties`])} || ${formatShellCommand(formatCommand)}`,
        // New voters with empty logs could outvote the voters that have the topic metadata.
        `test -s ${nodeCountFile} || echo ${nodes.length} >${nodeCountFile}`,
        `[ "$(<${nodeCountFile})" = ${nodes.length} ] || { echo "This cluster has $(<${nodeCountFile}) nodes, which can't change"; exit 1; }`,
      ],
      command: [...javaCommand, `-Xmn${YOUNG_GENERATION_MB}m`, 'kafka.Kafka', configFile],
      endpoints: [internal, controller, external],
      volumePath: KAFKA_DATA_PATH,
      url: `kafka://${formatPublishedHostPort(external)}`,
      health: { endpoint: internal },
      memoryMb: heapMb + OFF_HEAP_MB,
    };
  });

  const maxBusinesses = (heapMb - BASE_HEAP_MB) * BUSINESSES_PER_MB;
  return { processes, brokers: nodes.map((node) => node.internal), maxBusinesses };
}
