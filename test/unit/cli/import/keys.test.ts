import { ImportKeyGenerator } from '../../../../cli/import/keys';
import { SAMPLE_ORDER } from '../../../../lib/order/schema';

test('a generated key counts only the preceding identical sales', () => {
  const keyGenerator = new ImportKeyGenerator();
  const orders = [SAMPLE_ORDER, { ...SAMPLE_ORDER, discount: 1 }, { ...SAMPLE_ORDER, note: 'x' }, SAMPLE_ORDER];
  expect(orders.map((order) => keyGenerator.generateKey(order))).toEqual([
    'import-1',
    'import-1',
    'import-2',
    'import-3',
  ]);
});
