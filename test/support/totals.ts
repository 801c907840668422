// Exact arithmetic on orders, implemented independently of the lake's SQL.

/** Returns `decimal` multiplied by 10^`scale`. */
export function toScaledInteger(decimal: string | number, scale: number) {
  const [integerPart, fraction = ''] = String(decimal).split('.');
  if (/[^0]/.test(fraction.slice(scale))) throw new Error(`${decimal} has more than ${scale} decimal places`);
  return BigInt(integerPart + fraction.slice(0, scale).padEnd(scale, '0'));
}

/** Returns the order's total in units of 10^-7. A refund's total is negative. */
export function computeExpectedTotal({ products, discount, kind }) {
  let total = -toScaledInteger(discount ?? 0, 7);
  for (const product of products) {
    total +=
      toScaledInteger(product.quantity, 3) * toScaledInteger(product.price, 4) -
      toScaledInteger(product.discount ?? 0, 7);
  }
  return kind === 'refund' ? -total : total;
}

export function sumOrders(
  orders: Iterable<Parameters<typeof computeExpectedTotal>[0]>,
  totals = { orders: 0, items: 0, total: 0n },
) {
  for (const order of orders) {
    totals.orders++;
    totals.items += order.products.length;
    totals.total += computeExpectedTotal(order);
  }
  return totals;
}

export const formatTotals = ({ orders, items, total }) => `${orders} orders, ${items} items, total ${total}e-7`;
