import { Testing } from 'cdktf';
import { execFileSync } from 'node:child_process';
import { Apps, type AppsProps, DockerStack, HdfsCluster, KafkaRegion } from '../../../index';
import { type BudgetedApp, getMemoryBudget, MIN_APP_MEMORY_MB } from '../../../topology/app-memory';

const APP_NAMES = Object.keys(MIN_APP_MEMORY_MB) as BudgetedApp[];
const CACHE_SETTINGS = { ingestor: 'OLH_ID_CACHE_MB', lake: 'OLH_LAKE_MEMORY_MB' };

function synthesizeContainers(props: Partial<AppsProps>) {
  const stack = new DockerStack(Testing.app(), 'test');
  const hdfs = new HdfsCluster(stack, 'hdfs');
  const regions = [new KafkaRegion(stack, 'region', { regionId: '091' })];
  new Apps(stack, 'apps', { hdfs, regions, gateway: true, inventory: true, activity: true, ...props });
  return Object.values<{ name: string; memory: number }>(JSON.parse(Testing.synth(stack)).resource.docker_container);
}

const createMemoryProps = (getMb: (app: BudgetedApp) => number): Partial<AppsProps> => ({
  gateway: { memoryMb: getMb('gateway') },
  producerMemoryMb: getMb('producer'),
  ingestorMemoryMb: getMb('ingestor'),
  lakeMemoryMb: getMb('lake'),
  serviceMemoryMb: getMb('inventory'),
});

describe.each([
  ['default', {}],
  ['minimum', createMemoryProps((app) => MIN_APP_MEMORY_MB[app])],
  ['large', createMemoryProps(() => 4001)],
])('in containers of the %s size', (_, props) => {
  const containers = synthesizeContainers(props);

  test.each(APP_NAMES)('the heap, cache, buffers and runtime of %s fit in 85%% of its limit', (app) => {
    const container = containers.find(({ name }) => name.includes(`-${app}-svc`));
    const definition = JSON.stringify(container);
    const { runtimeMb, buffersMb, cacheMb, oldGenerationMb } = getMemoryBudget(app, container.memory);
    // V8 reports the combined limit of both generations that results from the flags.
    const flags = definition.match(/--max-(old|semi)-space-size=\d+/g);
    const heapBytes = execFileSync(process.execPath, [...flags, '-p', 'v8.getHeapStatistics().heap_size_limit']);

    expect(Number(heapBytes) / 2 ** 20 + cacheMb + buffersMb + runtimeMb).toBeLessThanOrEqual(0.85 * container.memory);
    expect(oldGenerationMb).toBeGreaterThanOrEqual(96);
    // The lake's audit uses an additional 50% of OLH_LAKE_MEMORY_MB.
    const settingMb = app === 'lake' ? Math.floor(cacheMb / 1.5) : cacheMb;
    if (app in CACHE_SETTINGS) expect(definition).toMatch(new RegExp(`${CACHE_SETTINGS[app]}\\W+${settingMb}\\b`));
  });
});

test("DuckDB gets half of the lake's memory limit", () => {
  expect([getMemoryBudget('lake').cacheMb, getMemoryBudget('lake', 768).cacheMb]).toEqual([768, 384]);
});
