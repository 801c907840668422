import type { Properties } from './config-files';
import { type DeploymentTarget, formatHostPort, type Host } from './deployment-target';
import { buildHadoopJavaCommand, createHadoopProcess, HADOOP_OPEN_MODULES } from './hadoop-daemon';
import type { HdfsTopology } from './hdfs';
import { createSiteFiles } from './hdfs-config';
import { getHdfsHostName, listNodeNumbers } from './names';
import type { ProcessSpec } from './process-spec';
import { buildWaitCommand, formatShellCommand } from './shell';

const LOCAL_PATH = '/hadoop/yarn/local';
const DAEMON_HEAP_MB = 256;
const TASK_MEMORY_MB = 384;
const TASK_OPTIONS = ['-Xmx256m', '-XX:+UseSerialGC', ...HADOOP_OPEN_MODULES].join(' ');

export interface YarnOptions {
  readonly nodeManagerCount: number;
  /** The memory that each NodeManager can allocate to jobs. */
  readonly nodeManagerMemoryMb: number;
  readonly nodeManagerVcores: number;
  /** The ResourceManager's ports on the user's machine. */
  readonly resourceManagerRpcPort: number;
  readonly resourceManagerWebPort: number;
}

export const YARN_DEFAULTS: YarnOptions = {
  nodeManagerCount: 2,
  nodeManagerMemoryMb: 1024,
  nodeManagerVcores: 2,
  resourceManagerRpcPort: 8032,
  resourceManagerWebPort: 8088,
};

const SCHEDULER_CONFIG: Properties = {
  'yarn.scheduler.capacity.root.queues': 'default',
  'yarn.scheduler.capacity.root.default.capacity': 100,
  // In a small cluster, the default of 10% is less than one ApplicationMaster needs.
  'yarn.scheduler.capacity.maximum-am-resource-percent': 0.5,
};

/** MapReduce's defaults request more memory than a NodeManager has. */
const MAP_REDUCE_CONFIG: Properties = {
  'mapreduce.framework.name': 'yarn',
  'yarn.app.mapreduce.am.resource.mb': TASK_MEMORY_MB,
  'yarn.app.mapreduce.am.command-opts': TASK_OPTIONS,
  'mapreduce.map.memory.mb': TASK_MEMORY_MB,
  'mapreduce.map.java.opts': TASK_OPTIONS,
  'mapreduce.reduce.memory.mb': TASK_MEMORY_MB,
  'mapreduce.reduce.java.opts': TASK_OPTIONS,
  'mapreduce.task.io.sort.mb': 32,
  'mapreduce.input.fileinputformat.input.dir.recursive': true,
};

/**
 * Returns the ResourceManager, the JobHistoryServer and the NodeManagers. The first includes a script for Hadoop
 * clients.
 */
export function createYarnProcesses(target: DeploymentTarget, hdfs: HdfsTopology, options: YarnOptions): ProcessSpec[] {
  const managerHost = target.createHost(getHdfsHostName('ResourceManager', 1));
  const rpc = managerHost.createEndpoint(8032, options.resourceManagerRpcPort);
  const web = managerHost.createEndpoint(8088, options.resourceManagerWebPort);
  const history = managerHost.createEndpoint(10020);

  function createConfig(host: Host): Record<string, Properties> {
    const classPath = [host.configDirectory, ...target.getClassPath('hadoop').split(':')].join();
    return {
      ...createSiteFiles(hdfs.clientConfig),
      'capacity-scheduler.xml': SCHEDULER_CONFIG,
      'mapred-site.xml': {
        ...MAP_REDUCE_CONFIG,
        'mapreduce.application.classpath': classPath,
        'mapreduce.jobhistory.address': formatHostPort(history),
      },
      'yarn-site.xml': {
        'yarn.application.classpath': classPath,
        'yarn.resourcemanager.hostname': managerHost.address,
        'yarn.resourcemanager.address': formatHostPort(rpc),
        'yarn.resourcemanager.webapp.address': formatHostPort(web),
        'yarn.resourcemanager.bind-host': host.bindAddress,
        'yarn.resourcemanager.connect.retry-interval.ms': 2000,
        'yarn.scheduler.minimum-allocation-mb': 128,
        'yarn.scheduler.maximum-allocation-mb': options.nodeManagerMemoryMb,
        'yarn.scheduler.maximum-allocation-vcores': options.nodeManagerVcores,
        'yarn.nodemanager.hostname': host.address,
        'yarn.nodemanager.address': `${host.address}:8041`,
        'yarn.nodemanager.bind-host': host.bindAddress,
        'yarn.nodemanager.aux-services': 'mapreduce_shuffle',
        'yarn.nodemanager.resource.memory-mb': options.nodeManagerMemoryMb,
        'yarn.nodemanager.resource.cpu-vcores': options.nodeManagerVcores,
        'yarn.nodemanager.local-dirs': `${host.resolveDataDirectory(LOCAL_PATH)}/files`,
        'yarn.nodemanager.log-dirs': `${host.resolveDataDirectory(LOCAL_PATH)}/logs`,
        // A JVM reserves far more virtual memory than it uses.
        'yarn.nodemanager.vmem-check-enabled': false,
        // The default stops all jobs on a disk that is 90% full, regardless of its size.
        'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': 99,
      },
    };
  }

  const clientCommand = formatShellCommand(buildHadoopJavaCommand(target, managerHost, DAEMON_HEAP_MB));
  const resourceManager = createHadoopProcess(target, {
    name: 'resourcemanager',
    number: 1,
    host: managerHost,
    heapMb: DAEMON_HEAP_MB,
    mainArguments: ['org.apache.hadoop.yarn.server.resourcemanager.ResourceManager'],
    config: createConfig(managerHost),
    files: {
      'client.sh': `#!/usr/bin/env bash\nHADOOP_USER_NAME=\${HADOOP_USER_NAME:-hadoop} exec ${clientCommand} "$@"\n`,
    },
    // Memory for a Hadoop client that runs in the same container.
    extraMemoryMb: options.nodeManagerMemoryMb,
    endpoints: [rpc, web],
    health: { endpoint: web, path: '/jmx?qry=java.lang:type=Memory' },
  });

  // A job's client requests the result from the JobHistoryServer, and fails without one.
  const historyServer = createHadoopProcess(target, {
    name: 'jobhistory',
    number: 1,
    host: managerHost,
    heapMb: 128,
    mainArguments: ['org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer'],
    config: createConfig(managerHost),
    setup: [buildWaitCommand(...hdfs.webHdfs.map((endpoint) => ({ endpoint, path: '/isActive' })))],
    endpoints: [history],
    health: { endpoint: history },
  });

  const nodeManagers = listNodeNumbers(options.nodeManagerCount).map((number) => {
    const host = target.createHost(getHdfsHostName('NodeManager', number));
    const nodeWeb = host.createEndpoint(8042);
    return createHadoopProcess(target, {
      name: 'nodemanager',
      number,
      host,
      heapMb: DAEMON_HEAP_MB,
      mainArguments: ['org.apache.hadoop.yarn.server.nodemanager.NodeManager'],
      config: createConfig(host),
      setup: [
        // YARN launches a job's processes with this variable, and not every image sets it.
        'export JAVA_HOME=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")',
        buildWaitCommand({ endpoint: rpc }),
      ],
      extraMemoryMb: options.nodeManagerMemoryMb,
      endpoints: [nodeWeb],
      volumePath: LOCAL_PATH,
      health: { endpoint: nodeWeb, path: '/jmx?qry=java.lang:type=Memory' },
    });
  });
  return [resourceManager, historyServer, ...nodeManagers];
}
