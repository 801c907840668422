import * as fc from 'fast-check';
import { parseExactJson } from '../../../../lib/order/exact-json';
import { captureValidationErrors } from '../../fixtures/errors';
import { jsonArbitrary, assertProperty, jsonSyntaxTextArbitrary } from '../../fixtures/properties';

const getInexactFields = (text: string) => parseExactJson(text).validationErrors.map(({ field }) => field);

/** Returns the exact value of a JSON number, multiplied by 10^1000. */
function toScaledInteger(literal: string) {
  const [mantissa = '', exponent = '0'] = literal.split(/e/i);
  const [integerPart = '', fraction = ''] = mantissa.split('.');
  return BigInt(integerPart + fraction) * 10n ** BigInt(1000 + Number(exponent) - fraction.length);
}

/** The oracle for numbers: whether what `JSON.stringify` writes back has the same value, in exact arithmetic. */
function isPreservedByRoundTrip(literal: string) {
  if (!Number.isFinite(Number(literal))) return false;
  return toScaledInteger(literal) === toScaledInteger(JSON.stringify(Number(literal)));
}

const createDigitsArbitrary = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...'000001234567899'), minLength, maxLength, size: 'max' });

const numberLiteralArbitrary = fc
  .tuple(
    fc.constantFrom('', '-'),
    createDigitsArbitrary(1, 22).map((integerPart) => String(BigInt(integerPart))),
    fc.oneof(
      fc.constant(''),
      createDigitsArbitrary(1, 18).map((fraction) => `.${fraction}`),
    ),
    fc.oneof(
      fc.constant(''),
      fc
        .tuple(fc.constantFrom('e', 'E', 'e+', 'e-', 'E-0'), fc.oneof(fc.nat(25), fc.integer({ min: 290, max: 340 })))
        .map((parts) => parts.join('')),
    ),
  )
  .map((parts) => parts.join(''));

describe('numbers', () => {
  test.each([
    '0',
    '-0',
    '0e999',
    '0.000000000000000000',
    '0.1',
    '4.500000000000000000000',
    '0.30000000000000004',
    '9007199254740992',
    '1e21',
    '1E+21',
    '1000000000000000000000',
    '-2.5e-7',
    '1.7976931348623157e308',
    '5e-324',
  ])('%s is preserved', (literal) => {
    expect(parseExactJson(`{"n":${literal}}`)).toEqual({ value: { n: Number(literal) }, validationErrors: [] });
  });

  test.each([
    '9007199254740993',
    '-9007199254740993',
    '9007199254740993.0',
    '18446744073709551616',
    '0.10000000000000001',
    '3.141592653589793238',
    '1.8e308',
    '1e-400',
    '3e-324',
  ])('%s would be altered, and is reported', (literal) => {
    expect(parseExactJson(`{"n":${literal}}`).validationErrors).toEqual([
      { field: '/n', message: expect.stringContaining('a double cannot hold exactly') },
    ]);
  });

  test('a number is reported exactly when serializing it would change its value', () => {
    assertProperty(
      fc.property(fc.array(numberLiteralArbitrary, { minLength: 10, maxLength: 10 }), (literals) => {
        const altered = literals.flatMap((literal, index) => (isPreservedByRoundTrip(literal) ? [] : [`/${index}`]));
        expect(getInexactFields(`[${literals.join()}]`)).toEqual(altered);
      }),
    );
  });
});

test.each([
  ['a duplicate key with the same value', '{"a":1,"a":1}', ['/a']],
  ['a duplicate key written as an escape sequence', '{"a":1,"\\u0061":2}', ['/a']],
  ['a duplicate key after a nested object', '{"a":{"b":{}},"c":[],"a":2}', ['/a']],
  ['a duplicate __proto__ key', '{"__proto__":1,"__proto__":2}', ['/__proto__']],
  ['one key in several objects', '{"a":{"a":"a"},"b":[{"a":1},{"a":1}]}', []],
  ['equal strings after an empty object', '[{},"a","a"]', []],
  ['a long number in a string', '{"9007199254740993":"\\"1e999"}', []],
  ['a string that ends in a backslash', '["\\\\",1e999]', ['/1']],
  ['an escaped surrogate pair', '["\\ud83e\\udd5e"]', []],
  ['only the first half of a pair', '["\\ud83e"]', ['/0']],
  ['the halves of a pair swapped', '["\\udd5e\\ud83e"]', ['/0']],
  ['half of a pair in a key', '{"\\udd5e":1}', ['/\ufffd']],
  ['text that only looks like an escape', '["\\\\ud83e"]', []],
])('%s: %s has errors at %j', (_, text, fields) => {
  expect(getInexactFields(text)).toEqual(fields);
});

