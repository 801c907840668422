import type { DiskSpace } from '../../api/status';
import type { KafkaCluster } from '../cluster';
import { BrokerConnection, type KafkaRequest } from '../network/connection';
import { createFlexibleRequest } from '../protocol/flexible';
import { createKafkajsRequest } from '../protocol/kafkajs-request';

const TIMEOUT_MS = 3000;

/** Rejects unless the broker responds. A TCP check is insufficient: a suspended broker accepts connections. */
export async function pingBroker(address: string, timeoutMs: number): Promise<void> {
  const connection = new BrokerConnection(address, 'health');
  await connection.send(createKafkajsRequest('ApiVersions', 0, {}), timeoutMs).finally(() => connection.close());
}

/** Finds the disk with the least free space among the brokers that respond. */
export async function findFullestDisk(cluster: KafkaCluster): Promise<DiskSpace> {
  const results = await Promise.allSettled(
    cluster.brokers.map((broker) =>
      cluster.getConnection(broker, 'disks').send(createDescribeLogDirsRequest(), TIMEOUT_MS),
    ),
  );
  const disks = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const [fullest] = disks.sort((a, b) => a.freeBytes - b.freeBytes);
  if (!fullest) throw new Error('No Kafka broker responded to DescribeLogDirs');
  return fullest;
}

const createDescribeLogDirsRequest = (): KafkaRequest<DiskSpace[]> =>
  createFlexibleRequest(
    { apiName: 'DescribeLogDirs', apiKey: 35, apiVersion: 4 },
    (writer) => writer.writeEmptyArray(), // topics: none, to omit the partition sizes
    (reader) => {
      reader.readInt16(); // error code, which leaves the list empty
      return reader.readStructs(() => {
        reader.readInt16(); // error code, which makes the sizes -1
        reader.readCompactString(); // log directory
        reader.readStructs(() => undefined); // topics
        return { totalBytes: reader.readSafeInt64(), freeBytes: reader.readSafeInt64() };
      });
    },
  );
