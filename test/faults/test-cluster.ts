import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ClusterSize } from '../../local/plan';
import type { SupervisedProcess } from '../../local/supervised-process';
import { isServer } from '../../topology/images';
import { KAFKA_DATA_PATH } from '../../topology/kafka';
import type { ProcessSpec } from '../../topology/process-spec';
import { runDfsAdmin } from '../support/hadoop-tools';
import { GatewayPlatform } from '../support/gateway';
import { Platform } from '../support/platform';
import { startTestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';
import { FaultProxy, type ProxiedRequest } from './proxy';

const PRODUCE_API_KEY = 0;

export const CLUSTER_SIZES = {
  /** Three brokers and HDFS with failover. One of three ingestors runs. */
  ingestion: { brokerCount: 3, dataNodeCount: 2, failover: true, ingestorCount: 3 },
  /** Two small regions with every optional service. Orders enter through the gateway, which has three brokers. */
  extras: {
    brokerCount: 1,
    dataNodeCount: 1,
    regionIds: ['091', '092'],
    dispatchBrokerCount: 3,
    with: ['gateway', 'inventory', 'activity'],
  },
} satisfies Record<string, ClusterSize>;

export type TestClusterName = keyof typeof CLUSTER_SIZES;

/** Starts a pipeline with a fault proxy between its apps and its servers. */
export async function startTestCluster(name: TestClusterName) {
  const clusterSize: ClusterSize = CLUSTER_SIZES[name];
  const proxy = new FaultProxy();
  const proxyPort = await proxy.listen();
  const serverPorts = { kafka: [], namenode: [], datanode: [] };

  // Server specs precede app specs, so `serverPorts` is complete when the first app is rerouted.
  function routeThroughProxy(spec: ProcessSpec): ProcessSpec {
    serverPorts[spec.name]?.push(...spec.endpoints.map(({ port }) => port));
    if (isServer(spec.software) || spec.name === 'console') return spec;
    const route = { id: spec.id, proxyPort, serverPorts: Object.values(serverPorts).flat() };
    const [node, ...args] = spec.command;
    return {
      ...spec,
      env: { ...spec.env, OLH_TEST_REROUTE: JSON.stringify(route), OLH_LAKE_COMMIT_MS: '1500' },
      command: [node, '--require', join(__dirname, 'reroute.cjs'), ...args],
    };
  }

  const testPipeline = await startTestPipeline({ ...clusterSize, overrideSpec: routeThroughProxy });
  const platform = clusterSize.with
    ? new GatewayPlatform(testPipeline.addresses)
    : new Platform(testPipeline.addresses);
  const createProduceMatcher =
    (appIdPrefix: string) =>
    ({ appId, port, bytes }: ProxiedRequest) =>
      appId.startsWith(appIdPrefix) &&
      serverPorts.kafka.includes(port) &&
      bytes.length > 300 &&
      bytes.readInt16BE(4) === PRODUCE_API_KEY;
  const getProcessById = (id: string) => testPipeline.pipeline.processes.find(({ spec }) => spec.id === id);

  return {
    ...testPipeline,
    platform,
    proxy,
    getProcessById,
    createProduceMatcher,
    isProduce: createProduceMatcher('producer'),

    /** Matches a packet of order lines that an ingestor sends to a DataNode. */
    isAppend: ({ appId, port, bytes }: ProxiedRequest) =>
      appId.startsWith('ingestor') && serverPorts.datanode.includes(port) && bytes.includes('{"eventId":"'),
    /** Matches a call of `methodName` whose request contains `pattern`. */
    createNameNodeCallMatcher:
      (appIdPrefix: string, methodName: string, pattern = /./) =>
      ({ appId, port, bytes }: ProxiedRequest) =>
        appId.startsWith(appIdPrefix) &&
        serverPorts.namenode.includes(port) &&
        bytes.includes(String.fromCharCode(methodName.length) + methodName) &&
        pattern.test(bytes.toString('latin1')),
    getProcessByPort: (port: number) =>
      testPipeline.pipeline.processes.find(({ spec }) => spec.endpoints.some((endpoint) => endpoint.port === port)),

    async findActiveNameNode() {
      const url = await platform.hdfs.findActiveNameNode();
      return testPipeline.getProcesses('namenode').find(({ spec }) => spec.url === url);
    },

    findKafkaController(): SupervisedProcess {
      const readQuorumState = ({ spec }: SupervisedProcess) =>
        JSON.parse(
          readFileSync(
            `${spec.host.resolveDataDirectory(KAFKA_DATA_PATH)}/log/__cluster_metadata-0/quorum-state`,
            'utf8',
          ),
        );
      const [{ leaderId }] = testPipeline
        .getProcesses('kafka')
        .map(readQuorumState)
        .sort((a, b) => b.leaderEpoch - a.leaderEpoch);
      return testPipeline.getProcesses('kafka')[leaderId - 1];
    },

    runDfsAdmin: (...args: string[]) => runDfsAdmin(testPipeline, ...args),

    /** Restarts stopped processes, and waits until all replicas are in sync and a standby NameNode is ready. */
    async restoreHealth() {
      const spareIngestors = testPipeline.getProcesses('ingestor').filter(({ spec }) => !spec.id.endsWith('-1'));
      await Promise.all(spareIngestors.map((child) => child.stop()));
      for (const child of testPipeline.pipeline.processes.filter((other) => !spareIngestors.includes(other))) {
        child.sendSignal('SIGCONT');
        child.start();
      }
      await testPipeline.pipeline.waitUntilHealthy({ signal: AbortSignal.timeout(300_000) });
      await waitUntil(
        async () => {
          const { topics } = await platform.kafka.withAdmin((admin) => admin.fetchTopicMetadata());
          if (topics.some(({ partitions }) => partitions.some(({ isr }) => isr.length < clusterSize.brokerCount))) {
            throw new Error(`A partition has fewer than ${clusterSize.brokerCount} in-sync replicas`);
          }
          for (const url of testPipeline.addresses.nameNodes) {
            const { FSState, NumLiveDataNodes, NumStaleDataNodes } = await platform.hdfs.readJmxBean(
              'FSNamesystemState',
              url,
            );
            if (FSState !== 'Operational' || NumLiveDataNodes - NumStaleDataNodes < clusterSize.dataNodeCount) {
              throw new Error(
                `NameNode ${url} is ${FSState}, with ${NumLiveDataNodes} live and ${NumStaleDataNodes} stale DataNodes`,
              );
            }
          }
        },
        180_000,
        500,
      );
    },
  };
}

export type TestCluster = Awaited<ReturnType<typeof startTestCluster>>;
