import { decodeJwt } from 'jose';
import type { PlatformStatus, ServiceStatus } from '../../lib/api/status';
import type { OrderIds } from '../../lib/order/schema';
import { isLoopback } from '../../lib/support/loopback';
import { findScopeMismatch, pickScopeIds } from '../../lib/tokens/scope';
import { ConsoleClient } from '../console-client';
import type { ConsoleOptions } from '../options';
import { OrderRejectedError } from './entry';
import type { OrderRouter } from './uploader';

export interface RouteOptions extends ConsoleOptions {
  readonly to?: string;
  readonly token?: string;
  readonly dryRun?: boolean;
}

/** Returns the ids that a token is restricted to. It only decodes the token; the gateway verifies it. */
export function getTokenScope(token: string | undefined): Partial<OrderIds> {
  try {
    return token ? pickScopeIds(decodeJwt(token)) : {};
  } catch {
    throw new Error('The token in --token or OLH_TOKEN is not a JWT. Create one with olh token create.');
  }
}

/** Creates the function that checks each order against the token's scope, and selects the endpoint to post it to. */
export async function createOrderRouter(options: RouteOptions): Promise<OrderRouter> {
  const scope = getTokenScope(options.token);
  const selectEndpoint = options.dryRun ? undefined : await createEndpointSelector(options);
  return (order) => {
    const field = findScopeMismatch(scope, order);
    if (field) throw new OrderRejectedError(`the token is only for ${field} ${String(scope[field])}`);
    return selectEndpoint?.(order);
  };
}

async function createEndpointSelector({ url: consoleUrl, to, token }: RouteOptions): Promise<OrderRouter> {
  if (to) return createSingleEndpointSelector(to, token);
  const { services } = await new ConsoleClient(consoleUrl).requestJson<PlatformStatus>('status');
  if (!token) return createProducerSelector(services);

  const gateway = services.find(({ name }) => name === 'gateway');
  if (!gateway) throw new Error('A token requires the gateway, but this deployment has none. Pass its URL with --to.');
  return createSingleEndpointSelector(gateway.url, token);
}

function createSingleEndpointSelector(url: string, token: string | undefined): OrderRouter {
  const { protocol, hostname } = new URL(url);
  if (token && protocol !== 'https:' && !isLoopback(hostname)) {
    throw new Error(`A token is sent to a remote host only over https; got ${protocol}//${hostname}.`);
  }
  // The uploader batches orders by endpoint identity, so every call must return the same object.
  const endpoint = { url, token };
  return () => endpoint;
}

function createProducerSelector(services: readonly ServiceStatus[]): OrderRouter {
  const producersByRegion = new Map(
    services.filter(({ name }) => name === 'producer').map(({ regionId, url }) => [regionId, { url }]),
  );
  return ({ regionId }) => {
    const producer = producersByRegion.get(regionId);
    if (producer) return producer;
    throw new OrderRejectedError(`region ${regionId} has no producer in this deployment. olh status lists the regions`);
  };
}
