// These tests run in order, on one deployment.
import { execFile, execSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SAMPLE_ORDER } from '../../lib/order/schema';
import { runDocker } from '../../local/docker';
import { prepareSpark } from '../interop/spark-home';
import { type Acknowledgement, countViolations, NO_VIOLATIONS } from '../support/checker';
import { createToken } from '../support/gateway';
import { createBearerHeader, requestJson } from '../support/http';
import { LoadGenerator } from '../support/load-generator';
import { runOlh, startOlh } from '../support/olh';
import { createOrder, generateBusinessId, getExpectedDayFilePath, parseLines } from '../support/orders';
import { Platform } from '../support/platform';
import { StockClient } from '../support/stock';
import { DIST_DIRECTORY } from '../support/test-pipeline';
import { createSelfSignedCertificate } from '../support/tls';
import { waitUntil } from '../support/wait-until';
import {
  canConnect,
  CLIENT_CONTAINER,
  inspectContainers,
  listChangedContainers,
  listResourceNames,
  runHadoopClient,
} from './engine';
import { Project } from './project';

jest.setTimeout(900_000);

const keyFile = join(tmpdir(), `olh-deploy-key-${process.pid}.pem`);
const createPlatformClient = (producerPort: number) =>
  new Platform({
    producer: `http://127.0.0.1:${producerPort}`,
    console: 'http://127.0.0.1:8090',
    ingestors: [],
    nameNodes: [],
    inventory: 'http://127.0.0.1:8082',
    keyFile,
    brokers: ['127.0.0.1:9091', '127.0.0.1:9092', '127.0.0.1:9093'],
  });
