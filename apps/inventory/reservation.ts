import { toEpochMs } from '../../lib/order/order-time';
import type { Order } from '../../lib/order/schema';
import type { StockDecision } from '../../lib/topics/stock-results';

const MAX_NAME_LENGTH_IN_REASON = 200;

/** A quantity has at most three decimals and is below 10^11, so this is exact. */
export const toThousandths = (quantity: number): number => Math.round(quantity * 1000);

export interface StockLevel {
  thousandths: number;
  /** Sales before this time are already reflected in `thousandths`. A product's first delivery sets it too. */
  countedAt: number;
  /** The exact time of the latest count, used to order counts. Null if the product has never been counted. */
  lastCountAt: number | null;
  /** The quantity of that count, which distinguishes a retry from a correction. */
  lastCountThousandths: number | null;
}

/** One outlet's stock. `levels` may be limited to the products that the current operation refers to. */
export interface OutletStock {
  readonly trackedSince: number;
  readonly levels: Map<string, StockLevel>;
}

const createNotTrackedDecision = (reason: string): StockDecision => ({ result: 'NOT_TRACKED', reason });

/** Truncates `name` and escapes it as JSON does, so that a reason contains no control characters. */
const formatProductName = (name: string): string =>
  JSON.stringify(name.slice(0, MAX_NAME_LENGTH_IN_REASON)).slice(1, -1).replaceAll('\\"', '"');

/** Decrements the stock of all of the order's products, or of none. It skips products counted after the sale. */
export function reserveStock(
  { kind, orderTime, products }: Order,
  outletStock: OutletStock | undefined,
): StockDecision {
  if (kind === 'refund') return createNotTrackedDecision('A refund draws no stock');
  if (!outletStock) return createNotTrackedDecision('The outlet has no stock');
  const soldAt = toEpochMs(orderTime);
  if (soldAt < outletStock.trackedSince) return createNotTrackedDecision("Sold before the outlet's first count");
  const trackedProducts = products.filter(
    ({ name }) => soldAt >= (outletStock.levels.get(name)?.countedAt ?? -Infinity),
  );
  if (trackedProducts.length === 0) {
    return createNotTrackedDecision(`Sold before the latest count: ${formatProductName(products[0]?.name ?? '')}`);
  }

  const requestedThousandths = new Map<StockLevel, number>();
  for (const { name, quantity } of trackedProducts) {
    const level = outletStock.levels.get(name);
    if (!level) return { result: 'REJECTED', reason: `Unknown product: ${formatProductName(name)}` };
    const total = (requestedThousandths.get(level) ?? 0) + toThousandths(quantity);
    if (total > level.thousandths)
      return { result: 'REJECTED', reason: `Insufficient stock: ${formatProductName(name)}` };
    requestedThousandths.set(level, total);
  }
  for (const [level, total] of requestedThousandths) level.thousandths -= total;
  return { result: 'APPROVED', reason: null };
}
