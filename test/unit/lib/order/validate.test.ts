import * as fc from 'fast-check';
import { SAMPLE_ORDER } from '../../../../lib/order/schema';
import { validateOrderSchema } from '../../../../lib/order/validate';
import { ORDER, createOrderJson, PRODUCT, createProductOverride } from '../../fixtures/orders';
import { jsonArbitrary, assertProperty } from '../../fixtures/properties';

const getValidationErrors = (overrides: object) => validateOrderSchema(JSON.parse(createOrderJson(overrides)));
const getInvalidFields = (overrides: object) => getValidationErrors(overrides).map(({ field }) => field);

test('the sample order of the documentation is valid', () => {
  expect(validateOrderSchema(SAMPLE_ORDER)).toEqual([]);
});

test.each([[null], [[]], ['order'], [12], [true]])('%j is not an order', (value) => {
  expect(validateOrderSchema(value)).toEqual([{ field: '', message: 'must be a JSON object' }]);
});

test.each(Object.keys(ORDER))('%s may be neither missing nor null', (field) => {
  expect(getValidationErrors({ [field]: undefined })).toEqual([{ field: `/${field}`, message: 'is required' }]);
  expect(getInvalidFields({ [field]: null })).toEqual([`/${field}`]);
});

test.each(Object.keys(PRODUCT))("a product's %s may be neither missing nor null", (name) => {
  const field = `/products/0/${name}`;
  expect(getValidationErrors(createProductOverride({ [name]: undefined }))).toEqual([
    { field, message: 'is required' },
  ]);
  expect(getInvalidFields(createProductOverride({ [name]: null }))).toEqual([field]);
});

describe.each([
  ['businessId', 9],
  ['regionId', 3],
  ['stateId', 6],
  ['outletId', 11],
])('%s', (field, digits) => {
  const validId = '7'.repeat(digits);

  test.each([validId, '0'.repeat(digits)])('may be %j', (id) => {
    expect(getValidationErrors({ [field]: id })).toEqual([]);
  });

  test.each([
    ['one digit too short', validId.slice(1)],
    ['one digit too long', `${validId}7`],
    ['a number', Number(validId)],
    ['in Devanagari digits', '७'.repeat(digits)],
    ['followed by a newline', `${validId}\n`],
    ['signed', `-${validId.slice(1)}`],
    ['a relative path', `../${validId.slice(3)}`],
  ])('may not be %s', (_, id) => {
    expect(getValidationErrors({ [field]: id })).toEqual([
      { field: `/${field}`, message: expect.stringContaining(`exactly ${digits} digits`) },
    ]);
  });
});

test.each([
  ['1,000 products', { products: Array(1000).fill(PRODUCT) }],
  ['a name in Tamil with an emoji', createProductOverride({ name: 'தோசை 🥞' })],
  ['a name with spaces around it', createProductOverride({ name: ' x ' })],
  ['the minimum quantity', createProductOverride({ quantity: 0.001 })],
  ['the maximum quantity', createProductOverride({ quantity: 99_999_999_999.999 })],
  ['a free product', createProductOverride({ price: 0 })],
  ['a price with no exact binary representation', createProductOverride({ price: 1.005 })],
  ['the maximum price', createProductOverride({ price: 99_999_999_999.9999 })],
  ['a sale', { kind: 'sale' }],
  ['a refund', { kind: 'refund' }],
  ['discounts at both levels', { discount: 0.0001, ...createProductOverride({ discount: 0 }) }],
  ['euros', { currency: 'EUR' }],
  ['Kuwaiti dinars', { currency: 'KWD' }],
  ['custom fields', { table: { seats: [1, 2] }, ...createProductOverride({ spicy: true }) }],
  [
    'null in every optional field',
    {
      orderId: null,
      eventId: null,
      kind: null,
      discount: null,
      currency: null,
      ...createProductOverride({ discount: null }),
    },
  ],
])('an order may have %s', (_, overrides) => {
  expect(getValidationErrors(overrides)).toEqual([]);
});