const platform = createPlatformClient(8081);
const createNumberedNames = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${name}${index + 1}`);
const getHdfsContainerNames = (counts: object) =>
  Object.entries(counts).flatMap(([role, count]) => createNumberedNames(`orderLakeHouseHdfs${role}`, count));
const getBrokerNames = (regionId: string) => createNumberedNames(`orderLakeHouseKafka${regionId}Node`, 3);
const getAppNames = (regionId: string) => [
  `orderlakehouse-kafka-to-hdfs-ingestor-svc-${regionId}`,
  `orderlakehouse-producer-svc-${regionId}`,
];
const SHARED_APPS = ['orderlakehouse-console-svc', 'orderlakehouse-lake-svc'];
const STATEFUL_CONTAINERS = [
  ...getBrokerNames('091'),
  ...getHdfsContainerNames({ NameNode: 2, DataNode: 2, NodeManager: 2, Quorum: 3 }),
];

let project: Project;
let seed = 0;
const allAcknowledgements: Acknowledgement[] = [];
const logMeasurement = (text: string) => process.stderr.write(`${text}\n`);
const createLoadGenerator = (target: Platform, regionId?: string) => {
  seed++;
  return new LoadGenerator(target, seed, regionId);
};
const getElapsedSeconds = (time: number) => (Date.now() - time) / 1000;

const waitUntilHealthy = () =>
  waitUntil(async () => expect(await runOlh(['status'])).toMatchObject({ status: 0 }), 300_000, 2000);

const waitUntilIngested = (acknowledgements: Acknowledgement[]) =>
  Promise.all(
    acknowledgements.map(({ order, eventId }) =>
      waitUntil(
        async () => {
          const response = await fetch(
            `${platform.addresses.console}/api/v1/files/content?path=${getExpectedDayFilePath(order)}`,
          );
          expect((await response.text()).includes(eventId)).toBe(true);
        },
        90_000,
        500,
      ),
    ),
  );

async function postAndWaitUntilIngested(target = platform, regionId = '091') {
  const acknowledgements = await createLoadGenerator(target, regionId).postToEveryState([generateBusinessId()]);
  allAcknowledgements.push(...acknowledgements);
  await waitUntilIngested(acknowledgements);
}

/** Checks the day files, read with Hadoop's client, and the table against all acknowledgements. */
async function expectEveryOrderOnce() {
  const lines = await runHadoopClient('fs.FsShell', '-cat', '/orders/*/*/*/*/*/*/orders.json');
  const dayFiles = new Map<string, string>();
  for (const line of lines) {
    const path = getExpectedDayFilePath(JSON.parse(line));
    dayFiles.set(path, `${dayFiles.get(path) ?? ''}${line}\n`);
  }
  expect(countViolations(allAcknowledgements, dayFiles)).toEqual(NO_VIOLATIONS);
  await platform.waitUntilTableContains(allAcknowledgements.map(({ order }) => order));
}

beforeAll(async () => {
  const existingResources = [...(await listResourceNames('container')), ...(await listResourceNames('volume'))];
  if (existingResources.length > 0) {
    throw new Error(`These tests would destroy the deployment on this engine: ${existingResources.join(', ')}`);
  }
  if (process.env.OLH_BASE_IMAGE) expect(await runOlh(['images', 'build'])).toMatchObject({ status: 0 });
  project = new Project();
});

afterAll(async () => {
  if (!project) return;
  for (const kind of ['container', 'network', 'volume'] as const) {
    const remainingNames = await listResourceNames(kind);
    if (remainingNames.length > 0) {
      await runDocker(kind, 'rm', ...(kind === 'container' ? ['--force'] : []), ...remainingNames);
    }
  }
  project.remove();
  rmSync(keyFile, { force: true });
});

test('a default deploy creates the expected containers, networks and volumes, and stores the sample order', async () => {
  const startedAt = Date.now();
  expect(await project.deploy()).toContain('http://127.0.0.1:8081');
  logMeasurement(`Deployed in ${getElapsedSeconds(startedAt)} s`);
  // Failover needs the standby NameNode and every broker, not only the servers that the apps use.
  const deployed = await inspectContainers();
  expect(STATEFUL_CONTAINERS.filter((name) => deployed[name].State.Health.Status !== 'healthy')).toEqual([]);
  const order = { ...SAMPLE_ORDER, orderId: 'sample' };
  const { status, body } = await platform.postOrder(order);
  expect(status).toBe(202);
  allAcknowledgements.push({ clientId: -1, order, eventId: body.eventId });
  await waitUntilIngested(allAcknowledgements);

  expect(await listResourceNames('container')).toEqual(
    [...STATEFUL_CONTAINERS, CLIENT_CONTAINER, ...getAppNames('091'), ...SHARED_APPS].sort(),
  );
  expect(await listResourceNames('network')).toEqual(['orderLakeHouseHdfsNetwork', 'orderLakeHouseKafka091Network']);
  expect(await listResourceNames('volume')).toEqual(STATEFUL_CONTAINERS.map((name) => `${name}Data`).sort());
  await waitUntil(async () =>
    expect(
      (await runHadoopClient('hdfs.tools.DFSck', getExpectedDayFilePath(order), '-files', '-blocks')).join(),
    ).toContain('Live_repl=2'),
  );
  await waitUntilHealthy();
  expect(await (await fetch('http://127.0.0.1:9870/isActive')).text()).toContain('Active');
});

test('every published port is on 127.0.0.1, and no server or app runs as root', async () => {
  const containers = await inspectContainers();
  const bindings = Object.values(containers).flatMap(({ NetworkSettings }) =>
    Object.values(NetworkSettings.Ports).flatMap((portBindings) => portBindings ?? []),
  );
  expect(bindings.map(({ HostIp, HostPort }) => `${HostIp}:${HostPort}`).sort()).toEqual(
    [8032, 8080, 8081, 8088, 8090, 9000, 9091, 9092, 9093, 9870].map((port) => `127.0.0.1:${port}`),
  );
  for (const name of Object.keys(containers)) {
    const programs = (await runDocker('top', name, '-o', 'pid,uid,comm')).filter((line) =>
      /java|node|MainThread/.test(line),
    );
    expect(programs).not.toEqual([]);
    expect(programs.filter((line) => line.split(/\s+/)[1] === '0')).toEqual([]);
  }
});

test("a second plan shows no change, also when Docker's current context selects the engine", async () => {
  expect(await project.runCdktf('diff')).toContain('No changes.');

  const { env } = project;
  const [host] = await runDocker('context', 'inspect', '--format={{.Endpoints.docker.Host}}');
  const configDirectory = join(project.directory, 'docker-config');
  await runDocker(
    '--config',
    configDirectory,
    'context',
    'create',
    'other',
    '--docker',
    `host=${env.DOCKER_HOST ?? host}`,
  );
  await runDocker('--config', configDirectory, 'context', 'use', 'other');
  project.env = { ...env, DOCKER_HOST: undefined, DOCKER_CONTEXT: undefined, DOCKER_CONFIG: configDirectory };
  try {
    expect(await project.runCdktf('diff')).toContain('No changes.');
  } finally {
    project.env = env;
  }
});

test('a Kafka client on the host works, and each broker has a heap of 200 MB', async () => {
  const { brokers } = await platform.kafka.withAdmin((admin) => admin.describeCluster());
  expect(brokers.map(({ host, port }) => `${host}:${port}`).sort()).toEqual(platform.addresses.brokers);
  await platform.kafka.produceMessages(
    'scratch',
    [0, 1, 2].map((partition) => ({ partition, value: 'hello' })),
  );
  expect(await platform.kafka.readMessages(['scratch'])).toHaveLength(3);
  for (const broker of getBrokerNames('091')) expect((await runDocker('top', broker)).join()).toContain('-Xmx200m');
});

test('a MapReduce job over /orders succeeds on YARN', async () => {
  const source = readFileSync(join(__dirname, 'CountWords.java'), 'utf8');
  await runDocker('exec', CLIENT_CONTAINER, 'bash', '-c', 'echo "$0" >/tmp/CountWords.java', source);
  await runDocker(
    'exec',
    CLIENT_CONTAINER,
    '/etc/orderlakehouse/client.sh',
    '/tmp/CountWords.java',
    '/orders',
    '/tmp/words',
  );

  expect((await runHadoopClient('fs.FsShell', '-cat', '/tmp/words/part-*')).join()).toMatch(/Chicken\t1/);
  const { apps } = await (await fetch('http://127.0.0.1:8088/ws/v1/cluster/apps')).json();
  expect(apps.app).toMatchObject([{ applicationType: 'MAPREDUCE', finalStatus: 'SUCCEEDED' }]);
  const { clusterMetrics } = await (await fetch('http://127.0.0.1:8088/ws/v1/cluster/metrics')).json();
  expect(clusterMetrics).toMatchObject({ activeNodes: 2, totalMB: 2048, totalVirtualCores: 4 });
});

test('the documented Spark report reads the table on YARN', async () => {
  await platform.waitUntilTableContains(allAcknowledgements.map(({ order }) => order));
  const env = { ...process.env, SPARK_HOME: (await prepareSpark()).sparkHome };
  const { stdout } = await promisify(execFile)('examples/spark/run-on-yarn', ['examples/spark/report.sql'], {
    env,
    maxBuffer: Infinity,
  });

  expect(stdout).toContain('091\t000000001\tNULL\t2026-06-11\t1\t580.0000000');
  const { apps } = await (await fetch('http://127.0.0.1:8088/ws/v1/cluster/apps?applicationTypes=SPARK')).json();
  expect(apps.app).toMatchObject([{ finalStatus: 'SUCCEEDED' }]);
});

test.each([...getBrokerNames('091'), 'orderLakeHouseHdfsNameNode1', 'orderLakeHouseHdfsDataNode1'])(
  'with %s killed, ingestion resumes within 30 s, and the CLI works',
  async (containerName) => {
    await waitUntilHealthy();
    const loadGenerator = createLoadGenerator(platform);
    await waitUntilIngested(await loadGenerator.postToEveryState([loadGenerator.startClients()]));

    await runDocker('kill', containerName);
    const killedAt = Date.now();
    try {
      await waitUntilIngested(
        await loadGenerator.postToEveryState([...loadGenerator.businessIds, generateBusinessId()]),
      );
      const seconds = getElapsedSeconds(killedAt);
      logMeasurement(`${containerName} killed: ingestion resumed in ${seconds} s`);
      expect(seconds).toBeLessThan(30);

      const { services } = JSON.parse((await runOlh(['status', '--json'])).stdout);
      expect(services).toContainEqual(expect.objectContaining({ container: containerName, healthy: false }));
      expect((await runOlh(['ls', '091'])).stdout).toContain(loadGenerator.businessIds[0]);
      expect(parseLines((await runOlh(['cat', getExpectedDayFilePath(SAMPLE_ORDER)])).stdout)).toHaveLength(1);
      expect((await runOlh(['verify', '--business', '000000001'])).stdout).toContain('Nothing is missing');
      const tail = startOlh(['tail']);
      await waitUntil(() => expect(tail.output.stdout).toContain(loadGenerator.businessIds[0])).finally(() =>
        tail.child.kill(),
      );
    } finally {
      await loadGenerator.stop();
      allAcknowledgements.push(...loadGenerator.acknowledgements);
      await runDocker('start', containerName);
    }
    const finalAcknowledgements = await loadGenerator.postToEveryState(loadGenerator.businessIds);
    allAcknowledgements.push(...finalAcknowledgements);
    await waitUntilIngested(finalAcknowledgements);
    await expectEveryOrderOnce();
  },
);

test('a NameNode that lost its volume bootstraps from the other NameNode, and deletes no data', async () => {
  await waitUntilHealthy();
  await runDocker('rm', '--force', 'orderLakeHouseHdfsNameNode1');
  await runDocker('volume', 'rm', 'orderLakeHouseHdfsNameNode1Data');
  await project.deploy();
  await waitUntilHealthy();
  await postAndWaitUntilIngested();
  await expectEveryOrderOnce();
  logMeasurement((await runDocker('stats', '--no-stream', '--format={{.Name}} {{.MemUsage}}')).join('\n'));
});

test('one added line creates a network-isolated region, and a change to an app redeploys only that app', async () => {
  project.editFile('main.ts', (text) =>
    text.replace('\n];', "\n  new KafkaRegion(stack, 'kafka044', { regionId: '044' }),\n];"),
  );
  project.editFile('apps/console/main.ts', (text) => `${text}\nprocess.title = 'console';\n`);
  expect(await listChangedContainers(() => project.deploy())).toEqual(
    [...getBrokerNames('044'), ...getAppNames('044'), 'orderlakehouse-console-svc'].sort(),
  );

  await postAndWaitUntilIngested(createPlatformClient(20440), '044');
  expect((await runOlh(['ls'])).stdout).toContain('/orders/044/');
  const containers = await inspectContainers();
  for (const [region, otherRegion] of [
    ['091', '044'],
    ['044', '091'],
  ]) {
    const getBrokerAddress = (id: string) =>
      Object.values(containers[getBrokerNames(id)[0]].NetworkSettings.Networks)[0].IPAddress;
    for (const app of getAppNames(region)) {
      expect([
        await canConnect(app, getBrokerAddress(region), 9092),
        await canConnect(app, getBrokerAddress(otherRegion), 9092),
      ]).toEqual([true, false]);
    }
  }
});

test('destroy leaves only the volumes, and purge fails while they are in use', async () => {
  const volumes = await listResourceNames('volume');
  expect(await runOlh(['purge', '--yes'])).toMatchObject({ status: 1, stderr: expect.stringContaining('in use') });
  await project.destroy();
  expect([
    await listResourceNames('container'),
    await listResourceNames('network'),
    await listResourceNames('volume'),
  ]).toEqual([[], [], volumes]);
  expect(await runOlh(['purge'])).toMatchObject({ status: 1, stdout: `${volumes.join('\n')}\n` });
  expect(await listResourceNames('volume')).toEqual(volumes);
});

test('a redeploy keeps every order, and a region in a separate stack is deployed and destroyed independently', async () => {
  project.editFile('main.ts', (text) =>
    text.replace(/ {2}new KafkaRegion\(stack, 'kafka044'.*\n/, '').replace(
      'app.synth();',
      `const regionStack = new DockerStack(app, 'region044');
      new Apps(regionStack, 'apps', { hdfs, regions: [new KafkaRegion(regionStack, 'kafka044', { regionId: '044' })] });
      app.synth();`,
    ),
  );
  await project.deploy('orderLakeHouse');
  await postAndWaitUntilIngested();
  await expectEveryOrderOnce();

  const region = [...getBrokerNames('044'), ...getAppNames('044')].sort();
  expect(await listChangedContainers(() => project.deploy('region044', '--ignore-missing-stack-dependencies'))).toEqual(
    region,
  );
  await postAndWaitUntilIngested(createPlatformClient(20440), '044');
  await waitUntilHealthy();
  expect(await listChangedContainers(() => project.destroy('region044'))).toEqual(region);
  expect(await runOlh(['purge', '--region', '044', '--yes'])).toMatchObject({ status: 0 });
  expect(await listResourceNames('volume')).toEqual(STATEFUL_CONTAINERS.map((name) => `${name}Data`).sort());
  await expectEveryOrderOnce();
  await runHadoopClient('fs.FsShell', '-rm', '-r', '/journal/044', '/storage-ids/044');
});

test('with the optional services enabled, a minimal order enters through the gateway, reserves stock and is archived', async () => {
  project.editFile('main.ts', (text) =>
    text.replace('{ hdfs, regions }', '{ hdfs, regions, gateway: true, inventory: true, activity: true }'),
  );
  await project.deploy('orderLakeHouse');
  const stockClient = await new StockClient(platform).setStock({ Tea: 5 });
  const scopeOptions = ['--region', '091', '--state', '110022', '--outlet', '00000000001'];
  const { token } = await createToken(platform, stockClient.businessId, ...scopeOptions);
  const order = stockClient.createOrder({ Tea: 2 });
  const { orderId, orderTime, products } = order;
  const { body } = await requestJson(
    'POST',
    'http://127.0.0.1:8000/api/v1/order',
    { orderId, orderTime, products },
    createBearerHeader(token),
  );
  allAcknowledgements.push({ clientId: -2, order, eventId: body.eventId });
  await waitUntilIngested(allAcknowledgements.slice(-1));

  await waitUntil(
    async () => {
      const { body: status } = await requestJson(
        'GET',
        `http://127.0.0.1:8000/api/v1/order/${body.eventId}`,
        undefined,
        createBearerHeader(token),
      );
      expect([status.status, await stockClient.getStock()]).toEqual(['CONFIRMED', { Tea: 3 }]);
      expect(await platform.queryRows(`SELECT status FROM order_status WHERE eventId = '${body.eventId}'`)).toEqual([
        ['CONFIRMED'],
      ]);
      const { stdout } = await runOlh(['activity', '--summary', '--json', '--business', stockClient.businessId]);
      expect(JSON.parse(stdout)).toMatchObject({ archived: 1, event: 1, 'new-outlet': 1 });
      expect(await runOlh(['verify', '--business', stockClient.businessId])).toMatchObject({ status: 0 });
    },
    120_000,
    1000,
  );
});

