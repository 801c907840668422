import { KAFKA_ENDPOINTS } from '../../../lib/api/kafka';
import type { ApiRouter } from '../../../lib/http/api-router';
import { type FindRegions, requestRegionJson } from './region-client';

export function addKafkaRoutes(api: ApiRouter, findRegions: FindRegions): void {
  const { view, messages } = KAFKA_ENDPOINTS;
  api.addEndpoint(view, (query) => requestRegionJson(findRegions, query.regionId, view, query));
  api.addEndpoint(messages, (query) => requestRegionJson(findRegions, query.regionId, messages, query));
}
