import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { createToken } from '../support/gateway';
import { createBearerHeader, requestJson } from '../support/http';
import { startBundle, startOlh } from '../support/olh';
import { createOrder, generateBusinessId, toNdjson } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { findFreePortBase } from '../support/test-pipeline';
import { createSelfSignedCertificate } from '../support/tls';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();
const { gateway, keyFile, brokers } = platform.addresses;
const postToGateway = (token: string | undefined, order: object, url = gateway) =>
  requestJson('POST', `${url}/api/v1/order`, order, token ? createBearerHeader(token) : {});
const OUTLET_SCOPE = ['--region', '091', '--state', '110022', '--outlet', '00000000001'];
const createMinimalOrder = (orderId: string) => ({
  orderId,
  orderTime: '2026-06-11T10:30:00+05:30',
  products: [{ name: 'Tea', quantity: 1, price: 20 }],
});

test("a minimal order is stored once, with the token's ids and the eventId that the producer would derive", async () => {
  const businessId = generateBusinessId();
  const { token } = await createToken(platform, businessId, ...OUTLET_SCOPE);
  const first = await postToGateway(token, createMinimalOrder('1'));
  const retry = await postToGateway(token, createMinimalOrder('1'));
  expect([first.status, first.body]).toEqual([202, { eventId: retry.body.eventId }]);
  const completeOrder = createOrder(businessId, createMinimalOrder('1'));
  expect(await platform.waitForDayFile(completeOrder, 1)).toEqual([
    { ...completeOrder, ...first.body, receivedAt: expect.any(String) },
  ]);
  expect(await platform.postWithRetry([completeOrder])).toEqual([first.body.eventId]);

  const batch = await requestJson(
    'POST',
    `${gateway}/api/v1/orders`,
    toNdjson([createMinimalOrder('2'), createMinimalOrder('3')]),
    createBearerHeader(token),
  );
  expect(batch.body.eventIds).toHaveLength(2);
  await platform.waitForDayFile(completeOrder, 3);
  await waitUntil(async () => {
    const { stdout } = await platform.runOlh('verify', '--json', '--business', businessId);
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, landed: 3, queueRecords: 4, queued: 0 });
  });
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
});

test('order_id is accepted as the required key, if its value is valid', async () => {
  const businessId = generateBusinessId();
  const { token } = await createToken(platform, businessId);
  const order = createOrder(businessId, { order_id: 7 });
  const first = await postToGateway(token, order);
  const retry = await postToGateway(token, order);
  expect([first.status, retry.body]).toEqual([202, first.body]);
  expect(await platform.postWithRetry([order])).toEqual([first.body.eventId]);
  expect((await postToGateway(token, { ...order, order_id: ' ' })).status).toBe(400);
});

