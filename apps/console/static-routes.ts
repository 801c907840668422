import { type RequestHandler, Router } from 'express';
import { PAGES } from '../../lib/api/pages';
import { createHostCheck } from '../../lib/http/origin-checks';

/** The SQL editor requires inline styles. Inline scripts and all other origins are blocked. */
const CONTENT_SECURITY_POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'";

const createFileHandler =
  (name: string): RequestHandler =>
  (_request, response) =>
    response.sendFile(name, {
      root: __dirname,
      headers: { 'content-security-policy': CONTENT_SECURITY_POLICY, 'x-content-type-options': 'nosniff' },
    });

/** Serves the web pages. The build writes their files to the directory of the console's bundle. */
export const createStaticRouter = (allowedHosts: readonly string[]): Router =>
  Router()
    .get(Object.keys(PAGES), createHostCheck(allowedHosts), createFileHandler('index.html'))
    .get('/web.js', createFileHandler('web.js'))
    .get('/web.css', createFileHandler('web.css'));
