import { Ajv, type ErrorObject, type Format, type ValidateFunction } from 'ajv';
import type { ValidationError } from './validation-error';
import { MAX_VALIDATION_ERRORS } from './limits';
import { parseOrderTime } from './order-time';
import { MAX_PRODUCTS, type Order, orderSchema } from './schema';

/** Limits the number of decimals. It is exact below 10^11, whereas `multipleOf` would reject 0.07. */
function createDecimalFormat(maxDecimals: number): Format {
  const scale = 10 ** maxDecimals;
  return { type: 'number', validate: (value: number) => Math.round(value * scale) / scale === value };
}

const currencyNames = new Intl.DisplayNames('en', { type: 'currency', fallback: 'none' });
const knownCurrencies = new Set<string>();

function isCurrency(code: string): boolean {
  if (knownCurrencies.has(code)) return true;
  const isKnown = /^[A-Z]{3}$/.test(code) && currencyNames.of(code) !== undefined;
  if (isKnown) knownCurrencies.add(code);
  return isKnown;
}

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  allowUnionTypes: true,
  formats: {
    'decimal-3': createDecimalFormat(3),
    'decimal-4': createDecimalFormat(4),
    'iso-4217': isCurrency,
    'order-time': (text: string) => parseOrderTime(text) !== undefined,
  },
});

/** Each part of the schema needs a `description` that completes "<field> must be …". */
export const compileSchema = <Value>(schema: object): ValidateFunction<Value> => ajv.compile<Value>(schema);

const matchesOrderSchema = compileSchema(orderSchema);

/** Returns the validation errors of a parsed value. The result is empty if it is a valid `Order`. */
export const validateOrderSchema = (value: unknown): ValidationError[] =>
  matchesOrderSchema(truncateProducts(value)) ? [] : getSchemaErrors(matchesOrderSchema);

/** Returns the errors from the validator's last call, at most one per field. */
export function getSchemaErrors({ errors }: ValidateFunction): ValidationError[] {
  const errorsByField = new Map<string, ValidationError>();
  for (const ajvError of errors ?? []) {
    const error = toValidationError(ajvError);
    errorsByField.set(error.field, error);
    if (errorsByField.size === MAX_VALIDATION_ERRORS) break;
  }
  return [...errorsByField.values()];
}

/** One excess product suffices to reject the order. The errors of 170,000 products would use too much memory. */
function truncateProducts(value: unknown): unknown {
  const products = (value as Partial<Order> | null)?.products;
  const exceedsLimit = Array.isArray(products) && products.length > MAX_PRODUCTS;
  return exceedsLimit ? { ...(value as Order), products: products.slice(0, MAX_PRODUCTS + 1) } : value;
}

function toValidationError({ keyword, instancePath, params, parentSchema }: ErrorObject): ValidationError {
  if (keyword === 'required') {
    return { field: `${instancePath}/${String(params.missingProperty)}`, message: 'is required' };
  }
  return { field: instancePath, message: `must be ${String(parentSchema?.description)}` };
}
