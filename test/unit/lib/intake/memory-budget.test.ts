import { MemoryBudget } from '../../../../lib/intake/memory-budget';
import { createIntakeUnavailableProblem } from '../../../../lib/intake/unavailable';
import { Problem } from '../../../../lib/http/problem';
import { KIB, MIB } from '../../../../lib/support/units';
import { captureError } from '../../fixtures/errors';

function createBudgetAtBatchLimit() {
  const budget = new MemoryBudget();
  const batchReservation = budget.createReservation();
  batchReservation.reserve(48 * MIB);
  return { budget, batchReservation };
}

test('release frees all bytes of a reservation, and is idempotent', () => {
  const budget = new MemoryBudget();
  const first = budget.createReservation();
  const second = budget.createReservation();
  first.reserve(100);
  second.reserve(7);
  first.reserve(200);
  expect(budget.usedBytes).toBe(307);
  first.release();
  first.release();
  expect(budget.usedBytes).toBe(7);
});

test('a large request above 48 MiB of usage is rejected, and reserves nothing', () => {
  const { budget } = createBudgetAtBatchLimit();
  expect(captureError(Problem, () => budget.createReservation().reserve(MIB))).toMatchObject({
    status: 503,
    members: { mayBeStored: false },
  });
  expect(budget.usedBytes).toBe(48 * MIB);
});

test('small requests are still admitted when batches have reached their limit, up to 64 MiB', () => {
  const { budget } = createBudgetAtBatchLimit();
  for (let count = 0; count < 256; count++) budget.createReservation().reserve(64 * KIB);
  expect(budget.usedBytes).toBe(64 * MIB);
  expect(() => budget.createReservation().reserve(1)).toThrow('The send queue is full');
});

test('a request that arrives in small chunks counts as large once their total exceeds 64 KiB', () => {
  const reservation = createBudgetAtBatchLimit().budget.createReservation();
  reservation.reserve(64 * KIB);
  expect(() => reservation.reserve(1)).toThrow(Problem);
});

test('released memory can be reserved again', () => {
  const { budget, batchReservation } = createBudgetAtBatchLimit();
  batchReservation.release();
  budget.createReservation().reserve(16 * MIB);
  expect(budget.usedBytes).toBe(16 * MIB);
});

test.each([
  [true, 'The orders may have been stored'],
  [false, 'Nothing was stored'],
])('a 503 with mayBeStored %s says "%s", and how and when to retry', (mayBeStored, outcome) => {
  const problem = createIntakeUnavailableProblem('Kafka is unavailable', mayBeStored);
  expect(problem).toMatchObject({ status: 503, members: { mayBeStored }, headers: { 'retry-after': '1' } });
  expect(problem.message).toContain(`Kafka is unavailable. ${outcome}. A retry is safe if`);
});
