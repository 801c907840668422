import * as fc from 'fast-check';
import { type OutletStock, reserveStock, type StockLevel } from '../../../../apps/inventory/reservation';
import { SAMPLE_ORDER } from '../../../../lib/order/schema';
import { assertProperty } from '../../fixtures/properties';

const SOLD_AT = Date.parse(SAMPLE_ORDER.orderTime);
function createOutletStock(stock: Record<string, number>, countedAt = SOLD_AT): OutletStock {
  const levels = new Map<string, StockLevel>();
  for (const [name, thousandths] of Object.entries(stock)) {
    levels.set(name, { thousandths, countedAt, lastCountAt: null, lastCountThousandths: null });
  }
  return { trackedSince: 0, levels };
}

test('stock decreases by exactly the approved quantities, and is never negative', () => {
  const product = fc.record({
    name: fc.constantFrom('a', 'b', 'unknown'),
    thousandths: fc.integer({ min: 1, max: 3000 }),
  });
  assertProperty(
    fc.property(fc.array(fc.array(product, { minLength: 1, maxLength: 3 })), (orders) => {
      const expectedStock = { a: 5000, b: 5000, unknown: 0 };
      const outletStock = createOutletStock({ a: expectedStock.a, b: expectedStock.b });
      for (const lines of orders) {
        const stockAfterOrder = { ...expectedStock };
        for (const { name, thousandths } of lines) stockAfterOrder[name] -= thousandths;
        const isInStock = Object.values(stockAfterOrder).every((thousandths) => thousandths >= 0);
        const products = lines.map(({ name, thousandths }) => ({ name, quantity: thousandths / 1000, price: 1 }));
        expect(reserveStock({ ...SAMPLE_ORDER, products }, outletStock).result).toBe(
          isInStock ? 'APPROVED' : 'REJECTED',
        );
        if (isInStock) Object.assign(expectedStock, stockAfterOrder);
      }
      expect(outletStock).toEqual(createOutletStock({ a: expectedStock.a, b: expectedStock.b }));
    }),
  );
});

test("an order from before one product's count decrements only its other products", () => {
  const outletStock = createOutletStock({ 'Chicken Burger': 3000, 'Cold Drink': 0 });
  outletStock.levels.get('Cold Drink').countedAt = SOLD_AT + 1000;
  expect(reserveStock(SAMPLE_ORDER, outletStock)).toEqual({ result: 'APPROVED', reason: null });
  expect([...outletStock.levels.values()].map(({ thousandths }) => thousandths)).toEqual([1000, 0]);
  expect(reserveStock(SAMPLE_ORDER, outletStock)).toEqual({
    result: 'REJECTED',
    reason: 'Insufficient stock: Chicken Burger',
  });
});

test('an order from before the counts of all its products is not tracked', () => {
  expect(
    reserveStock(SAMPLE_ORDER, createOutletStock({ 'Chicken Burger': 9000, 'Cold Drink': 9000 }, SOLD_AT + 1000)),
  ).toEqual({
    result: 'NOT_TRACKED',
    reason: 'Sold before the latest count: Chicken Burger',
  });
});

test('an orderTime with a leap second is compared like any other', () => {
  expect(
    reserveStock(
      { ...SAMPLE_ORDER, orderTime: '2016-12-31t23:59:60z' },
      createOutletStock({ 'Chicken Burger': 1, 'Cold Drink': 1 }),
    ).result,
  ).toBe('NOT_TRACKED');
});
