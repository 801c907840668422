import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { TOKEN_ALGORITHM, TOKEN_ISSUER } from '../../lib/api/tokens';
import { createIntakeUnavailableProblem } from '../../lib/intake/unavailable';
import { SettingsError } from '../../lib/service/settings';
import { getErrorMessage } from '../../lib/support/errors';
import { isLoopback } from '../../lib/support/loopback';
import { pickScopeIds } from '../../lib/tokens/scope';
import type { TokenRegistry } from '../../lib/tokens/token-registry';
import type { GatewaySettings } from './settings';

/**
 * Maximum time since the token registry was last synchronized, after which it may lack a revocation. It is longer than
 * a Kafka broker failover.
 */
const MAX_STALENESS_MS = 15_000;

/** The reason that a token is rejected. The message never contains the token. */
export class TokenError extends Error {}

/** A token issuer that the gateway trusts. */
export interface Issuer {
  /** @throws TokenError or a jose error if the token is invalid; Problem 503 if its validity can't be determined. */
  verify(token: string): Promise<JWTPayload>;
  /** Called on every request, including those whose token has a cached verification result. */
  assertNotRevoked?(claims: JWTPayload): void;
}

/**
 * Verifies the platform's own tokens. Each is registered with its public key, so it is valid on one deployment only.
 */
export const createPlatformIssuer = (registry: TokenRegistry): Issuer => ({
  async verify(token) {
    const { jti = '' } = decodeJwt(token);
    if (!registry.grants.has(jti)) {
      await registry.catchUp().catch((error: unknown) => {
        throw createIntakeUnavailableProblem(`Tokens can't be verified (${getErrorMessage(error)})`, false);
      });
    }
    const grant = registry.grants.get(jti);
    if (!grant) throw new TokenError('is not registered with this deployment');
    const options = { algorithms: [TOKEN_ALGORITHM], audience: TOKEN_ISSUER, requiredClaims: ['exp'] };
    const { payload } = await jwtVerify(token, grant.publicKey, options);
    // The registered expiry and scope, which `olh token list` shows, take precedence over the claims.
    const exp = Math.min(payload.exp ?? 0, Date.parse(grant.expiresAt) / 1000);
    return { iss: TOKEN_ISSUER, jti, exp, ...pickScopeIds(grant.scope) };
  },

  assertNotRevoked({ jti = '' }) {
    if (registry.revokedIds.has(jti) || !registry.grants.has(jti)) throw new TokenError('has been revoked');
    if (Date.now() - registry.lastSyncTime > MAX_STALENESS_MS) {
      throw createIntakeUnavailableProblem("Tokens can't be verified while Kafka is unavailable", false);
    }
  },
});

/** Returns the configured identity provider with its `iss` claim, or an empty array if none is configured. */
export function createProviderIssuers(
  settings: Pick<GatewaySettings, 'OLH_JWKS_URL' | 'OLH_JWT_ISSUER' | 'OLH_JWT_AUDIENCE'>,
): [string, Issuer][] {
  const { OLH_JWKS_URL: jwksUrl, OLH_JWT_ISSUER: issuer, OLH_JWT_AUDIENCE: audience } = settings;
  if (!jwksUrl && !issuer && !audience) return [];
  const url = URL.parse(jwksUrl);
  if (!url || !issuer || !audience) {
    throw new SettingsError('an identity provider needs all of OLH_JWKS_URL, OLH_JWT_ISSUER and OLH_JWT_AUDIENCE');
  }
  if (url.protocol !== 'https:' && !isLoopback(url.hostname)) {
    throw new SettingsError(`OLH_JWKS_URL must be https unless its host is loopback; got ${url.protocol}//${url.host}`);
  }

  const keySet = createRemoteJWKSet(url);
  const getKey: JWTVerifyGetKey = (header, token) =>
    keySet(header, token).catch((error: unknown) => {
      const tokenErrorClasses = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (tokenErrorClasses.some((errorClass) => error instanceof errorClass)) throw error;
      throw createIntakeUnavailableProblem("The identity provider's keys can't be fetched", false);
    });
  const options = { issuer, audience, requiredClaims: ['exp'] };
  return [[issuer, { verify: async (token) => (await jwtVerify(token, getKey, options)).payload }]];
}
