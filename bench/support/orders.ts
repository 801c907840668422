import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { generateSimulatedOrders } from '../../cli/simulation/orders';
import type { Order } from '../../lib/order/schema';

export const SHAPES = ['typical', 'varied'] as const;

export interface Workload {
  seed: number;
  /** `varied` has 1 to 200 products, names in five scripts, and a few businesses with most of the orders. */
  shape: (typeof SHAPES)[number];
}

export const FIRST_DAY = '2026-06-01';
export const STATES_PER_BUSINESS = 5;

const WORDS = ['पनीर टिक्का', 'Борщ', '麻婆豆腐', 'ラーメン', 'شاورما', 'Crème "brûlée"', '비빔밥', 'Tea 🍵'];

/** Generates one day of orders, spread over `STATES_PER_BUSINESS` states. */
export function* generateWorkloadOrders(
  { seed, shape }: Workload,
  count: number,
  businesses = 20,
  day = FIRST_DAY,
): Generator<Order> {
  const generator = mersenne(seed);
  const drawSkewedInteger = (limit: number, power: number) => Math.floor(uniformFloat64(generator) ** power * limit);
  for (const order of generateSimulatedOrders({
    seed,
    count,
    businesses,
    regionId: '091',
    states: STATES_PER_BUSINESS,
    days: 1,
    lastDay: day,
  })) {
    if (shape === 'varied') {
      order.businessId = String(1 + drawSkewedInteger(businesses, 3)).padStart(9, '0');
      order.products = Array.from({ length: 1 + drawSkewedInteger(drawSkewedInteger(100, 1) < 2 ? 200 : 4, 1) }, () => {
        const item = drawSkewedInteger(2000, 2);
        return {
          name: `${WORDS[item % WORDS.length]} ${item}`,
          quantity: 1 + drawSkewedInteger(5, 2),
          price: (100 + item * 7) / 100,
        };
      });
    }
    yield order;
  }
}

export const generateOrderLines = (workload: Workload, count: number) =>
  Array.from(generateWorkloadOrders(workload, count), (order) => JSON.stringify(order));
