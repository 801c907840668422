import { AppendQueue } from '../../../../../apps/ingestor/sink/append-queue';
import type { DayFileWriter } from '../../../../../apps/ingestor/sink/day-file-writer';
import { WriteScheduler } from '../../../../../apps/ingestor/sink/write-scheduler';
import { decodeLinePages, toLinePages } from '../../../fixtures/records';

jest.mock('../../../../../lib/support/async', () => ({
  sleep: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

const CALL_MS = 10;

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const createScheduler = (maxOpenFiles = 1) => new WriteScheduler({ maxAppends: 1, maxOpenFiles });

/** Creates a queue for a fake file, each of whose calls takes `CALL_MS`. Each line is one letter. */
function createTestQueue(scheduler = createScheduler(), businessId = '000000001') {
  const calls: string[] = [];
  const failures = new Map<string, Error>();
  async function simulateCall(call: string) {
    calls.push(call);
    await new Promise((resolve) => setTimeout(resolve, CALL_MS));
    const failure = failures.get(call);
    failures.delete(call);
    if (failure) throw failure;
  }
  const file = {
    path: `/orders/091/${businessId}/110022/2026/06/11/orders.json`,
    isReconciled: true,
    isUnderReplicated: false,
    unconfirmedBytes: 0,
    async reconcile(confirmAssignment: () => Promise<void>) {
      await confirmAssignment();
      await simulateCall('reconcile');
      file.isReconciled = true;
    },
    async write(pages) {
      const letters = decodeLinePages(pages).replaceAll('\n', '');
      await simulateCall(`write ${letters}`);
      return new Set(letters).size;
    },
    sync: () => simulateCall('sync'),
    close: () => simulateCall('close'),
    abort() {
      calls.push('abort');
      file.isReconciled = false;
    },
  };
  const onSynced = jest.fn();
  const queue = new AppendQueue(file as unknown as DayFileWriter, scheduler, onSynced);

  function addLines(letters: string, confirmAssignment = () => Promise.resolve()) {
    const batch = {
      isSettled: false,
      retryLater: jest.fn(),
      isCancelled: (): boolean => batch.retryLater.mock.calls.length > 0,
      confirmAssignment,
    };
    void queue.add(toLinePages([...letters].map((letter) => Buffer.from(letter))), batch).then(() => {
      batch.isSettled = true;
    });
    return batch;
  }

  /** Writes once, so that the next write keeps the file open. */
  async function markBusy() {
    addLines('z');
    await advanceTime(100);
    calls.length = 0;
  }

  return { queue, file, calls, failures, onSynced, addLines, markBusy };
}

const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

test('a file that is rarely written is closed after each write, and only then is the batch complete', async () => {
  const { queue, calls, onSynced, addLines } = createTestQueue();
  const batch = addLines('abb');
  await advanceTime(CALL_MS + 1);
  expect([calls, batch.isSettled, queue.isBusy]).toEqual([['write abb', 'close'], false, true]);
  await advanceTime(CALL_MS);
  expect([batch.isSettled, queue.isBusy, onSynced.mock.calls]).toEqual([true, false, [[2, 1]]]);
  await advanceTime(6000);
  addLines('c');
  await advanceTime(100);
  expect(calls.slice(2)).toEqual(['write c', 'close']);
});

test('a busy file is written without delay, synced within a second, and closed when it is idle', async () => {
  const { queue, calls, addLines, markBusy } = createTestQueue();
  await markBusy();
  const first = addLines('a');
  await advanceTime(1);
  const later = [addLines('b'), addLines('cd')];
  await advanceTime(100);
  expect([calls, first.isSettled]).toEqual([['write a', 'write bcd'], false]);
  await advanceTime(800);
  expect(calls.slice(2)).toEqual(['sync']);
  expect([first, ...later].map(({ isSettled }) => isSettled)).toEqual([true, true, true]);
  await advanceTime(5000);
  expect([calls.slice(3), queue.isBusy]).toEqual([['close'], false]);
});

test('continuous writes do not postpone the sync', async () => {
  const { calls, addLines, markBusy } = createTestQueue();
  await markBusy();
  for (let elapsedMs = 0; elapsedMs < 1000; elapsedMs += CALL_MS / 2) {
    addLines('a');
    await advanceTime(CALL_MS / 2);
  }
  expect(calls).toContain('sync');
});

test('a large write is synced without delay', async () => {
  const { file, calls, addLines, markBusy } = createTestQueue();
  await markBusy();
  file.unconfirmedBytes = 1e6;
  addLines('a');
  await advanceTime(2 * CALL_MS);
  expect(calls).toEqual(['write a', 'sync']);
});

test('a busy file that lacks a replica is reopened', async () => {
  const { file, calls, addLines, markBusy } = createTestQueue();
  await markBusy();
  file.isUnderReplicated = true;
  for (let second = 0; second < 12; second++) {
    addLines('a');
    await advanceTime(1000);
  }
  expect(calls.filter((call) => call === 'close')).toHaveLength(1);
  expect(calls.slice(calls.indexOf('close'))).toContain('write a');
});

test('at most maxOpenFiles files stay open, and closing one frees its slot', async () => {
  const scheduler = createScheduler(1);
  const [first, second] = [createTestQueue(scheduler), createTestQueue(scheduler)];
  await Promise.all([first.markBusy(), second.markBusy()]);
  first.addLines('a');
  second.addLines('x');
  await advanceTime(100);
  expect([first.calls, second.calls]).toEqual([['write a'], ['write x', 'close']]);
  await Promise.all([first.queue.close(), advanceTime(100)]);
  expect([first.calls, scheduler.openFileCount]).toEqual([['write a', 'close'], 0]);
});

test('one business leaves a quarter of the open files to the others', () => {
  const scheduler = createScheduler(4);
  const results = [...'1111122'].map((digit, day) =>
    scheduler.tryAcquireOpenFileSlot(`/orders/091/00000000${digit}/110022/2026/06/1${day}/orders.json`),
  );
  expect(results).toEqual([true, true, true, false, false, true, false]);
});

test("another business's write overtakes a backlog of files", async () => {
  const scheduler = createScheduler();
  const backlog = Array.from({ length: 100 }, () => createTestQueue(scheduler).addLines('a'));
  const other = createTestQueue(scheduler, '000000002').addLines('x');
  await advanceTime(7 * CALL_MS);
  expect(other.isSettled).toBe(true);
  expect(backlog.filter(({ isSettled }) => isSettled)).toHaveLength(2);
});

test('a file that is slow to reconcile does not block appends to other files', async () => {
  const scheduler = createScheduler();
  const [slow, other] = [createTestQueue(scheduler), createTestQueue(scheduler)];
  slow.file.isReconciled = false;
  slow.addLines('a', () => new Promise(() => undefined));
  other.addLines('x');
  await advanceTime(100);
  expect([slow.calls, other.calls]).toEqual([[], ['write x', 'close']]);
});

test.each(['write b', 'sync'])(
  'when "%s" fails, every unsynced batch fails, which preserves the order',
  async (call) => {
    const scheduler = createScheduler();
    const { calls, failures, onSynced, addLines, markBusy } = createTestQueue(scheduler);
    await markBusy();
    onSynced.mockClear();
    const error = new Error('HDFS is unavailable');
    failures.set(call, error);
    const batches = [addLines('a')];
    await advanceTime(1);
    batches.push(addLines('b'));
    await advanceTime(CALL_MS + 1);
    batches.push(addLines('c'));
    await advanceTime(1000);
    for (const batch of batches) expect([batch.retryLater.mock.calls, batch.isSettled]).toEqual([[[error]], true]);
    expect([onSynced.mock.calls, scheduler.openFileCount]).toEqual([[], 0]);

    addLines('abc');
    await advanceTime(100);
    expect(calls.slice(calls.indexOf(call))).toEqual([call, 'abort', 'reconcile', 'write abc']);
  },
);

test('an ingestor that has lost the partition writes nothing', async () => {
  const { file, calls, addLines } = createTestQueue();
  file.isReconciled = false;
  const error = new Error('the partition has moved');
  const batch = addLines('a', () => Promise.reject(error));
  await advanceTime(100);
  expect([calls, batch.retryLater.mock.calls]).toEqual([['abort'], [[error]]]);
});

test.each([
  ['alone', '', []],
  ['with others', 'b', ['write b']],
])('a batch that is cancelled while queued %s is not written', async (_, otherLetters, expectedWrites) => {
  const scheduler = createScheduler();
  createTestQueue(scheduler).addLines('x');
  const { calls, addLines } = createTestQueue(scheduler);
  const cancelled = addLines('a');
  if (otherLetters) addLines(otherLetters);
  await advanceTime(1);
  cancelled.retryLater('another file failed');
  await advanceTime(100);
  expect([calls.filter((call) => call.startsWith('write')), cancelled.isSettled]).toEqual([expectedWrites, true]);
});

test('cancelling a batch during its write does not complete its retry', async () => {
  const { calls, addLines } = createTestQueue();
  const cancelled = addLines('a');
  await advanceTime(1);
  cancelled.retryLater('another file failed');
  const retry = addLines('ab');
  await advanceTime(100);
  expect([calls, retry.isSettled]).toEqual([['write a', 'close', 'write ab'], false]);
});
