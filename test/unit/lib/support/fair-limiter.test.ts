import { FairLimiter } from '../../../../lib/support/fair-limiter';
import { createDeferred, flushPromises } from '../../fixtures/async';

test('keys are served round-robin, and the tasks of one key in order', async () => {
  const limiter = new FairLimiter(1);
  const started: string[] = [];
  const names = ['a1', 'a2', 'a3', 'a4', 'b1', 'b2', 'c1'];
  await Promise.all(names.map((name) => limiter.run(name[0], async () => started.push(name))));
  expect(started).toEqual(['a1', 'a2', 'b1', 'c1', 'a3', 'b2', 'a4']);
});

test('one key leaves a quarter of the concurrency to the others', async () => {
  const limiter = new FairLimiter(4);
  const started: string[] = [];
  const completion = createDeferred();
  const results = [...'aaaaabb'].map((key) =>
    limiter.run(key, async () => {
      started.push(key);
      await completion.promise;
    }),
  );
  await flushPromises();
  expect(started.join('')).toBe('aaab');
  completion.resolve();
  await Promise.all(results);
  expect(started).toHaveLength(7);
});

test('a task that fails releases its slot', async () => {
  const limiter = new FairLimiter(1);
  await expect(limiter.run('a', () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(await limiter.run('a', async () => 'next')).toBe('next');
});