test.each([
  ['a day that does not exist', { orderTime: '2027-04-31T12:00:00Z' }, '/orderTime'],
  ['a time in milliseconds', { orderTime: 1_804_617_910_000 }, '/orderTime'],
  ['no products', { products: [] }, '/products'],
  ['1,001 products', { products: Array(1001).fill(PRODUCT) }, '/products'],
  ['a product outside an array', { products: PRODUCT }, '/products'],
  ['a product that is text', { products: [PRODUCT, 'Tea'] }, '/products/1'],
  ['an empty name', createProductOverride({ name: '' }), '/products/0/name'],
  ['a blank name', createProductOverride({ name: ' \t\n\u00a0\u3000' }), '/products/0/name'],
  ['a name that is a number', createProductOverride({ name: 65 }), '/products/0/name'],
  ['an unknown kind', { kind: 'void' }, '/kind'],
  ['a kind in upper case', { kind: 'SALE' }, '/kind'],
  ['a currency in lower case', { currency: 'eur' }, '/currency'],
  ['a currency that does not exist', { currency: 'QQQ' }, '/currency'],
  ['a currency sign', { currency: '€' }, '/currency'],
  ['a numeric currency code', { currency: 978 }, '/currency'],
])('an order may not have %s', (_, overrides, field) => {
  expect(getInvalidFields(overrides)).toEqual([field]);
});

test.each([0, -2, 0.0005, 1.2345, 1e11, '3'])('a quantity may not be %j', (quantity) => {
  expect(getInvalidFields(createProductOverride({ quantity }))).toEqual(['/products/0/quantity']);
});

test.each([-0.01, 0.00001, 0.1 + 0.2, 1e11, '4.50'])('neither a price nor a discount may be %j', (amount) => {
  expect(
    getInvalidFields({ discount: amount, ...createProductOverride({ price: amount, discount: amount }) }).sort(),
  ).toEqual(['/discount', '/products/0/discount', '/products/0/price']);
});

describe.each(['orderId', 'eventId', 'clientEventId'])('%s', (field) => {
  test.each(['A-17', 0, -4, Number.MAX_SAFE_INTEGER])('may be %j', (key) => {
    expect(getValidationErrors({ [field]: key })).toEqual([]);
  });

  test.each([[''], ['  '], [1.5], [true], [{}], [['A']]])('may not be %j', (key) => {
    expect(getInvalidFields({ [field]: key })).toEqual([`/${field}`]);
  });
});

test.each([
  ['quantity', 3],
  ['price', 4],
])('any %s below 10^11 may have %i decimals, and none may have more', (field, decimals) => {
  const fractionArbitrary = fc
    .integer({ min: 1, max: 10 ** decimals - 1 })
    .map((n) => String(n).padStart(decimals, '0'));
  assertProperty(
    fc.property(
      fc.integer({ min: 0, max: 1e11 - 1 }),
      fractionArbitrary,
      fc.integer({ min: 1, max: 9 }),
      (integerPart, fraction, extraDigit) => {
        expect(getInvalidFields(createProductOverride({ [field]: Number(`${integerPart}.${fraction}`) }))).toEqual([]);
        // At most ten integer digits, so that a double preserves the extra decimal.
        const tooPrecise = Number(`${integerPart % 1e10}.${fraction}${extraDigit}`);
        expect(getInvalidFields(createProductOverride({ [field]: tooPrecise }))).toEqual([`/products/0/${field}`]);
      },
    ),
  );
});

test('every invalid field is listed once, however many constraints it violates', () => {
  const fields = getInvalidFields({ stateId: 'x', kind: 1, ...createProductOverride({ price: -0.00001 }) });
  expect(fields.sort()).toEqual(['/kind', '/products/0/price', '/stateId']);
});

test('at most 100 validation errors are reported', () => {
  expect(getValidationErrors({ products: Array(5000).fill({}) })).toHaveLength(100);
});

test('a validation error never contains the value', () => {
  const errors = getValidationErrors({
    stateId: 'private',
    currency: 'private',
    ...createProductOverride({ price: 'private' }),
  });
  expect(errors).toHaveLength(3);
  expect(JSON.stringify(errors)).not.toContain('private');
});

test('any JSON in a field is either valid or reported as an error of that field', () => {
  const fieldArbitrary = fc.constantFrom(...Object.keys(ORDER), 'orderId', 'kind', 'discount', 'currency');
  assertProperty(
    fc.property(fieldArbitrary, jsonArbitrary, (field, value) => {
      expect(getInvalidFields({ [field]: value }).filter((pointer) => pointer.split('/')[1] !== field)).toEqual([]);
    }),
  );
});
