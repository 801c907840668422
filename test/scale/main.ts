// npm run test:scale -- [--only REGEX]. Servers and apps have their default memory. Linux only, for /proc.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { Platform } from '../support/platform';
import { FAST_LAKE_SETTINGS, startTestPipeline, createEnvOverride } from '../support/test-pipeline';
import { runMillionOrdersScenario, runHourlyCommitScenario } from './lake-scenarios';
import { INGESTION_SCENARIOS, checkPeakMemoryMb } from './ingestion-scenarios';
import { runActivityKillScenario } from './activity-scenario';
import { disableRetryCache, runNameNodeHeapScenario } from './name-node-scenario';

const { values } = parseArgs({ options: { only: { type: 'string', default: '' } } });

const SCENARIOS = [
  ...Object.entries(INGESTION_SCENARIOS).map(([name, run]) => ({
    name,
    run,
    options: { brokerCount: 3 },
    hasLake: false,
  })),
  {
    name: 'Activity: 100,000 records, some malformed, through two kills',
    run: runActivityKillScenario,
    options: { with: ['activity' as const] },
    hasLake: false,
  },
  {
    name: "The NameNode's heap per day file",
    run: runNameNodeHeapScenario,
    options: { overrideSpec: disableRetryCache },
    hasLake: false,
  },
  { name: 'A million orders into the table', run: runMillionOrdersScenario, options: {}, hasLake: true },
  {
    name: 'A month of hourly commits into the table',
    run: runHourlyCommitScenario,
    options: { overrideSpec: createEnvOverride(FAST_LAKE_SETTINGS) },
    hasLake: true,
  },
];

async function main() {
  const scenarios = SCENARIOS.filter(({ name }) => new RegExp(values.only, 'i').test(name));
  assert.ok(scenarios.length > 0, `No scenario's name matches ${values.only}`);
  for (const { name, run, options, hasLake } of scenarios) {
    console.log(name);
    const unexpectedExits = [];
    const testPipeline = await startTestPipeline({
      ...options,
      onExit: ({ spec }, exitReason) => unexpectedExits.push(`${spec.id}: ${exitReason}`),
    });
    try {
      if (!hasLake) await testPipeline.getProcess('lake').stop();
      await run(testPipeline, new Platform(testPipeline.addresses));
      assert.deepEqual(unexpectedExits, []);
      const running = testPipeline.pipeline.processes.filter(({ pid }) => pid !== undefined);
      console.log(`  peak MB: ${running.map((child) => `${child.spec.id} ${checkPeakMemoryMb(child)}`).join(', ')}`);
    } catch (error) {
      console.error(error, unexpectedExits);
      process.exitCode = 1;
    }
    await testPipeline.stop();
  }
  process.exit();
}

void main();