test('the documented commands back up and restore stock, and later orders are applied again', async () => {
  const documentation = readFileSync('docs/inventory.md', 'utf8').split('## Backing up stock')[1];
  const [setup, backUp, restore] = /```sh\n([^`]*)```/.exec(documentation)[1].split('\n\n');
  const npx = `npx() { shift; '${process.execPath}' '${join(DIST_DIRECTORY, 'cli/main.js')}' "$@"; }`;
  const runStep = (step: string) =>
    promisify(execFile)('bash', ['-ec', [npx, setup, step].join('\n')], { cwd: project.directory });
  const stockClient = await new StockClient(platform).setStock({ Tea: 9 });
  async function postOrderAndExpectStock(quantity: number, expectedStock: number) {
    const order = stockClient.createOrder({ Tea: quantity });
    allAcknowledgements.push({ clientId: -4, order, eventId: (await platform.postWithRetry([order]))[0] });
    await waitUntil(async () => expect(await stockClient.getStock()).toMatchObject({ Tea: expectedStock }));
  }

  await postOrderAndExpectStock(1, 8);
  await runStep(backUp);
  await postOrderAndExpectStock(2, 6);
  await stockClient.setStock({ Rice: 1 });
  await runStep(restore);
  await waitUntil(async () => expect(await stockClient.getStock()).toEqual({ Tea: 6 }));
});

test('with a certificate, the gateway accepts orders over TLS', async () => {
  const { cert, key, postOrder } = createSelfSignedCertificate(project.directory);
  project.editFile('main.ts', (text) =>
    text.replace(
      'regions, gateway: true',
      `regions, gateway: ${JSON.stringify({ tlsCertFile: cert, tlsKeyFile: key })}`,
    ),
  );
  // The console shows the gateway's URL, which becomes https.
  expect(await listChangedContainers(() => project.deploy('orderLakeHouse'))).toEqual([
    'orderlakehouse-console-svc',
    'orderlakehouse-gateway-svc',
  ]);

  const order = createOrder(generateBusinessId(), { orderId: 'over TLS' });
  const { token } = await createToken(platform, order.businessId);
  const { status, body } = await postOrder('127.0.0.1:8000', token, order);
  expect(status).toBe(202);
  allAcknowledgements.push({ clientId: -3, order, eventId: body.eventId });
  await waitUntilIngested(allAcknowledgements.slice(-1));
});

test('olh read-again restores a deleted day file without duplicates', async () => {
  const [ingestor] = getAppNames('091');
  await runDocker('stop', ingestor);
  await runHadoopClient('fs.FsShell', '-rm', getExpectedDayFilePath(SAMPLE_ORDER));
  expect(await runOlh(['read-again', '127.0.0.1:9091'])).toMatchObject({ status: 0 });
  await runDocker('start', ingestor);
  await waitUntilIngested(allAcknowledgements.slice(0, 1));
  await expectEveryOrderOnce();
});

// The restart command depends on the machine and affects its other containers, so the user must supply it.
const restartEngineCommand = process.env.OLH_RESTART_ENGINE;

test(`a restart of ${restartEngineCommand ? 'the engine' : 'every container (OLH_RESTART_ENGINE is not set)'} loses and duplicates no order`, async () => {
  if (restartEngineCommand) execSync(restartEngineCommand, { stdio: 'inherit' });
  else await runDocker('restart', ...(await listResourceNames('container')));
  await postAndWaitUntilIngested();
  await expectEveryOrderOnce();
});

test('purge deletes the volumes of a destroyed deployment', async () => {
  await project.destroy('*');
  expect(await runOlh(['purge', '--yes'])).toMatchObject({ status: 0 });
  expect([
    await listResourceNames('container'),
    await listResourceNames('network'),
    await listResourceNames('volume'),
  ]).toEqual([[], [], []]);
});