test('an invalid token or order is rejected and not stored, and no token is logged', async () => {
  const businessId = generateBusinessId();
  const order = createOrder(businessId, { orderId: 'rejected' });
  const valid = await createToken(platform, businessId);
  const otherOutlet = await createToken(platform, businessId, '--outlet', '00000000002');
  const otherBusiness = await createToken(platform, generateBusinessId());
  const shortLived = await createToken(platform, businessId, '--expires-in', '1s');
  const revoked = await createToken(platform, businessId, '--label', 'stolen');
  const claims = decodeJwt(valid.token);
  const unsigned = new UnsecuredJWT(claims).encode();
  const forged = await new SignJWT(claims)
    .setProtectedHeader({ alg: 'EdDSA' })
    .sign(generateKeyPairSync('ed25519').privateKey);

  // Posting an invalid order shows whether the token is accepted, without storing anything.
  expect((await postToGateway(revoked.token, {})).status).toBe(400);
  expect((await platform.runOlh('token', 'revoke', revoked.id)).status).toBe(0);
  for (const { token } of [revoked, shortLived]) {
    await waitUntil(async () => expect((await postToGateway(token, {})).status).toBe(401));
  }

  const cases: [string | undefined, object, number, RegExp][] = [
    [undefined, order, 401, /Send a token/],
    ['nonsense', order, 401, /not a JWT/],
    [shortLived.token, order, 401, /expired/],
    [revoked.token, order, 401, /revoked/],
    [unsigned, order, 401, /signature/],
    [forged, order, 401, /signature/],
    [otherBusiness.token, order, 403, /businessId/],
    [otherOutlet.token, order, 403, /outletId/],
    [valid.token, createOrder(businessId), 400, /orderId is required/],
    [valid.token, { ...order, regionId: '044' }, 422, /044 has no queue/],
  ];
  for (const [token, body, status, detail] of cases) {
    expect((await postToGateway(token, body)).body).toMatchObject({ status, detail: expect.stringMatching(detail) });
  }
  await postToGateway(valid.token, { ...order, orderId: 'accepted' });
  expect(await platform.waitForDayFile(order, 1)).toMatchObject([{ orderId: 'accepted' }]);

  const { tokens } = JSON.parse((await platform.runOlh('token', 'list', '--json')).stdout);
  expect([valid, shortLived, revoked].map(({ id }) => tokens.find((token) => token.id === id).state)).toEqual([
    'valid',
    'expired',
    'revoked',
  ]);
  const logDirectory = join(process.env.OLH_TEST_DATA_DIR, 'logs');
  const logs = readdirSync(logDirectory)
    .map((name) => readFileSync(join(logDirectory, name), 'utf8'))
    .join();
  for (const token of [valid.token, shortLived.token, revoked.token, forged]) {
    expect(logs).not.toContain(token.split('.')[2]);
  }
});

test('an invalid record in a dispatch queue becomes a dead letter', async () => {
  const value = `not an order ${generateBusinessId()}`;
  await platform.kafka.produceMessages('dispatch.091', [{ value }]);
  await waitUntil(async () =>
    expect(
      (await platform.kafka.readDeadLetters('dispatch.091')).map((deadLetter) => String(deadLetter.value)),
    ).toContain(value),
  );
});

