import { getErrorMessage, toError } from '../../../../lib/support/errors';

test('an Error is returned unchanged', () => {
  const error = new RangeError('broken');
  expect(toError(error)).toBe(error);
  expect(getErrorMessage(error)).toBe('broken');
});

test.each([
  ['broken', 'broken'],
  [404, '404'],
  [undefined, 'undefined'],
])('a thrown %j becomes an error', (thrown, message) => {
  expect(toError(thrown)).toEqual(new Error(message));
  expect(getErrorMessage(thrown)).toBe(message);
});
