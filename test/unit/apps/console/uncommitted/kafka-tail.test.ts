import * as fc from 'fast-check';
import { CATCH_UP_TIMEOUT_MS, KafkaTail, type ReadBatch } from '../../../../../apps/console/uncommitted/kafka-tail';
import { assertAsyncProperty } from '../../../fixtures/properties';

const BATCH_RECORDS = 4;

/** Topics of one partition, whose records are `topic:offset`. A batch is filled in request order, as Kafka does. */
function createFixture(endOffsets: Record<string, number>) {
  const storedLines: string[] = [];
  const hooks: { beforeRead?: () => void; beforeStore?: (lines: string) => void } = {};
  const tail = new KafkaTail({
    getStartOffset: () => 0,
    async storeLines(lines) {
      hooks.beforeStore?.(lines.toString());
      storedLines.push(...lines.toString().split('\n'));
    },
  });
  const readBatch: ReadBatch = async (positions) => {
    hooks.beforeRead?.();
    const lines = [];
    const results = positions.map((position) => {
      const endOffset = endOffsets[position.topic];
      let { offset } = position;
      while (offset < endOffset && lines.length < BATCH_RECORDS) lines.push(`${position.topic}:${offset++}`);
      const byteCount = offset - position.offset;
      return { kind: 'records' as const, next: { ...position, offset }, endOffset, stableOffset: endOffset, byteCount };
    });
    return { results, lines: Buffer.from(lines.join('\n')) };
  };
  const listTopics = () => Object.keys(endOffsets).map((topic) => ({ topic, topicId: topic, partitionCount: 1 }));
  return { storedLines, hooks, catchUp: () => tail.catchUp(listTopics(), readBatch) };
}

afterEach(() => jest.useRealTimers());

test('each record is stored once, and a topic lacks records only if a cause is reported for it', () => {
  const stepArbitrary = fc.record({
    topic: fc.constantFrom('a', 'b', 'c'),
    recordCount: fc.nat(12),
    failingHook: fc.constantFrom('beforeRead', 'beforeStore'),
    callsBeforeFailure: fc.nat(6),
  });
  return assertAsyncProperty(
    fc.asyncProperty(fc.array(stepArbitrary), async (steps) => {
      const endOffsets = { a: 0, b: 0, c: 0 };
      const { storedLines, hooks, catchUp } = createFixture(endOffsets);
      for (const { topic, recordCount, failingHook, callsBeforeFailure } of steps) {
        endOffsets[topic] += recordCount;
        let callCount = 0;
        hooks[failingHook] = () => {
          if (callCount++ === callsBeforeFailure) throw new Error('injected failure');
        };
        const causes = await catchUp();
        for (const [name, endOffset] of Object.entries(endOffsets)) {
          const lines = storedLines.filter((line) => line.startsWith(name));
          const length = causes.has(name) ? lines.length : endOffset;
          expect(lines).toEqual(Array.from({ length }, (_, offset) => `${name}:${offset}`));
        }
      }
    }),
  );
});

test('concurrent calls read each record once', async () => {
  const { storedLines, catchUp } = createFixture({ a: 10, b: 10 });
  expect(await Promise.all([catchUp(), catchUp()])).toEqual([new Map(), new Map()]);
  expect([storedLines.length, new Set(storedLines).size]).toEqual([20, 20]);
});

test('records that cannot be converted leave the other topics complete', async () => {
  const { storedLines, hooks, catchUp } = createFixture({ small: 1, large: 3 });
  hooks.beforeStore = (lines) => {
    if (lines.includes('large')) throw new Error('out of memory');
  };
  expect(await catchUp()).toEqual(new Map([['large', expect.stringContaining('out of memory')]]));
  expect(storedLines).toEqual(['small:0']);
});

test('a topic that grows faster than it is read does not prolong the call', async () => {
  const endOffsets = { a: 0 };
  const { storedLines, hooks, catchUp } = createFixture(endOffsets);
  hooks.beforeRead = () => {
    endOffsets.a += 2 * BATCH_RECORDS;
  };
  expect(await catchUp()).toEqual(new Map());
  expect(storedLines).toHaveLength(2 * BATCH_RECORDS);
});

test('a backlog that exceeds the timeout leaves the smaller topics complete', async () => {
  jest.useFakeTimers();
  const { storedLines, hooks, catchUp } = createFixture({ large: 1000, small: 2 });
  hooks.beforeRead = () => {
    jest.advanceTimersByTime(CATCH_UP_TIMEOUT_MS / 2);
  };
  expect(await catchUp()).toEqual(new Map([['large', expect.stringContaining('within 5 s')]]));
  expect(storedLines).toEqual(expect.arrayContaining(['small:0', 'small:1']));
});
