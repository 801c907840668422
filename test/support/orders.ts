import { randomInt } from 'node:crypto';
import { type Order, SAMPLE_ORDER } from '../../lib/order/schema';

/** Tests share a pipeline, so each uses a unique business for isolation. */
export const generateBusinessId = () => String(randomInt(100_000_000, 1_000_000_000));

export const createOrder = (businessId: string, overrides: object = {}): Order => ({
  ...SAMPLE_ORDER,
  businessId,
  ...overrides,
});

/** Implemented independently of the product, so that the tests detect an error in its paths. */
export function getExpectedDayFilePath({ regionId, businessId, stateId, orderTime }: Order) {
  const [year, month, day] = orderTime.slice(0, 10).split('-');
  return `/orders/${regionId}/${businessId}/${stateId}/${year}/${month}/${day}/orders.json`;
}

export function parseLines(text: string) {
  if (text !== '' && !text.endsWith('\n')) {
    throw new Error(`Expected a final newline, but the text ends with ${JSON.stringify(text.slice(-20))}`);
  }
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

export const toNdjson = (orders: readonly object[]) => orders.map((order) => JSON.stringify(order)).join('\n');
