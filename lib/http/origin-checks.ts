import type { RequestHandler } from 'express';
import { isIP } from 'node:net';
import { Problem } from './problem';

// The services have no authentication and trust any client that can reach their port. That includes a web page in a
// browser on the same machine, which these checks reject.

/** With DNS rebinding, a page can point its domain at 127.0.0.1, but it can't use an IP address or a dotless name. */
function isTrustedHost(host: string, allowedHosts: readonly string[]): boolean {
  const name = host.replace(/:\d+$/, '').toLowerCase();
  return !name.includes('.') || isIP(name) !== 0 || allowedHosts.some((allowed) => allowed.toLowerCase() === name);
}

/** Rejects cross-origin requests from browsers. A request without an Origin header passes. */
export function createOriginCheck(allowedHosts: readonly string[]): RequestHandler {
  return ({ headers: { origin, host = '' } }, _response, next) => {
    if (origin !== undefined && !(URL.parse(origin)?.host === host && isTrustedHost(host, allowedHosts))) {
      throw new Problem(
        403,
        'Cross-origin requests are not allowed: the Origin header must match an allowed Host header.',
      );
    }
    next();
  };
}

/** Validates the Host header, for APIs that return data. After DNS rebinding, a browser sends a GET with no Origin. */
export function createHostCheck(allowedHosts: readonly string[]): RequestHandler {
  return ({ headers: { host = '' } }, _response, next) => {
    if (!isTrustedHost(host, allowedHosts)) {
      throw new Problem(403, `The host name ${host} is not allowed. To use it, add it to OLH_ALLOWED_HOSTS.`);
    }
    next();
  };
}
