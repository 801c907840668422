import { decodeJwt, errors, type JWTPayload } from 'jose';
import { LRUCache } from 'lru-cache';
import { hash } from 'node:crypto';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { compileSchema } from '../../lib/order/validate';
import { Problem } from '../../lib/http/problem';
import { MINUTE_MS } from '../../lib/support/units';
import { pickScopeIds, type Scope, scopeSchema } from '../../lib/tokens/scope';
import { type Issuer, TokenError } from './issuers';

const isScope = compileSchema<Scope>(scopeSchema);

export interface TokenIdentity {
  readonly scope: Scope;
  /** The rate limit key: a hash of the header and payload only, because a signature has several valid encodings. */
  readonly digest: string;
}

interface VerifiedToken extends TokenIdentity {
  readonly issuer: Issuer;
  readonly claims: JWTPayload;
}

/** Verifies bearer tokens, and limits the request rate of each. */
export class Authenticator {
  /** Cached because verifying a signature costs more than all other processing of an order. */
  private readonly tokenCache = new LRUCache<string, VerifiedToken>({ max: 20_000, ttl: MINUTE_MS });
  private readonly rateLimiter: RateLimiterMemory;

  /** @param issuers The trusted issuers, keyed by `iss` claim. */
  constructor(
    private readonly issuers: ReadonlyMap<string, Issuer>,
    private readonly maxRequestsPerSecond: number,
  ) {
    this.rateLimiter = new RateLimiterMemory({ points: maxRequestsPerSecond, duration: 1 });
  }

  /**
   * Identifies the token in a request's `Authorization` header.
   * @throws Problem 401, 429 or 503.
   */
  async authenticate(authorization: string | undefined): Promise<TokenIdentity> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) {
      throw createUnauthorizedProblem('Send a token, as Authorization: Bearer TOKEN', 'Bearer');
    }
    let verifiedToken: VerifiedToken;
    try {
      verifiedToken = this.tokenCache.get(token) ?? (await this.verifyToken(token));
      if ((verifiedToken.claims.exp ?? 0) * 1000 <= Date.now()) throw new TokenError('has expired');
      verifiedToken.issuer.assertNotRevoked?.(verifiedToken.claims);
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw createUnauthorizedProblem(`The token ${describeTokenError(error)}`, 'Bearer error="invalid_token"');
    }
    await this.rateLimiter.consume(verifiedToken.digest).catch(() => {
      const detail = `A token is limited to ${this.maxRequestsPerSecond} requests per second. Nothing was stored. Send orders in batches.`;
      throw new Problem(429, detail, {}, { 'retry-after': '1' });
    });
    return verifiedToken;
  }

  private async verifyToken(token: string): Promise<VerifiedToken> {
    const issuer = this.issuers.get(decodeJwt(token).iss ?? '');
    if (!issuer) throw new TokenError('has an "iss" claim that matches no issuer that this gateway trusts');
    const claims = await issuer.verify(token);
    const scope = pickScopeIds(claims);
    if (!isScope(scope))
      throw new TokenError('must have a businessId claim, and each id claim must be a string of digits');
    const digest = hash('sha256', token.slice(0, token.lastIndexOf('.')));
    const verifiedToken = { issuer, claims, scope, digest };
    this.tokenCache.set(token, verifiedToken);
    return verifiedToken;
  }
}

/** Returns the rest of a sentence that starts with "The token". */
function describeTokenError(error: unknown): string {
  if (error instanceof TokenError) return error.message;
  if (error instanceof errors.JWTExpired) return 'has expired';
  if (error instanceof errors.JWTClaimValidationFailed) return `lacks a valid "${error.claim}" claim`;
  return 'is not a JWT with a valid signature';
}

const createUnauthorizedProblem = (cause: string, challenge: string): Problem =>
  new Problem(401, `${cause}. Nothing was stored.`, {}, { 'www-authenticate': challenge });