test('any output of JSON.stringify is parsed exactly', () => {
  assertProperty(
    fc.property(jsonArbitrary, fc.constantFrom('', '\t'), (value, indent) => {
      expect(parseExactJson(JSON.stringify(value, null, indent))).toEqual({ value, validationErrors: [] });
    }),
  );
});

test('every error injected into a document is reported at its JSON pointer, with no false positives', () => {
  // The oracle is the generator: it builds each document together with the pointers of its errors.
  type GeneratedDocument = { text: string; fields: string[] };
  const prefixPointers = (segment: string | number, { fields }: GeneratedDocument) =>
    fields.map(
      (field) => `/${String(segment).replace(/[~/]/g, (character) => (character === '~' ? '~0' : '~1'))}${field}`,
    );

  const { document } = fc.letrec<{ document: GeneratedDocument }>((tie) => ({
    document: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        jsonSyntaxTextArbitrary.map((text) => ({ text: JSON.stringify(text), fields: [] })),
        jsonSyntaxTextArbitrary.map((text) => ({ text: JSON.stringify(`${text}\ud83e`), fields: [''] })),
        numberLiteralArbitrary.map((text) => ({ text, fields: isPreservedByRoundTrip(text) ? [] : [''] })),
        fc.constantFrom('true', 'false', 'null').map((text) => ({ text, fields: [] })),
      ),
      fc.array(tie('document'), { maxLength: 3 }).map((items) => ({
        text: `[${items.map(({ text }) => text).join(' , ')}]`,
        fields: items.flatMap((item, index) => prefixPointers(index, item)),
      })),
      fc
        .array(fc.tuple(fc.oneof(fc.constant('k'), jsonSyntaxTextArbitrary), tie('document')), { maxLength: 3 })
        .map((members) => ({
          text: `{${members.map(([key, { text }]) => `${JSON.stringify(key)}: ${text}`).join(',\n')}}`,
          fields: members.flatMap(([key, value], index) => {
            const isDuplicate = members.slice(0, index).some(([earlierKey]) => earlierKey === key);
            return prefixPointers(key, { ...value, fields: isDuplicate ? ['', ...value.fields] : value.fields });
          }),
        })),
    ),
  }));
  assertProperty(
    fc.property(document, ({ text, fields }) => {
      expect(getInexactFields(text)).toEqual(fields);
    }),
  );
});

test('at most 100 validation errors are reported', () => {
  expect(getInexactFields(`[${Array(150).fill('1e999').join()}]`)).toHaveLength(100);
});

describe('nesting', () => {
  const createNestedArrays = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

  test('16 levels are allowed, any number of times', () => {
    expect(getInexactFields(`[${createNestedArrays(15)},${createNestedArrays(15)}]`)).toEqual([]);
  });

  test.each([17, 100_000])('%i levels are rejected at the 17th', (depth) => {
    expect(captureValidationErrors(() => parseExactJson(createNestedArrays(depth)))).toEqual([
      { field: '/0'.repeat(16), message: 'is nested more than 16 levels deep' },
    ]);
  });
});

test.each(['', ' \r\n'])('%j is rejected as empty', (text) => {
  expect(captureValidationErrors(() => parseExactJson(text))).toEqual([{ field: '', message: 'is empty' }]);
});

test.each(['{"private":', '{"private":1,}', '{private:1}', '{"private":NaN}', '{} private', 'private'])(
  '%s is rejected with a message that does not contain the input',
  (text) => {
    expect(captureValidationErrors(() => parseExactJson(text))).toEqual([
      { field: '', message: expect.stringMatching(/^is not valid JSON( at position \d+)?$/) },
    ]);
  },
);
