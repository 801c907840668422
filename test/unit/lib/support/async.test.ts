import { coalesceCalls, sleep, runPeriodically, withTimeout } from '../../../../lib/support/async';
import { DAY_MS } from '../../../../lib/support/units';
import { createDeferred, flushPromises } from '../../fixtures/async';

test('sleep resolves without an error when its signal is aborted', async () => {
  const controller = new AbortController();
  const sleeping = sleep(DAY_MS, controller.signal);
  controller.abort();
  await expect(sleeping).resolves.toBeUndefined();
});

describe('withTimeout', () => {
  const createTimeoutError = () => new Error('too slow');

  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  test('a promise that settles in time is passed through, and the timer is cleared', async () => {
    await expect(withTimeout(Promise.resolve(7), 100, createTimeoutError)).resolves.toBe(7);
    await expect(withTimeout(Promise.reject(new Error('broken')), 100, createTimeoutError)).rejects.toThrow('broken');
    expect(jest.getTimerCount()).toBe(0);
  });

  test("a timeout rejects with the caller's error", async () => {
    const outcome = withTimeout(createDeferred().promise, 100, createTimeoutError);
    jest.advanceTimersByTime(100);
    await expect(outcome).rejects.toThrow('too slow');
  });
});

describe('coalesceCalls', () => {
  test('concurrent callers share a run', async () => {
    let runCount = 0;
    const runCoalesced = coalesceCalls(async () => ++runCount);
    expect(await Promise.all([runCoalesced(), runCoalesced(), runCoalesced()])).toEqual([1, 1, 1]);
  });

  test('callers during a run share the next one, which starts when the first has ended', async () => {
    const firstRun = createDeferred<string>();
    const task = jest.fn().mockReturnValueOnce(firstRun.promise).mockResolvedValueOnce('fresh');
    const runCoalesced = coalesceCalls(task);
    const firstCall = runCoalesced();
    await flushPromises();
    const laterCalls = [runCoalesced(), runCoalesced()];
    await flushPromises();
    expect(task).toHaveBeenCalledTimes(1);
    firstRun.resolve('stale');
    expect(await Promise.all([firstCall, ...laterCalls])).toEqual(['stale', 'fresh', 'fresh']);
  });

  test('a run that fails does not affect the next', async () => {
    const runCoalesced = coalesceCalls(
      jest.fn().mockRejectedValueOnce(new Error('broken')).mockResolvedValueOnce('fine'),
    );
    await expect(runCoalesced()).rejects.toThrow('broken');
    await expect(runCoalesced()).resolves.toBe('fine');
  });
});

describe('runPeriodically', () => {
  test('the task runs until the signal is aborted', async () => {
    const controller = new AbortController();
    let runCount = 0;
    await runPeriodically(0, controller.signal, () => ++runCount === 3 && controller.abort());
    expect(runCount).toBe(3);
  });

  test('the task never runs if the signal is aborted already', async () => {
    const task = jest.fn();
    await runPeriodically(0, AbortSignal.abort(), task);
    expect(task).not.toHaveBeenCalled();
  });
});
