import { InvalidOrderError, toJsonPointer } from '../../../../lib/order/validation-error';

test.each([
  [[], ''],
  [['products', 0, 'name'], '/products/0/name'],
  [['a/b', 'c~d', '~1', ''], '/a~1b/c~0d/~01/'],
  [['\ud83e'], '/\ufffd'],
])('the path %j is the JSON pointer %j', (path, pointer) => {
  expect(toJsonPointer(path)).toBe(pointer);
});

test("an error's message lists the field and message of each validation error", () => {
  const error = new InvalidOrderError([
    { field: '', message: 'is empty' },
    { field: '/stateId', message: 'is required' },
  ]);
  expect(error.message).toBe('the order is empty; /stateId is required');
});
