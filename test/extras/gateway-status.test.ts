import { startAppProcess } from '../support/app-process';
import { createToken } from '../support/gateway';
import { createBearerHeader, requestJson } from '../support/http';
import { createOrder, generateBusinessId } from '../support/orders';
import { Platform } from '../support/platform';
import { startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const UNKNOWN_EVENT_ID = '00000000-0000-8000-8000-000000000000';
const businessId = generateBusinessId();

let testPipeline: TestPipeline;
let platform: Platform;
/** Tokens by the region in their scope. Region 033 has no inventory. */
const tokens = { any: '', '091': '', '044': '', '033': '' };
const eventIds = { '091': '', '044': '' };

const getStatusService = (regionId: string) =>
  testPipeline.getProcesses('order-status').find(({ spec }) => spec.regionId === regionId);

const requestStatus = (url: string, eventId: string, token: string) =>
  requestJson('GET', `${url}/api/v1/order/${eventId}`, undefined, createBearerHeader(token));

async function getStatusCodesByToken(url: string, eventId: string) {
  const entries = Object.entries(tokens).map(async ([name, token]) => {
    return [name, (await requestStatus(url, eventId, token)).status];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** On Docker, a stopped container is removed from the DNS alias. This gateway has never resolved region 044. */
const startGatewayWithout044 = () =>
  startAppProcess(testPipeline.getProcess('gateway').spec, { OLH_ORDER_STATUS_URLS: getStatusService('091').spec.url });

beforeAll(async () => {
  testPipeline = await startTestPipeline({ with: ['gateway', 'inventory'], regionIds: ['091', '044'] });
  platform = new Platform(testPipeline.addresses);
  for (const name of Object.keys(tokens)) {
    tokens[name] = (await createToken(platform, businessId, ...(name === 'any' ? [] : ['--region', name]))).token;
  }
  const { gateway } = platform.addresses;
  for (const regionId of Object.keys(eventIds)) {
    const order = createOrder(businessId, { regionId, orderId: 1 });
    eventIds[regionId] = (
      await requestJson('POST', `${gateway}/api/v1/order`, order, createBearerHeader(tokens.any))
    ).body.eventId;
    await waitUntil(async () =>
      expect((await requestStatus(gateway, eventIds[regionId], tokens.any)).status).toBe(200),
    );
  }
}, 300_000);

afterAll(() => testPipeline?.stop());

afterEach(async () => {
  getStatusService('044').start();
  await testPipeline.pipeline.waitUntilHealthy();
});

test('while every region runs, an order that is unknown or outside the scope gets 404', async () => {
  const { gateway } = platform.addresses;
  expect(await getStatusCodesByToken(gateway, UNKNOWN_EVENT_ID)).toEqual({
    any: 404,
    '091': 404,
    '044': 404,
    '033': 404,
  });
  expect(await getStatusCodesByToken(gateway, eventIds['044'])).toEqual({
    any: 200,
    '091': 404,
    '044': 200,
    '033': 404,
  });
});

test("a stopped region's order gets 503, with or without its address, unless the token excludes it", async () => {
  await getStatusService('044').stop();
  await using newGateway = await startGatewayWithout044();

  for (const url of [platform.addresses.gateway, newGateway.url]) {
    expect(await getStatusCodesByToken(url, eventIds['044'])).toEqual({ any: 503, '091': 404, '044': 503, '033': 404 });
    expect((await requestStatus(url, eventIds['091'], tokens.any)).status).toBe(200);
  }
  const { body, headers } = await requestStatus(newGateway.url, eventIds['044'], tokens.any);
  expect([body.detail, headers.get('retry-after')]).toEqual([expect.stringContaining('region 044'), '1']);
});

test('a deregistered region causes no 503, until its service runs again', async () => {
  const deregister = () => platform.runOlh('deregister', platform.addresses.brokers[0], '--region', '044');
  await getStatusService('044').stop();
  await using newGateway = await startGatewayWithout044();
  const getStatusCode = async (url: string) => (await requestStatus(url, UNKNOWN_EVENT_ID, tokens.any)).status;
  expect(await getStatusCode(newGateway.url)).toBe(503);

  expect((await deregister()).status).toBe(0);
  expect(await getStatusCode(newGateway.url)).toBe(404);
  expect(await deregister()).toMatchObject({ status: 1, stderr: expect.stringContaining('is not registered') });
  // An address that fails is an outage even if no region is registered for it.
  expect(await getStatusCode(platform.addresses.gateway)).toBe(503);

  getStatusService('044').start();
  await waitUntil(async () => expect(await getStatusCode(newGateway.url)).toBe(503));
});
