import { formatHadoopXml, formatJavaProperties, type Properties } from './config-files';
import { type DeploymentTarget, type Endpoint, formatPublishedHostPort, type Host } from './deployment-target';
import { buildJavaCommand, JAVA_FILES } from './java';
import type { HealthCheck, ProcessSpec } from './process-spec';

/** The daemons run as this user, which makes it the file system's superuser. */
export const HADOOP_SUPERUSER = 'hadoop';

const OFF_HEAP_MB = 320;
/** The C2 compiler uses a third of a busy daemon's CPU time for minutes, and does not make appends faster. */
const C1_COMPILER_ONLY = '-XX:TieredStopAtLevel=1';

export const HADOOP_OPEN_MODULES = ['lang', 'util', 'io', 'net'].map(
  (name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`,
);

const LOGGING_CONFIG: Properties = {
  'log4j.rootLogger': 'WARN,out',
  'log4j.appender.out': 'org.apache.log4j.ConsoleAppender',
  'log4j.appender.out.Target': 'System.err',
  'log4j.appender.out.layout': 'org.apache.log4j.PatternLayout',
  'log4j.appender.out.layout.ConversionPattern': '%d{ISO8601} %p %c{1} %m%n',
  'log4j.logger.org.apache.hadoop.ha': 'INFO',
  'log4j.logger.org.apache.hadoop.mapreduce.Job': 'INFO',
  'log4j.logger.org.apache.hadoop.util.NativeCodeLoader': 'ERROR',
  // While a node is unavailable, these loggers would warn on every append.
  'log4j.logger.org.apache.hadoop.hdfs.server.namenode.ha.RequestHedgingProxyProvider': 'ERROR',
  'log4j.logger.org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicy': 'ERROR',
  'log4j.logger.org.apache.hadoop.hdfs.protocol.BlockStoragePolicy': 'ERROR',
  'log4j.logger.org.apache.hadoop.hdfs.DataStreamer': 'ERROR',
};

export interface HadoopDaemon {
  readonly name: string;
  readonly number: number;
  readonly host: Host;
  readonly heapMb: number;
  /** Memory for other processes that run in the same container. */
  readonly extraMemoryMb?: number;
  /** JVM options, the main class and its arguments. */
  readonly mainArguments: readonly string[];
  /** Settings by `*-site.xml` file name. */
  readonly config: Readonly<Record<string, Properties>>;
  readonly files?: Readonly<Record<string, string>>;
  readonly setup?: readonly string[];
  readonly endpoints: readonly Endpoint[];
  readonly volumePath?: string;
  readonly health: HealthCheck;
}

export const buildHadoopJavaCommand = (target: DeploymentTarget, host: Host, heapMb: number): string[] => [
  ...buildJavaCommand(target, host, 'hadoop', heapMb),
  ...HADOOP_OPEN_MODULES,
  C1_COMPILER_ONLY,
];

export function createHadoopProcess(target: DeploymentTarget, daemon: HadoopDaemon): ProcessSpec {
  const { name, number, host, heapMb, health } = daemon;
  const xmlFiles = Object.entries(daemon.config).map(([file, config]): [string, string] => [
    file,
    formatHadoopXml(config),
  ]);
  return {
    id: `${name}-${number}`,
    name,
    software: 'hadoop',
    host,
    files: {
      ...JAVA_FILES,
      ...Object.fromEntries(xmlFiles),
      ...daemon.files,
      'log4j.properties': formatJavaProperties(LOGGING_CONFIG),
    },
    env: { HADOOP_USER_NAME: HADOOP_SUPERUSER },
    setup: daemon.setup ?? [],
    command: [...buildHadoopJavaCommand(target, host, heapMb), ...daemon.mainArguments],
    endpoints: daemon.endpoints,
    volumePath: daemon.volumePath,
    url: `${health.path === undefined ? 'tcp' : 'http'}://${formatPublishedHostPort(health.endpoint)}`,
    health,
    memoryMb: heapMb + OFF_HEAP_MB + (daemon.extraMemoryMb ?? 0),
  };
}
