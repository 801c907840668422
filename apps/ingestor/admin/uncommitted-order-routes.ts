import {
  encodeOrderBatch,
  type ReadPosition,
  type TopicListing,
  UNCOMMITTED_ORDER_ENDPOINTS,
} from '../../../lib/api/uncommitted-orders';
import type { ApiRouter } from '../../../lib/http/api-router';
import { readJsonBody } from '../../../lib/http/json-body';
import { mapErrorTo503 } from '../../../lib/http/problem';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { createIdSchema } from '../../../lib/order/schema';
import { compileSchema } from '../../../lib/order/validate';
import { MIB } from '../../../lib/support/units';
import { isBusinessTopic } from '../../../lib/topics/business-orders';
import type { StorageIdentity } from '../retention/storage-identity';
import { LeaderVerifier } from './leader-verifier';
import { readOrderBatch } from './order-batch-reader';

const MAX_POSITIONS_BYTES = 16 * MIB;

const POSITION_PROPERTIES = {
  topic: createIdSchema('businessId'),
  topicId: { type: 'string', pattern: '^[0-9a-f]{32}$' },
  partition: { type: 'integer', minimum: 0 },
  offset: { type: 'integer', minimum: 0 },
  leaderEpoch: { type: 'integer', minimum: -1 },
};
const isPositionList = compileSchema<ReadPosition[]>({
  type: 'array',
  items: { type: 'object', properties: POSITION_PROPERTIES, required: Object.keys(POSITION_PROPERTIES) },
});

export interface UncommittedOrderRouteOptions {
  readonly regionId: string;
  readonly cluster: KafkaCluster;
  readonly identity: StorageIdentity;
}

/** Every ingestor serves all of its region's topics, whichever of them are assigned to it. */
export function addUncommittedOrderRoutes(api: ApiRouter, options: UncommittedOrderRouteOptions): void {
  const { regionId, cluster, identity } = options;
  const orderSource = { regionId, cluster, leaderVerifier: new LeaderVerifier(cluster) };
  api.addEndpoint(UNCOMMITTED_ORDER_ENDPOINTS.listTopics, async ({ businessIds }): Promise<TopicListing> => {
    // The cached metadata may lack the topic of an order that has just been acknowledged.
    await mapErrorTo503(cluster.refreshMetadata());
    const names = businessIds?.split(',') ?? [...cluster.topics.keys()].filter(isBusinessTopic);
    const topics = names
      .flatMap((name) => cluster.topics.get(name) ?? [])
      .map(({ name, id, leaders }) => ({ topic: name, topicId: id, partitionCount: leaders.length }));
    return { regionId, topics, storageMismatches: identity.mismatches };
  });

  api.addEndpoint(UNCOMMITTED_ORDER_ENDPOINTS.readOrders, async (_query, response, request) => {
    const positions = await readJsonBody(request, isPositionList, MAX_POSITIONS_BYTES);
    response.type('application/x-ndjson').end(encodeOrderBatch(await readOrderBatch(orderSource, positions)));
  });
}
