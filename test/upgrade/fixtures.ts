import type { Order } from '../../lib/order/schema';
import type { Platform } from '../support/platform';

/** One business per input path. `olh simulate` starts at 000000001. */
export const BUSINESSES = { simulated: '000000001', imported: '000000002', posted: '000000003', stocked: '000000004' };

const OUTLET_ID = '00000000001';

/** Stock orders are dated in the future, since an order before a stock count is not tracked. */
export const LAST_REPORTED_DAY = '2100-01-01';

export const createOrder = (fields: object): Order => ({
  businessId: BUSINESSES.posted,
  regionId: '091',
  stateId: '110022',
  outletId: OUTLET_ID,
  orderTime: '2026-06-11T10:30:00+05:30',
  products: [{ name: 'Tea', quantity: 1.5, price: 20.07 }],
  ...fields,
});

export const createStockOrder = (orderId: string, name: string, quantity: number, day = LAST_REPORTED_DAY) =>
  createOrder({
    businessId: BUSINESSES.stocked,
    orderId,
    orderTime: `${day}T12:00:00Z`,
    products: [{ name, quantity, price: 1500 }],
  });

export const getStockUrl = ({ addresses }: Platform) =>
  `${addresses.inventory}/api/v1/stock/${BUSINESSES.stocked}/${OUTLET_ID}`;

export const CUSTOM_FIELDS = {
  table: 7,
  customer: { name: 'Zoë 😀', tags: ['a', null, 0.1] },
  currency: 'INR',
  discount: 0.5,
  products: [{ name: 'काजू कतली', quantity: 0.25, price: 960, discount: 1.0001, sku: 'K-1', tax: { rate: 5 } }],
};

/** Includes identical keyless orders and one with only `order_id`, whose derived keys must not change. */
export const IMPORT_FILES = {
  'orders.csv': [
    'stateId,outletId,orderId,orderTime,name,quantity,price,currency',
    '110022,00000000001,2001,2026-06-12 12:05,Chicken Burger,2,250.00,INR',
    '110022,00000000001,2001,2026-06-12 12:05,Cold Drink,2,80.00,INR',
    '110022,00000000002,,2026-06-13 19:40,Kaju Katli,0.25,960.00,INR',
  ].join('\n'),
  'orders.ndjson': [{}, {}, { order_id: 'imported' }]
    .map((fields) => JSON.stringify(createOrder({ businessId: BUSINESSES.imported, ...fields })))
    .join('\n'),
};
