export interface Product {
  name: string;
  quantity: number;
  price: number;
  discount?: number | null;
  [customField: string]: unknown;
}

/** An order as a client sends it. */
export interface Order {
  businessId: string;
  regionId: string;
  stateId: string;
  outletId: string;
  orderTime: string;
  products: Product[];
  orderId?: string | number | null;
  eventId?: string | number | null;
  clientEventId?: string | number | null;
  kind?: 'sale' | 'refund' | null;
  discount?: number | null;
  currency?: string | null;
  [customField: string]: unknown;
}

/** An order as it is stored in Kafka and HDFS. */
export interface StoredOrder extends Order {
  eventId: string;
  receivedAt: string;
}

export const ID_DIGITS = { businessId: 9, regionId: 3, stateId: 6, outletId: 11 } as const;

export type IdField = keyof typeof ID_DIGITS;
export type OrderIds = Readonly<Record<IdField, string>>;

export const ID_FIELDS = Object.keys(ID_DIGITS) as IdField[];

export const getIdPattern = (field: IdField): string => `^[0-9]{${ID_DIGITS[field]}}$`;

export const createIdSchema = (field: IdField): { readonly type: 'string'; readonly pattern: string } => ({
  type: 'string',
  pattern: getIdPattern(field),
});

export const isId = (field: IdField, text: string): boolean => new RegExp(getIdPattern(field)).test(text);

// Each description completes "<field> must be …". It serves as both API documentation and error message.

const createIdFieldSchema = (field: IdField, example: string): object => ({
  ...createIdSchema(field),
  description: `a string of exactly ${ID_DIGITS[field]} digits, such as "${example}"`,
});

const priceSchema = {
  type: 'number',
  minimum: 0,
  exclusiveMaximum: 1e11,
  format: 'decimal-4',
  description: 'a number from 0 to below 10^11, with at most 4 decimals',
};

const discountSchema = { ...priceSchema, type: ['number', 'null'] };

const keySchema = {
  type: ['string', 'integer', 'null'],
  pattern: '\\S',
  description: 'a string that is not blank, or an integer',
};

export const productSchema = {
  type: 'object',
  description: 'an object with a name, a quantity and a price',
  required: ['name', 'quantity', 'price'],
  properties: {
    name: { type: 'string', pattern: '\\S', description: 'a string that is not blank' },
    quantity: {
      type: 'number',
      exclusiveMinimum: 0,
      exclusiveMaximum: 1e11,
      format: 'decimal-3',
      description: 'a number above 0 and below 10^11, with at most 3 decimals',
    },
    price: priceSchema,
    discount: discountSchema,
  },
};

/** Whether the order has a field from which its eventId can be derived. */
export const hasKeyField = ({ orderId, eventId, clientEventId }: Partial<Order>): boolean =>
  (orderId ?? eventId ?? clientEventId) != null;

/** Whether `value` is valid as a key field such as `orderId`, and is not null. */
export const isKeyValue = (value: unknown): value is string | number =>
  typeof value === 'string' ? /\S/.test(value) : Number.isInteger(value);

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const MAX_PRODUCTS = 1000;

/** JSON Schema for `Order`. Any other field is a custom field of the client, and is preserved. */
export const orderSchema = {
  type: 'object',
  description: 'a JSON object',
  required: ['businessId', 'regionId', 'stateId', 'outletId', 'orderTime', 'products'],
  properties: {
    businessId: createIdFieldSchema('businessId', '000000001'),
    regionId: createIdFieldSchema('regionId', '091'),
    stateId: createIdFieldSchema('stateId', '110022'),
    outletId: createIdFieldSchema('outletId', '00000000001'),
    orderTime: {
      type: 'string',
      format: 'order-time',
      description: 'a valid ISO 8601 date and time with Z or an offset, such as "2026-06-11T10:30:00+05:30"',
    },
    products: {
      type: 'array',
      minItems: 1,
      maxItems: MAX_PRODUCTS,
      items: productSchema,
      description: 'an array of 1 to 1,000 products',
    },
    orderId: keySchema,
    eventId: keySchema,
    clientEventId: keySchema,
    kind: { enum: ['sale', 'refund', null], description: '"sale" or "refund"' },
    discount: discountSchema,
    currency: {
      type: ['string', 'null'],
      format: 'iso-4217',
      description: 'an ISO 4217 code in upper case, such as "INR"',
    },
  },
} as const;

export const SAMPLE_ORDER: Order = {
  businessId: '000000001',
  regionId: '091',
  stateId: '110022',
  outletId: '00000000001',
  orderTime: '2026-06-11T10:30:00+05:30',
  products: [
    { name: 'Chicken Burger', quantity: 2, price: 250 },
    { name: 'Cold Drink', quantity: 1, price: 80 },
  ],
};
