import { SAMPLE_ORDER } from '../order/schema';
import { MIB } from '../support/units';

export const ORDER_PATH = '/api/v1/order';
export const BATCH_PATH = '/api/v1/orders';

export const MAX_BATCH_ORDERS = 10_000;
export const MAX_BATCH_BYTES = 16 * MIB;

/** Returns a curl command that posts a sample order. */
export function formatSampleCommand(producerUrl: string, regionId = SAMPLE_ORDER.regionId): string {
  const order = JSON.stringify({ orderId: '1000', ...SAMPLE_ORDER, regionId });
  return `curl ${producerUrl}${ORDER_PATH} -H 'content-type: application/json' -d '${order}'`;
}
