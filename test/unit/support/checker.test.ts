import { countViolations, NO_VIOLATIONS } from '../../support/checker';
import { createOrder, getExpectedDayFilePath } from '../../support/orders';

const acknowledgements = [1, 2, 3].map((orderId) => ({
  clientId: 0,
  order: createOrder('000000001', { orderId }),
  eventId: `id-${orderId}`,
}));
const path = getExpectedDayFilePath(acknowledgements[0].order);
const [line1, line2, line3] = acknowledgements.map(
  ({ order, eventId }) => `${JSON.stringify({ ...order, eventId, receivedAt: '2026-06-11T05:00:00.000Z' })}\n`,
);

test.each([
  ['no violation in a correct file', line1 + line2 + line3, {}],
  ['a missing order', line1 + line3, { lost: 1 }],
  ['a duplicate order', line1 + line2 + line3 + line2, { duplicated: 1 }],
  ['a duplicate with a different eventId', line1 + line2 + line3 + line2.replace('id-2', 'id-9'), { duplicated: 1 }],
  ['a changed price', line1 + line2.replace('250', '25') + line3, { altered: 1 }],
  ['a changed eventId', line1 + line2.replace('id-2', 'id-9') + line3, { altered: 1 }],
  ['a partial last line', line1 + line2 + line3 + line1.slice(0, 50), { torn: 1 }],
  ['a partial line before a complete one', line1 + line2.slice(0, 50) + line2 + line3, { torn: 1, lost: 1 }],
  ['two orders swapped', line1 + line3 + line2, { outOfOrder: 1 }],
  [
    'an order that was never sent',
    line1 + line2 + line3 + line3.replace('"orderId":3', '"orderId":4'),
    { neverSent: 1 },
  ],
])('the fault checker finds %s', (_description, text, expectedViolations) => {
  expect(countViolations(acknowledgements, new Map([[path, text]]))).toEqual({
    ...NO_VIOLATIONS,
    ...expectedViolations,
  });
});

test("the fault checker finds an order in another day's file", () => {
  const dayFiles = new Map([
    [path, line1 + line2],
    [path.replace('/11/', '/12/'), line3],
  ]);
  expect(countViolations(acknowledgements, dayFiles)).toEqual({ ...NO_VIOLATIONS, altered: 1 });
});