describe('a gateway with custom settings', () => {
  const tempDirectory = mkdtempSync(join(tmpdir(), 'olh-gateway-'));
  const gateways: ReturnType<typeof startBundle>[] = [];
  afterAll(() => {
    for (const { child } of gateways) child.kill('SIGKILL');
    rmSync(tempDirectory, { recursive: true });
  });

  async function startGateway(settings: Record<string, string>) {
    const port = await findFreePortBase();
    const env = {
      OLH_PORT: String(port),
      OLH_GATEWAY_PORT: String(port + 1),
      OLH_DISPATCH_BROKERS: brokers.join(),
      ...settings,
    };
    gateways.push(startBundle('apps/gateway', [], env));
    const waitUntilReady = () =>
      waitUntil(async () => expect((await requestJson('GET', `http://127.0.0.1:${port}/readyz`)).status).toBe(200));
    return { ...gateways.at(-1), waitUntilReady, host: `127.0.0.1:${port + 1}` };
  }

  test('does not start on a non-loopback address without TLS', async () => {
    const { status, stdout } = await (await startGateway({ OLH_GATEWAY_HOST: '0.0.0.0' })).done;
    expect([status, stdout]).toEqual([2, expect.stringContaining('needs TLS')]);
  });

  test('serves TLS from a given certificate', async () => {
    const { cert, key, postOrder } = createSelfSignedCertificate(tempDirectory);
    const { waitUntilReady, host } = await startGateway({ OLH_TLS_CERT_FILE: cert, OLH_TLS_KEY_FILE: key });
    await waitUntilReady();
    const { token } = await createToken(platform, generateBusinessId(), ...OUTLET_SCOPE);
    expect((await postOrder(host, token, createMinimalOrder('1'))).status).toBe(202);
  });

  test('applies the rate limit per token', async () => {
    const { waitUntilReady, host } = await startGateway({ OLH_RATE_LIMIT: '1' });
    await waitUntilReady();
    const throttled = await createToken(platform, generateBusinessId());
    const idle = await createToken(platform, generateBusinessId());
    const rejection = await waitUntil(async () => {
      const response = await postToGateway(throttled.token, {}, `http://${host}`);
      expect(response.status).toBe(429);
      return response;
    });
    expect(rejection.headers.get('retry-after')).toBe('1');
    expect((await postToGateway(idle.token, {}, `http://${host}`)).status).toBe(400);
  });

  test("paces a token's import until every order is stored, and accepts its live orders meanwhile", async () => {
    const { waitUntilReady, host } = await startGateway({ OLH_DAY_FILE_LIMIT: '60' });
    await waitUntilReady();
    const url = `http://${host}`;
    const businessId = generateBusinessId();
    const { token } = await createToken(platform, businessId);
    const createOrderOn = (time: number) =>
      createOrder(businessId, { orderId: 1, orderTime: new Date(time).toISOString() });
    const history = Array.from({ length: 72 }, (_, day) => createOrderOn(Date.UTC(2020, 0, 1 + day)));
    const liveOrder = createOrderOn(Date.now());

    const oversizedBatch = toNdjson(history.slice(0, 70));
    const response = await requestJson('POST', `${url}/api/v1/orders`, oversizedBatch, createBearerHeader(token));
    expect(response.status).toBe(202);
    const historyImport = startOlh(['import', '-', '--to', url, '--token', token], {}, Buffer.from(toNdjson(history)));
    expect((await postToGateway(token, liveOrder, url)).status).toBe(202);
    const rejection = await postToGateway(token, createOrderOn(Date.UTC(2019, 0, 1)), url);
    expect([rejection.status, rejection.headers.get('retry-after')]).toEqual([429, expect.stringMatching(/^\d+$/)]);

    expect(await historyImport.done).toMatchObject({
      status: 0,
      stdout: '-: 72 orders imported, 0 rejected.\n',
      stderr: expect.stringMatching(/is being paced.* 60 new day files per minute/),
    });
    await platform.waitUntilTableContains([...history, liveOrder]);
  });

  test("accepts an identity provider's tokens only for the configured audience", async () => {
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const provider = createServer((_, response) =>
      response.end(JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] })),
    );
    await once(provider.listen(0, '127.0.0.1').unref(), 'listening');
    const iss = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
    const { waitUntilReady, host } = await startGateway({
      OLH_JWKS_URL: iss,
      OLH_JWT_ISSUER: iss,
      OLH_JWT_AUDIENCE: 'orders',
    });
    await waitUntilReady();
    const order = createOrder(generateBusinessId(), { orderId: 1 });
    const postWithClaims = async (claims: object) => {
      const token = await new SignJWT({ iss, ...claims })
        .setExpirationTime('1h')
        .setProtectedHeader({ alg: 'ES256' })
        .sign(privateKey);
      return (await postToGateway(token, order, `http://${host}`)).status;
    };
    const { businessId } = order;
    expect(await postWithClaims({ aud: 'other', businessId })).toBe(401);
    expect(await postWithClaims({ aud: 'orders' })).toBe(401);
    expect(await postWithClaims({ aud: 'orders', businessId })).toBe(202);
    await platform.waitForDayFile(order, 1);
  });
});

test('olh status reports the orders that are queued for a region that no longer runs', async () => {
  const topic = 'dispatch.777';
  await platform.kafka.withAdmin((admin) => admin.createTopics({ topics: [{ topic }], waitForLeaders: false }));
  try {
    const { token } = await createToken(platform, generateBusinessId(), ...OUTLET_SCOPE.with(1, '777'));
    await waitUntil(async () => expect((await postToGateway(token, createMinimalOrder('1'))).status).toBe(202));
    await platform.waitUntilStatusShows(/\d orders are pending at the gateway for region 777/);
  } finally {
    await platform.kafka.withAdmin((admin) => admin.deleteTopics({ topics: [topic] }));
  }
});
