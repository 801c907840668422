import assert from 'node:assert/strict';
import { verifyActivityRecords } from '../support/activity';
import { waitUntil } from '../support/wait-until';
import type { Platform } from '../support/platform';
import type { TestPipeline } from '../support/test-pipeline';

export async function runActivityKillScenario(testPipeline: TestPipeline, platform: Platform) {
  const simulation = platform.runOlh(
    'simulate',
    '--count',
    '100000',
    '--malformed',
    '1',
    '--rate',
    '5000',
    '--seed',
    '1',
  );
  const getArchivedCount = async () =>
    JSON.parse((await platform.runOlh('activity', '--summary', '--json')).stdout).archived;
  for (const count of [10_000, 50_000]) {
    await waitUntil(async () => assert.ok((await getArchivedCount()) >= count));
    await testPipeline.getProcess('activity').stop('SIGKILL');
    testPipeline.getProcess('activity').start();
  }
  assert.equal((await simulation).status, 0);
  const lines = await verifyActivityRecords(platform, ['000000001', '000000002', '000000003'], 300_000);
  const countRecords = (type: string) => lines.filter((line) => line.type === type).length;
  assert.deepEqual(
    ['archived', 'event', 'error', 'new-business', 'new-outlet'].map(countRecords),
    [100_000, 99_000, 1000, 3, 120],
  );
}
