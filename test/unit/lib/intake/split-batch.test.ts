import * as fc from 'fast-check';
import { splitBatch } from '../../../../lib/intake/split-batch';
import { InvalidOrderError } from '../../../../lib/order/validation-error';
import { captureValidationErrors } from '../../fixtures/errors';
import { jsonArbitrary, assertProperty } from '../../fixtures/properties';

const splitText = (text: string) => [...splitBatch(Buffer.from(text))].map(String);
const parseItems = (text: string) => splitText(text).map((item) => JSON.parse(item));

test.each([
  ['an array', '[{"a":1},{"b":[2,3]}]', ['{"a":1}', '{"b":[2,3]}']],
  ['an empty array', ' \r\n[ ]\n', []],
  ['brackets, commas and quotes in strings', '[{"a":"}],\\""},"\\\\",1]', ['{"a":"}],\\""}', '"\\\\"', '1']],
  ['an array with a trailing comma, whose last item is then empty', '[{},]', ['{}', '']],
  ['an array whose numbers would not survive parsing', '[{"a":1e999,"a":1.50}]', ['{"a":1e999,"a":1.50}']],
  ['an array after a byte order mark', '\ufeff ["à","தோசை"]', ['"à"', '"தோசை"']],
  ['NDJSON', '{"a":1}\n{"b":2}\n', ['{"a":1}', '{"b":2}']],
  ['NDJSON without its last newline', '{"a":1}\n{"b":2}', ['{"a":1}', '{"b":2}']],
  ['NDJSON with blank lines and CRLF', '\r\n{"a":1}\r\n \t\r\n\n{"b":2}', ['{"a":1}\r', '{"b":2}']],
  ['NDJSON with a Unicode line separator in a string', '{"a":"x\u2028y"}', ['{"a":"x\u2028y"}']],
  ['NDJSON with a malformed line', '{"a":"\n{"b":2}', ['{"a":"', '{"b":2}']],
])('%s is split into the texts as they were sent', (_, text, items) => {
  expect(splitText(text)).toEqual(items);
});

test.each([
  ['', 'is empty'],
  [' \t\r\n', 'is empty'],
  ['[', 'never closed'],
  ['[{"a":1},{"b":2}', 'never closed'],
  ['[{"a":"]}]', 'never closed'],
  ['[{}]\n[{}]', 'more text after'],
  ['[{}]]', 'more text after'],
])('%j is rejected: %s', (text, message) => {
  expect(captureValidationErrors(() => splitText(text))).toEqual([
    { field: '', message: expect.stringContaining(message) },
  ]);
});

test('items are yielded before the rest of the text is scanned', () => {
  expect(String(splitBatch(Buffer.from('[{"a":1},{"never closed')).next().value)).toBe('{"a":1}');
});

test('any array is split into its items, and any NDJSON into its lines', () => {
  assertProperty(
    fc.property(fc.array(jsonArbitrary, { minLength: 1, maxLength: 5 }), fc.boolean(), (values, isSpaced) => {
      expect(parseItems(JSON.stringify(values, null, isSpaced ? 2 : 0))).toEqual(values);
      const lines = values.map((value) => JSON.stringify({ value }));
      expect(parseItems(lines.join(isSpaced ? '\r\n\r\n' : '\n'))).toEqual(values.map((value) => ({ value })));
    }),
  );
});

test('a corrupted array yields valid items only if JSON.parse accepts it too', () => {
  function tryParse(parse: () => unknown) {
    try {
      return parse();
    } catch (error) {
      if (error instanceof InvalidOrderError || (error as Error).name === 'SyntaxError') return 'rejected';
      throw error;
    }
  }
  const mutationArbitrary = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'[]{},"\\'));
  assertProperty(
    fc.property(
      fc.array(jsonArbitrary, { maxLength: 3 }),
      fc.array(mutationArbitrary, { minLength: 5 }),
      (values, mutations) => {
        const validText = JSON.stringify(values);
        for (const [position, removedCount, insertedText] of mutations) {
          const index = 1 + (position % validText.length);
          const text = (
            validText.slice(0, index) +
            insertedText +
            validText.slice(index + removedCount)
          ).toWellFormed();
          expect(tryParse(() => parseItems(text))).toEqual(tryParse(() => JSON.parse(text)));
        }
      },
    ),
  );
});
