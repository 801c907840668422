// npm run test:faults -- [--only REGEX] [--seeds 3] [--ingestor-seeds 10] [--first-seed 1]
import { parseArgs } from 'node:util';
import { printTable } from '../../cli/output';
import { VIOLATION_TYPES } from '../support/checker';
import type { Fault } from './fault-run';
import { type FaultResult, FAULTS_BY_CLUSTER, runFault } from './suite';
import { startTestCluster, type TestClusterName } from './test-cluster';

const MAX_RECOVERY_SECONDS = 30;

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    seeds: { type: 'string', default: '3' },
    'ingestor-seeds': { type: 'string', default: '10' },
    'first-seed': { type: 'string', default: '1' },
  },
});

const isRunSuccessful = ({ violations, recoverySeconds }: FaultResult) =>
  VIOLATION_TYPES.every((type) => violations[type] === 0) && recoverySeconds <= MAX_RECOVERY_SECONDS;

const getSeedCount = (fault: Fault) => Number(fault.targetsIngestor ? values['ingestor-seeds'] : values.seeds);
const hasFaultPassed = (fault: Fault, runResults: FaultResult[]) =>
  runResults.length === getSeedCount(fault) && runResults.every(isRunSuccessful);

async function runFaults(name: TestClusterName, faults: Fault[]) {
  const cluster = await startTestCluster(name);
  const results = new Map(faults.map((fault): [Fault, FaultResult[]] => [fault, []]));
  for (let round = 0; faults.some((fault) => round < getSeedCount(fault)); round++) {
    const seed = Number(values['first-seed']) + round;
    for (const fault of faults.filter((candidate) => round < getSeedCount(candidate))) {
      const runResult = await runFault(cluster, fault, seed).catch((error) => console.error(error));
      console.error(
        `${new Date().toISOString()} ${fault.name}, seed ${seed}: ${JSON.stringify(runResult ?? 'failed')}`,
      );
      if (runResult) results.get(fault).push(runResult);
    }
  }
  if ([...results].every((result) => hasFaultPassed(...result))) {
    await cluster.stop();
  } else {
    await cluster.pipeline.stop();
    console.log(`The logs and data are in ${cluster.dataDirectory}`);
  }
  return results;
}

async function main() {
  const results: [Fault, FaultResult[]][] = [];
  for (const [name, clusterFaults] of FAULTS_BY_CLUSTER) {
    const faults = clusterFaults.filter((fault) => new RegExp(values.only, 'i').test(`${name}: ${fault.name}`));
    if (faults.length > 0) results.push(...(await runFaults(name, faults)));
  }
  if (results.length === 0) throw new Error(`No fault name matches --only ${values.only}`);

  const rows = [['FAULT', 'SEEDS', 'ORDERS', 'LOST', 'DUPLICATED', 'OTHER VIOLATIONS', 'WORST RECOVERY', 'RESULT']];

  for (const [fault, runResults] of results) {
    const seedCount = getSeedCount(fault);
    const formatSum = (getCount: (runResult: FaultResult) => number) =>
      String(runResults.reduce((sum, runResult) => sum + getCount(runResult), 0));

    rows.push([
      fault.name,
      String(seedCount),
      formatSum(({ orderCount }) => orderCount),
      formatSum(({ violations }) => violations.lost),
      formatSum(({ violations }) => violations.duplicated),
      formatSum(
        ({ violations }) => violations.altered + violations.torn + violations.outOfOrder + violations.neverSent,
      ),
      `${Math.max(0, ...runResults.map(({ recoverySeconds }) => recoverySeconds)).toFixed(1)} s`,
      hasFaultPassed(fault, runResults) ? 'pass' : 'FAIL',
    ]);
  }

  printTable(rows);
  process.exit(results.every((result) => hasFaultPassed(...result)) ? 0 : 1);
}

void main();
