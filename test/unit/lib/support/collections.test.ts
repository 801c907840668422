import { sumBy } from '../../../../lib/support/collections';

test.each([
  [[], 0],
  [['tea', 'dosa'], 7],
])('the lengths of %j add up to %i', (words, sum) => {
  expect(sumBy(new Set(words), ({ length }) => length)).toBe(sum);
});
