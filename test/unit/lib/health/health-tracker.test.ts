import type { Logger } from 'pino';
import { HealthTracker } from '../../../../lib/health/health-tracker';
import { DAY_MS } from '../../../../lib/support/units';
import { createDeferred, flushPromises } from '../../fixtures/async';

function createTracker() {
  const log = { warn: jest.fn(), info: jest.fn() };
  return { log, healthTracker: new HealthTracker(log as unknown as Logger) };
}

test('a failure is logged when it starts and when its cause changes, not at every retry', () => {
  const { log, healthTracker } = createTracker();
  for (const cause of ['unreachable', 'unreachable', 'in safe mode', 'in safe mode']) {
    healthTracker.reportFailure('HDFS', new Error(cause));
  }
  expect(log.warn.mock.calls).toEqual([
    [{ cause: 'unreachable' }, 'HDFS failed'],
    [{ cause: 'in safe mode' }, 'HDFS failed'],
  ]);
  expect(healthTracker.listFailures()).toEqual(['HDFS: in safe mode']);
});

test('a recovery is logged once, and leaves other failures listed', () => {
  const { log, healthTracker } = createTracker();
  healthTracker.reportFailure('HDFS', 'unreachable');
  healthTracker.reportFailure('Kafka', 'no leader');
  healthTracker.clearFailure('HDFS');
  healthTracker.clearFailure('HDFS');
  expect(log.info.mock.calls).toEqual([['HDFS succeeded']]);
  expect(healthTracker.listFailures()).toEqual(['Kafka: no leader']);
});

test('runTask records a failure instead of throwing', async () => {
  const { healthTracker } = createTracker();
  expect(await healthTracker.runTask('HDFS', () => Promise.reject(new Error('unreachable')))).toBe(false);
  expect(healthTracker.listFailures()).toEqual(['HDFS: unreachable']);
  expect(await healthTracker.runTask('HDFS', () => Promise.resolve())).toBe(true);
  expect(healthTracker.listFailures()).toEqual([]);
});

test('a readiness task counts as failing until it first succeeds', async () => {
  const { healthTracker } = createTracker();
  const controller = new AbortController();
  const firstAttempt = createDeferred();
  healthTracker.scheduleReadinessTask('HDFS', DAY_MS, controller.signal, () => firstAttempt.promise);
  controller.abort();
  expect(healthTracker.listFailures()).toEqual(['HDFS: not attempted yet']);
  firstAttempt.resolve();
  await flushPromises();
  expect(healthTracker.listFailures()).toEqual([]);
});
