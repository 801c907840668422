import * as fc from 'fast-check';
import { EventIdSet } from '../../../../lib/order/event-id-set';
import { createNumberedEventId } from '../../fixtures/orders';
import { assertProperty } from '../../fixtures/properties';

const addId = (set: EventIdSet, id: string) => set.add(Buffer.from(id), 0);
const hasId = (set: EventIdSet, id: string) => set.findSlot(Buffer.from(id), 0) >= 0;
const createIds = (first: number, count: number) =>
  Array.from({ length: count }, (_, index) => createNumberedEventId(first + index));

function createSet(ids: readonly string[]) {
  const set = new EventIdSet();
  for (const id of ids) addId(set, id);
  return set;
}

test('an id is parsed at an offset in a line, case-insensitively', () => {
  const set = new EventIdSet();
  expect(set.add(Buffer.from(`{"eventId":"${createNumberedEventId(0xabc)}"}`), 12)).toBe(true);
  expect(addId(set, createNumberedEventId(0xabc).toUpperCase())).toBe(false);
  expect(set.size).toBe(1);
});

test.each(['00000000-0000-8000-8000-000000000000', 'ffffffff-ffff-8fff-bfff-ffffffffffff'])(
  '%s is distinguished from every id that differs in one digit',
  (id) => {
    const neighbours = [...id].flatMap((digit, index) =>
      digit === '-' ? [] : `${id.slice(0, index)}9${id.slice(index + 1)}`,
    );
    const set = createSet(neighbours);
    expect(set.size).toBe(32);
    expect([addId(set, id), addId(set, id)]).toEqual([true, false]);
  },
);

test('it behaves like a Set of strings', () => {
  const idArbitrary = fc.oneof(fc.uuid({ version: 8 }), fc.nat(20).map(createNumberedEventId));
  assertProperty(
    fc.property(fc.array(fc.tuple(fc.boolean(), idArbitrary), { maxLength: 80, size: 'max' }), (operations) => {
      const set = new EventIdSet();
      const model = new Set<string>();
      const actual = operations.map(([shouldAdd, id]) => (shouldAdd ? !addId(set, id) : hasId(set, id)));
      const expected = operations.map(([shouldAdd, id]) => {
        const wasPresent = model.has(id);
        if (shouldAdd) model.add(id);
        return wasPresent;
      });
      expect(actual).toEqual(expected);
      expect(set.size).toBe(model.size);
    }),
  );
});

test('resizing causes no false negatives or false positives, and uses under 30 bytes per id', () => {
  const ids = createIds(0, 5000);
  const set = createSet(ids);
  expect(ids.filter((id) => !hasId(set, id))).toEqual([]);
  expect(createIds(5000, 5000).filter((id) => hasId(set, id))).toEqual([]);
  expect(set.byteLength / set.size).toBeLessThan(30);
});

test('deleting some ids keeps the others', () => {
  assertProperty(
    fc.property(fc.uniqueArray(fc.uuid({ version: 8 }), { maxLength: 60, size: 'max' }), (ids) => {
      const set = createSet(ids);
      const remainingIds = ids.filter((_, index) => index % 3 > 0);
      for (const id of ids) if (!remainingIds.includes(id)) set.delete(Buffer.from(id), 0);
      expect([ids.filter((id) => hasId(set, id)), set.size]).toEqual([remainingIds, remainingIds.length]);
    }),
  );
});
