import type { Scope } from '../tokens/scope';

/** The stored metadata of a token. The token itself is never stored. */
export interface TokenGrant {
  readonly id: string;
  readonly scope: Scope;
  readonly label?: string;
  readonly createdAt: string;
  readonly expiresAt: string;
  /** The public key that verifies the token's signature, as a JWK. */
  readonly publicKey: { readonly kty: string; readonly crv: string; readonly x: string };
}

export interface TokenSummary extends Omit<TokenGrant, 'publicKey'> {
  readonly state: 'valid' | 'expired' | 'revoked';
}

export const TOKEN_ALGORITHM = 'EdDSA';
/** The issuer and the audience of the platform's own tokens. */
export const TOKEN_ISSUER = 'orderlakehouse';

export const TOKEN_ENDPOINTS = {
  list: {
    path: '/api/v1/tokens',
    summary: "List the platform's tokens",
    responseDescription: '`tokens`, oldest first.',
  },
  register: {
    method: 'post',
    path: '/api/v1/tokens',
    summary: 'Register a token with the gateway. The body has its id, scope, label, createdAt, expiresAt and publicKey',
    responseDescription: 'The summary of the token.',
  },
  revoke: {
    method: 'post',
    path: '/api/v1/token/revoke',
    summary: 'Revoke a token permanently',
    responseDescription: 'The summary of the token.',
    parameters: { id: { type: 'string', maxLength: 100 } },
    required: ['id'],
  },
} as const;
