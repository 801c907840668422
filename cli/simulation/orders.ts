import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { ID_DIGITS, type Order, type Product } from '../../lib/order/schema';
import { DAY_MS } from '../../lib/support/units';
import { HOURLY_ORDER_WEIGHTS, MENU } from './menu';

const FIRST_STATE_ID = 110_022;
const OUTLETS_PER_STATE = 8;

export interface SimulationOptions {
  readonly seed: number;
  readonly count: number;
  readonly regionId: string;
  readonly businesses: number;
  /** @default 1 */
  readonly firstBusiness?: number;
  readonly states: number;
  readonly days: number;
  /** `yyyy-MM-dd` */
  readonly lastDay: string;
}

/** Generates a restaurant chain's orders. They depend only on `options`, so posting them again adds no orders. */
export function* generateSimulatedOrders(options: SimulationOptions): Generator<Order> {
  const { seed, count, regionId, businesses, firstBusiness = 1, states, days, lastDay } = options;
  const generator = mersenne(seed);
  const nextFloat = (): number => uniformFloat64(generator);
  const nextInt = (limit: number): number => Math.floor(nextFloat() * limit);
  /** Favours low values. */
  const nextSkewedInt = (limit: number): number => Math.floor(nextFloat() ** 2 * limit);
  const padWithZeros = (value: number, digits: number): string => String(value).padStart(digits, '0');

  const weightedHours = HOURLY_ORDER_WEIGHTS.flatMap((weight, hour) =>
    Array<string>(weight).fill(padWithZeros(hour, 2)),
  );
  const dates = Array.from({ length: days }, (_, day) =>
    new Date(Date.parse(lastDay) - (days - 1 - day) * DAY_MS).toISOString().slice(0, 10),
  );

  function generateProduct(): Product {
    const { name, price, isSoldByWeight } = MENU[nextSkewedInt(MENU.length)] as (typeof MENU)[number];
    const quantity = isSoldByWeight ? (100 + nextInt(900)) / 1000 : 1 + nextSkewedInt(4);
    return { name, quantity, price };
  }

  function generateTimeOfDay(): string {
    const hour = weightedHours[nextInt(weightedHours.length)] ?? '12';
    return `${hour}:${padWithZeros(nextInt(60), 2)}:${padWithZeros(nextInt(60), 2)}`;
  }

  for (let orderIndex = 0; orderIndex < count; orderIndex++) {
    const stateIndex = nextInt(states);
    const date = dates[Math.floor((orderIndex * days) / count)] ?? lastDay;
    yield {
      orderId: `${seed}-${orderIndex + 1}`,
      businessId: padWithZeros(firstBusiness + nextInt(businesses), ID_DIGITS.businessId),
      regionId,
      stateId: padWithZeros(FIRST_STATE_ID + stateIndex, ID_DIGITS.stateId),
      outletId: padWithZeros(1 + stateIndex * OUTLETS_PER_STATE + nextSkewedInt(OUTLETS_PER_STATE), ID_DIGITS.outletId),
      orderTime: `${date}T${generateTimeOfDay()}+05:30`,
      currency: 'INR',
      products: Array.from({ length: 1 + nextSkewedInt(5) }, generateProduct),
      ...(nextFloat() < 0.1 && { discount: 10 }),
      ...(nextFloat() < 0.02 && { kind: 'refund' }),
    };
  }
}
