import { type OrderStatus, getOrderStatusPath, createOrderNotFoundProblem } from '../../lib/api/order-status';
import type { StatusRegionRegistry } from '../../lib/order-status/status-region-registry';
import { resolveServiceUrls } from '../../lib/http/dns-discovery';
import { Problem } from '../../lib/http/problem';
import { findScopeMismatch, type Scope } from '../../lib/tokens/scope';

const REQUEST_TIMEOUT_MS = 5000;

export interface StatusSources {
  /** Each URL may resolve to several order-status services. */
  readonly urls: readonly string[];
  readonly registry: Pick<StatusRegionRegistry, 'listRegions'>;
}

type StatusResponse =
  | { readonly outcome: 'found'; readonly status: OrderStatus }
  /** Release 0.1.0 sends no `regionId` with a 404, and does not register. */
  | { readonly outcome: 'absent'; readonly regionId?: string }
  | { readonly outcome: 'failed' };

/**
 * Requests the order's status from every region. An order outside `scope` is reported as not found.
 * @throws Problem 404 if every region that could have the order lacks it, and otherwise 503.
 */
export async function findOrderStatus(sources: StatusSources, eventId: string, scope: Scope): Promise<OrderStatus> {
  if (sources.urls.length === 0) {
    throw new Problem(404, 'Order status is not available, because inventory is disabled.');
  }
  const requests = (await resolveServiceUrls(sources.urls)).map((baseUrl) => requestStatus(baseUrl, eventId, scope));
  const firstFound = Promise.withResolvers<OrderStatus>();
  for (const request of requests) {
    void request.then((response) => {
      if (response.outcome === 'found') firstFound.resolve(response.status);
    });
  }
  // The region that has the order responds immediately, and the others only after waiting for it to arrive.
  const result = await Promise.race([firstFound.promise, Promise.all(requests)]);
  if (!Array.isArray(result)) return result;
  throw await createNotFoundProblem(result, sources.registry, scope);
}

async function requestStatus(baseUrl: string, eventId: string, scope: Scope): Promise<StatusResponse> {
  try {
    const response = await fetch(baseUrl + getOrderStatusPath(eventId), {
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const body = (await response.json()) as OrderStatus;
    if (response.status === 200 && !findScopeMismatch(scope, body)) return { outcome: 'found', status: body };
    if (response.status === 200 || response.status === 404) return { outcome: 'absent', regionId: body.regionId };
    return { outcome: 'failed' };
  } catch {
    return { outcome: 'failed' };
  }
}

async function createNotFoundProblem(
  responses: readonly StatusResponse[],
  registry: StatusSources['registry'],
  { regionId: scopeRegionId }: Scope,
): Promise<Problem> {
  const respondingRegions = new Set(
    responses.flatMap((response) => (response.outcome === 'absent' ? (response.regionId ?? []) : [])),
  );
  if (scopeRegionId !== undefined && respondingRegions.has(scopeRegionId)) return createOrderNotFoundProblem();

  const registeredRegions = await registry.listRegions().catch(() => undefined);
  if (!registeredRegions) return createUnavailableProblem("The list of regions can't be read from Kafka");
  const unavailableRegions = [...registeredRegions.difference(respondingRegions)].sort();
  const candidateRegions = unavailableRegions.filter((regionId) => regionId === (scopeRegionId ?? regionId));
  if (candidateRegions.length > 0) {
    return createUnavailableProblem(`Order-status is unavailable or lagging in region ${candidateRegions.join(', ')}`);
  }
  // Any further failure is from a service that has not registered, whose region is unknown.
  const failureCount = responses.filter(({ outcome }) => outcome === 'failed').length;
  return failureCount > unavailableRegions.length
    ? createUnavailableProblem('An order-status service is unavailable or lagging')
    : createOrderNotFoundProblem();
}

const createUnavailableProblem = (cause: string): Problem =>
  new Problem(503, `${cause}. Retry the request.`, {}, { 'retry-after': '1' });
