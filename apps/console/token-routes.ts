import { TOKEN_ENDPOINTS, type TokenGrant, type TokenSummary } from '../../lib/api/tokens';
import type { ApiRouter } from '../../lib/http/api-router';
import { readJsonBody } from '../../lib/http/json-body';
import { mapErrorTo503, Problem } from '../../lib/http/problem';
import type { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import { compileSchema } from '../../lib/order/validate';
import { KIB } from '../../lib/support/units';
import { scopeSchema } from '../../lib/tokens/scope';
import { TokenRegistry } from '../../lib/tokens/token-registry';
import { type TokenEvent, toTokenRecord } from '../../lib/topics/tokens';

const TEXT_SCHEMA = { type: 'string', maxLength: 200, description: 'a string of at most 200 characters' };
const TIME_SCHEMA = { type: 'string', format: 'order-time', description: 'an ISO 8601 time' };

const isGrant = compileSchema<TokenGrant>({
  type: 'object',
  description: "a token's grant",
  required: ['id', 'scope', 'createdAt', 'expiresAt', 'publicKey'],
  additionalProperties: false,
  properties: {
    id: TEXT_SCHEMA,
    scope: scopeSchema,
    label: TEXT_SCHEMA,
    createdAt: TIME_SCHEMA,
    expiresAt: TIME_SCHEMA,
    // Rejects a private key, which has the additional member `d`.
    publicKey: {
      type: 'object',
      description: 'an Ed25519 public key in JWK format',
      required: ['kty', 'crv', 'x'],
      additionalProperties: false,
      properties: { kty: TEXT_SCHEMA, crv: TEXT_SCHEMA, x: TEXT_SCHEMA },
    },
  },
});

export function addTokenRoutes(api: ApiRouter, dispatch: KafkaCluster): void {
  const registry = new TokenRegistry(dispatch);
  const producer = new KafkaProducer(dispatch);

  async function refreshRegistry(): Promise<void> {
    if (dispatch.bootstrapBrokers.length === 0) {
      throw new Problem(
        404,
        'This deployment has no gateway. Start one with olh up --with gateway, or set the gateway prop of Apps.',
      );
    }
    await mapErrorTo503(registry.catchUp());
  }

  async function publishEvent(event: TokenEvent): Promise<void> {
    await mapErrorTo503(producer.send([toTokenRecord(event)]));
    await refreshRegistry();
  }

  function toTokenSummary({ publicKey, ...grant }: TokenGrant): TokenSummary {
    if (registry.revokedIds.has(grant.id)) return { ...grant, state: 'revoked' };
    return { ...grant, state: Date.parse(grant.expiresAt) <= Date.now() ? 'expired' : 'valid' };
  }

  api.addEndpoint(TOKEN_ENDPOINTS.list, async () => {
    await refreshRegistry();
    return { tokens: [...registry.grants.values()].map(toTokenSummary) };
  });

  api.addEndpoint(TOKEN_ENDPOINTS.register, async (_query, _response, request) => {
    const grant = await readJsonBody(request, isGrant, 4 * KIB);
    await refreshRegistry();
    if (registry.grants.has(grant.id)) {
      throw new Problem(409, `A token with id ${JSON.stringify(grant.id)} already exists.`);
    }
    await publishEvent({ granted: grant });
    return toTokenSummary(grant);
  });

  api.addEndpoint(TOKEN_ENDPOINTS.revoke, async ({ id }) => {
    await refreshRegistry();
    const grant = registry.grants.get(id);
    if (!grant) throw new Problem(404, 'No token has the given id. olh token list prints the ids.');
    if (!registry.revokedIds.has(id)) await publishEvent({ revoked: id });
    return toTokenSummary(grant);
  });
}
