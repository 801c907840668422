import { REPORT_GROUPS } from '../../lib/api/lake';
import { MAX_PRODUCTS } from '../../lib/order/schema';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { sumOrders, toScaledInteger } from '../support/totals';

const platform = getSharedPlatform();
const businessId = generateBusinessId();

const NAME_COUNT = 70;
const createOrderWithProducts = (productCount: number, index: number) =>
  createOrder(businessId, {
    orderId: index,
    products: Array.from({ length: productCount }, (_, productIndex) => ({
      name: `p${productIndex % NAME_COUNT}`,
      quantity: 99_999_999_999.999,
      price: 99_999_999_999.9999,
    })),
  });
// The product counts lie on both sides of the threshold at which the report by product changes how it finds duplicate
// names.
const ORDERS = [100, 101, ...Array<number>(11).fill(MAX_PRODUCTS)].map(createOrderWithProducts);
const { total } = sumOrders(ORDERS);

/** Divides `amount`, in units of 10^-7, by `divisor`, and rounds half up to `decimals` decimal places. */
function divideAndRound(amount: bigint, divisor: number, decimals: number) {
  const unit = BigInt(divisor) * 10n ** BigInt(7 - decimals);
  return (2n * amount + unit) / (2n * unit);
}

beforeAll(async () => {
  for (const order of ORDERS) await platform.postWithRetry([order]);
  await platform.waitUntilTableContains(ORDERS);
});

test.each(REPORT_GROUPS)('the report by %s is exact for orders of the maximum size', async (by) => {
  const { stdout, stderr } = await platform.runOlh('report', '--json', '--by', by, '--business', businessId);
  expect(stderr).not.toMatch(/error/i);
  const rows = JSON.parse(stdout);
  expect(rows).toHaveLength(by === 'product' ? NAME_COUNT : 1);
  expect(rows.reduce((sum, { net }) => sum + toScaledInteger(net, 7), 0n).toString()).toBe(total.toString());
  for (const { gross, net, orders, averageBasket } of rows) {
    expect([gross, orders]).toEqual([net, ORDERS.length]);
    expect(toScaledInteger(averageBasket, 4).toString()).toBe(
      divideAndRound(toScaledInteger(net, 7), orders, 4).toString(),
    );
  }
});

test("the report's table keeps every digit of the average basket", async () => {
  const cents = divideAndRound(total, ORDERS.length, 2);
  const expected = `${(cents / 100n).toLocaleString('en-US')}.${String(cents % 100n).padStart(2, '0')}`;
  expect((await platform.runOlh('report', '--business', businessId)).stdout).toContain(`  ${expected}  `);
});
