import type { KafkaCluster } from '../cluster';
import { throwIfFailed } from '../errors';
import { createKafkajsRequest } from '../protocol/kafkajs-request';

const TIMEOUT_MS = 3000;

interface ListGroupsResponse {
  readonly errorCode: number;
  readonly groups: readonly { readonly groupId: string }[];
}

/** Lists the ids of all consumer groups. Each broker returns only the groups that it coordinates. */
export async function listGroups(cluster: KafkaCluster): Promise<string[]> {
  const responses = await Promise.all(
    cluster.brokers.map((broker) =>
      cluster
        .getConnection(broker, 'admin')
        .send(createKafkajsRequest<ListGroupsResponse>('ListGroups', 2, {}), TIMEOUT_MS),
    ),
  );
  responses.forEach(throwIfFailed);
  return [...new Set(responses.flatMap(({ groups }) => groups.map(({ groupId }) => groupId)))].sort();
}
