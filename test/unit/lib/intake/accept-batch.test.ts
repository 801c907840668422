import { acceptBatch, splitBatchWithinLimit } from '../../../../lib/intake/accept-batch';
import type { RequestContext } from '../../../../lib/order/accept';
import { OrderTooLargeError } from '../../../../lib/order/validation-error';
import { Problem } from '../../../../lib/http/problem';
import { captureInvalidFields, captureError } from '../../fixtures/errors';
import { createOrderJson, createProductOverride, RECEIVED_AT } from '../../fixtures/orders';

const getContext = (index: number): RequestContext => ({
  receivedAt: RECEIVED_AT,
  idempotencyKey: { source: 'header', value: `${index}/retry-me` },
});

const acceptTexts = (texts, contextFactory) =>
  acceptBatch(
    texts.map((text) => Buffer.from(text)),
    contextFactory,
  );

test.each([
  ['an array', (count: number) => `[${Array(count).fill('{}').join()}]`],
  ['NDJSON', (count: number) => '{}\n\n'.repeat(count)],
])('%s may hold 10,000 orders, and no more', (_, createBody) => {
  expect(splitBatchWithinLimit(Buffer.from(createBody(10_000)))).toHaveLength(10_000);
  expect(captureError(Problem, () => splitBatchWithinLimit(Buffer.from(createBody(10_001)))).status).toBe(413);
});

test('accepted orders keep their input order', () => {
  const stateIds = ['600003', '600001', '600002'];
  const texts = stateIds.map((stateId) => createOrderJson({ stateId }));
  expect(acceptTexts(texts, getContext).map(({ stateId }) => stateId)).toEqual(stateIds);
});

test('equal orders under one key are separate sales, and a retry gets the same ids', () => {
  const acceptAndGetEventIds = () =>
    acceptTexts([createOrderJson(), createOrderJson()], getContext).map(({ eventId }) => eventId);
  expect(new Set(acceptAndGetEventIds()).size).toBe(2);
  expect(acceptAndGetEventIds()).toEqual(acceptAndGetEventIds());
});

test("a batch with invalid orders is rejected, and each error's field starts with its order's index", () => {
  const texts = [createOrderJson(), createOrderJson(createProductOverride({ price: -1 })), createOrderJson(), '{'];
  expect(captureInvalidFields(() => acceptTexts(texts, getContext))).toEqual(['/1/products/0/price', '/3']);
});

test('an order that is not UTF-8 is reported by its index', () => {
  expect(captureInvalidFields(() => acceptTexts([createOrderJson(), [0x22, 0xe9, 0x22]], getContext))).toEqual(['/1']);
});

test('validation stops at 100 errors', () => {
  const getContextSpy = jest.fn(getContext);
  expect(captureInvalidFields(() => acceptTexts(Array(1000).fill('{}'), getContextSpy))).toHaveLength(100);
  expect(getContextSpy).toHaveBeenCalledTimes(Math.ceil(100 / 6));
});

test('one order that is too large makes the batch too large', () => {
  const texts = ['{}', createOrderJson({ note: 'x'.repeat(512 * 1024) })];
  expect(captureError(OrderTooLargeError, () => acceptTexts(texts, getContext)).validationErrors).toEqual([
    { field: '/1', message: 'is larger than 512 KiB' },
  ]);
});

test('an internal error is not reported as a validation error', () => {
  const throwInternalError = () => {
    throw new RangeError('internal error');
  };
  expect(() => acceptTexts([createOrderJson()], throwInternalError)).toThrow(RangeError);
});
