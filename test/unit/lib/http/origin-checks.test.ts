import type { Request, RequestHandler, Response } from 'express';
import { createHostCheck, createOriginCheck } from '../../../../lib/http/origin-checks';
import type { Problem } from '../../../../lib/http/problem';

const ALLOWED_HOSTS = ['orders.example'];

/** Returns 'next' if `middleware` passes the request on, or else the status with which it rejects the request. */
function runMiddleware(middleware: RequestHandler, headers: object) {
  const next = jest.fn();
  try {
    middleware({ headers } as Request, {} as Response, next);
  } catch (error) {
    return (error as Problem).status;
  }
  return next.mock.calls.length === 1 && 'next';
}

test.each([
  ['a non-browser client', undefined, 'any.example', 'next'],
  ["the service's own page", 'http://127.0.0.1:8090', '127.0.0.1:8090', 'next'],
  ['its own page over IPv6', 'http://[::1]:8090', '[::1]:8090', 'next'],
  ['its own page under an allowed name', 'https://orders.example', 'orders.example', 'next'],
  ['another site', 'https://other.example', '127.0.0.1:8090', 403],
  ['a page on another port', 'http://localhost:3000', 'localhost:8090', 403],
  ['a site whose name points at this machine', 'http://other.example:8090', 'other.example:8090', 403],
  ['a sandboxed page', 'null', 'localhost:8090', 403],
  ['an empty origin', '', 'localhost:8090', 403],
  ['a page, with no host', 'http://localhost:8090', undefined, 403],
])('a request from %s (origin %s, host %s): %s', (_, origin, host, expected) => {
  expect(runMiddleware(createOriginCheck(ALLOWED_HOSTS), { origin, host })).toBe(expected);
});

test.each([
  ['localhost:8090', 'next'],
  ['127.0.0.1', 'next'],
  ['[::1]:8090', 'next'],
  ['orderlakehouse-console:8090', 'next'],
  ['Orders.Example:443', 'next'],
  [undefined, 'next'],
  ['other.example:8090', 403],
  ['127.0.0.1.other.example', 403],
  ['sub.orders.example', 403],
  ['orders.example.other.example', 403],
])('a request with the Host header %s: %s', (host, expected) => {
  expect(runMiddleware(createHostCheck(ALLOWED_HOSTS), { host })).toBe(expected);
});

test('the error for a rejected host name names the setting that allows it', () => {
  const request = { headers: { host: 'other.example' } } as Request;
  expect(() => createHostCheck([])(request, {} as Response, jest.fn())).toThrow(/other\.example.*OLH_ALLOWED_HOSTS/);
});
