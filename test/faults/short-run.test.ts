import { NO_VIOLATIONS } from '../support/checker';
import { FAULTS_BY_CLUSTER, runFault } from './suite';
import { startTestCluster, type TestCluster } from './test-cluster';

jest.setTimeout(600_000);

describe.each(FAULTS_BY_CLUSTER)('%s', (name, faults) => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startTestCluster(name);
  });
  afterAll(() => cluster?.stop());

  // Recovery time depends on the machine, so only `npm run test:faults` enforces a limit on it.
  test.each(faults.filter(({ isInShortRun }) => isInShortRun))(
    '$name: every order is stored exactly once',
    async (fault) => {
      const { orderCount, violations } = await runFault(cluster, fault, 1);
      expect(orderCount).toBeGreaterThan(50);
      expect(violations).toEqual(NO_VIOLATIONS);
    },
  );
});
