import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createBearerHeader } from './http';

/** Creates a certificate for 127.0.0.1 in `directory`, and a client that trusts it. */
export function createSelfSignedCertificate(directory: string) {
  const cert = join(directory, 'cert.pem');
  const key = join(directory, 'key.pem');
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-out', cert, '-keyout', key, ...subject], {
    stdio: 'ignore',
  });
  async function postOrder(host: string, token: string, order: object) {
    const options = { method: 'POST', ca: readFileSync(cert), headers: createBearerHeader(token), agent: false };
    const [response] = await once(
      request(`https://${host}/api/v1/order`, options).end(JSON.stringify(order)),
      'response',
    );
    return { status: response.statusCode, body: (await json(response)) as { eventId: string } };
  }
  return { cert, key, postOrder };
}
