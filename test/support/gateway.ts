import assert from 'node:assert/strict';
import { createBearerHeader } from './http';
import { Platform, type PlatformAddresses } from './platform';
import { waitUntil } from './wait-until';

export async function createToken(platform: Platform, businessId: string, ...options: string[]) {
  const { status, stdout, stderr } = await platform.runOlh(
    'token',
    'create',
    '--json',
    '--business',
    businessId,
    ...options,
  );
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout) as { token: string; id: string };
}

/** A platform client that posts orders through the gateway, with one token per business. */
export class GatewayPlatform extends Platform {
  private readonly tokensByBusiness = new Map<string, Promise<{ token: string }>>();

  constructor(addresses: PlatformAddresses) {
    super({ ...addresses, producer: addresses.gateway });
  }

  override async post(path: string, body: object | string) {
    const { businessId } = typeof body === 'string' ? JSON.parse(body.split('\n')[0]) : body;
    const { token } = await this.tokensByBusiness.getOrInsertComputed(businessId, () =>
      waitUntil(() => createToken(this, businessId)),
    );
    return super.post(path, body, createBearerHeader(token));
  }
}
