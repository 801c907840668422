import { freeLargeBuffer } from '../../../../lib/intake/buffer-pool';

test('a large buffer is freed, and a slice of the pool is not', () => {
  const large = Buffer.concat([Buffer.alloc(Buffer.poolSize + 1)]);
  const pooled = Buffer.from('order');
  freeLargeBuffer(large);
  freeLargeBuffer(pooled);
  expect([large.length, String(pooled)]).toEqual([0, 'order']);
});
