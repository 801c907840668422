import { postBatch } from '../../../cli/order-poster';

let sleptMs: number;
jest.mock('../../../lib/support/async', () => ({
  sleep: async (ms: number) => {
    sleptMs += ms;
  },
}));

const ENDPOINT = { url: 'http://127.0.0.1:1' };

/** Responds with each of `statuses` in turn, and then repeats the last. */
function mockResponses(statuses: number[], retryAfterSeconds: number) {
  jest.spyOn(globalThis, 'fetch').mockImplementation(async () => {
    const status = statuses.length > 1 ? statuses.shift() : statuses[0];
    return Response.json(
      { detail: `status ${status}` },
      { status, headers: { 'retry-after': `${retryAfterSeconds}` } },
    );
  });
}

beforeEach(() => {
  sleptMs = 0;
  jest.spyOn(Date, 'now').mockImplementation(() => sleptMs);
});
afterEach(() => jest.restoreAllMocks());

test('a 429 is retried after its whole Retry-After, and does not count toward the timeout of other failures', async () => {
  mockResponses([429, 429, 503, 202], 200);
  const onRateLimit = jest.fn();
  await postBatch(ENDPOINT, ['{}'], onRateLimit);
  expect(sleptMs).toBe(200_000 + 200_000 + 60_000);
  expect(onRateLimit.mock.calls).toEqual([['status 429'], ['status 429']]);
});

test('a 503 is retried until the timeout', async () => {
  mockResponses([503], 1);
  await expect(postBatch(ENDPOINT, ['{}'])).rejects.toThrow('did not accept a batch within 60 s: status 503');
});
