import { Testing } from 'cdktf';
import { Apps, DockerStack, HdfsCluster, KafkaRegion } from '../../../index';

function synthesizePlatform({ regions = [{ regionId: '091' }], hdfs = {}, apps = {} } = {}) {
  const stack = new DockerStack(Testing.app(), 'test');
  new Apps(stack, 'apps', {
    hdfs: new HdfsCluster(stack, 'hdfs', hdfs),
    regions: regions.map((props, index) => new KafkaRegion(stack, `region${index}`, props)),
    ...apps,
  });
  return synthesizeResources(stack);
}

function synthesizeResources(stack) {
  const { resource, output } = JSON.parse(Testing.synth(stack));
  const indexByName = (type) =>
    Object.fromEntries(Object.values(resource[type] ?? {}).map((entry) => [entry.name, entry]));
  return {
    containers: indexByName('docker_container'),
    images: indexByName('docker_image'),
    volumes: indexByName('docker_volume'),
    output,
  };
}

const getUploadedFile = (container, name) => container.upload.find(({ file }) => file.endsWith(`/${name}`)).content;
const getNetworkNames = (container) => container.networks_advanced.map(({ name }) => name);
const getPublishedPorts = (container) => container.ports.map(({ external }) => external);
const INGESTOR_NAME_PREFIX = 'orderlakehouse-kafka-to-hdfs-ingestor-svc';

test('serviceMemoryMb is the limit of inventory, order-status and activity', () => {
  const { containers } = synthesizePlatform({ apps: { inventory: true, activity: true, serviceMemoryMb: 900 } });
  const limits = ['inventory', 'order-status', 'activity'].map(
    (app) => containers[`orderlakehouse-${app}-svc-091`].memory,
  );
  expect(limits).toEqual([900, 900, 900]);
});

describe('the default platform', () => {
  const { containers, volumes, output } = synthesizePlatform();

  test('has three brokers in one KRaft quorum, which acknowledge a record only after two have flushed it', () => {
    const broker = containers.orderLakeHouseKafka091Node2;
    expect(broker.ports).toEqual([{ internal: 9094, external: 9092, ip: '127.0.0.1' }]);
    expect(broker.volumes).toEqual([
      { volume_name: 'orderLakeHouseKafka091Node2Data', container_path: '/var/lib/kafka/data' },
    ]);
    expect(getUploadedFile(broker, 'server.properties').split('\n')).toEqual(
      expect.arrayContaining([
        `controller.quorum.voters=${[1, 2, 3].map((id) => `${id}@orderlakehousekafka091node${id}:9093`).join()}`,
        'default.replication.factor=3',
        'min.insync.replicas=2',
        'log.flush.interval.messages=1',
        'log.retention.ms=-1',
      ]),
    );
    expect(getUploadedFile(broker, 'kafka-091-2.sh')).toContain('-Xmx200m');
  });

  test('never forces a format', () => {
    const scripts = Object.values(containers).flatMap(({ upload = [] }) => upload.map(({ content }) => content));
    expect(scripts.join()).toContain('-format -nonInteractive');
    expect(scripts.join()).not.toContain('-force');
  });

  test('gives every container a health check, a restart policy, a memory limit, log rotation and loopback ports', () => {
    for (const container of Object.values(containers)) {
      expect(container).toMatchObject({
        healthcheck: { test: expect.arrayContaining(['bash']) },
        restart: 'unless-stopped',
        memory_swap: container.memory,
        log_opts: { 'max-size': '10m' },
      });
      expect(container.memory).toBeGreaterThanOrEqual(256);
      expect(container.ports.filter(({ ip }) => ip !== '127.0.0.1')).toEqual([]);
    }
  });

  test('has no volume that a destroy would delete', () => {
    expect(volumes).toEqual({});
  });

  test('attaches each app only to the networks that it needs, and waits until it is healthy', () => {
    const apps = ['orderlakehouse-producer-svc-091', `${INGESTOR_NAME_PREFIX}-091`, 'orderlakehouse-console-svc'].map(
      (name) => containers[name],
    );
    expect(apps.map(getNetworkNames)).toEqual([
      ['orderLakeHouseKafka091Network'],
      ['orderLakeHouseKafka091Network', 'orderLakeHouseHdfsNetwork'],
      ['orderLakeHouseHdfsNetwork'],
    ]);
    expect(apps.map(({ wait }) => wait)).toEqual([true, true, true]);
  });

  test("prints the URLs and an HDFS client's settings", () => {
    expect(output).toMatchObject({
      producer_091: { value: 'http://127.0.0.1:8081' },
      console: { value: 'http://127.0.0.1:8090' },
      hdfs_client_settings: { value: { 'fs.defaultFS': 'hdfs://orderLakeHouse' } },
    });
  });

  test('is unchanged by a second region, which gets different ports', () => {
    const twoRegionContainers = synthesizePlatform({ regions: [{ regionId: '091' }, { regionId: '044' }] }).containers;
    for (const [name, container] of Object.entries(containers)) expect(twoRegionContainers[name]).toEqual(container);
    const addedNames = Object.keys(twoRegionContainers).filter((name) => !(name in containers));
    expect(addedNames.flatMap((name) => getPublishedPorts(twoRegionContainers[name])).sort()).toEqual([
      20440, 20441, 20444, 20445, 20446,
    ]);
  });
});

test('props set counts, ports, heaps and images', () => {
  const { containers, images } = synthesizePlatform({
    regions: [
      {
        regionId: '091',
        nodeCount: 1,
        heapMb: 400,
        firstBrokerPort: 19092,
        producerPort: undefined,
        image: 'my/kafka',
      },
    ],
    hdfs: { dataNodeCount: 3, nodeManagerCount: 0, webPort: undefined, image: 'my/hadoop' },
    apps: { ingestorCount: 2 },
  });
  expect(
    Object.keys(containers)
      .filter((name) => /Kafka|DataNode|Manager|ingestor/.test(name))
      .sort(),
  ).toEqual([
    'orderLakeHouseHdfsDataNode1',
    'orderLakeHouseHdfsDataNode2',
    'orderLakeHouseHdfsDataNode3',
    'orderLakeHouseKafka091Node1',
    `${INGESTOR_NAME_PREFIX}-091`,
    `${INGESTOR_NAME_PREFIX}-091-2`,
  ]);
  expect(getPublishedPorts(containers.orderLakeHouseKafka091Node1)).toEqual([19092]);
  expect(getPublishedPorts(containers.orderLakeHouseHdfsNameNode1)).toEqual([9000, 9870]);
  expect(getUploadedFile(containers.orderLakeHouseKafka091Node1, 'kafka-091-1.sh')).toContain('-Xmx400m');
  expect(images).toMatchObject({ 'my/kafka': {}, 'my/hadoop': {} });
});

test('a region in a separate stack depends on the shared stack, and has no console', () => {
  const app = Testing.app();
  const sharedStack = new DockerStack(app, 'shared');
  const regionStack = new DockerStack(app, 'region');
  const hdfs = new HdfsCluster(sharedStack, 'hdfs');
  new Apps(sharedStack, 'apps', { hdfs, regions: [] });
  new Apps(regionStack, 'apps', { hdfs, regions: [new KafkaRegion(regionStack, 'kafka', { regionId: '044' })] });

  expect(regionStack.dependencies).toEqual([sharedStack]);
  expect(Object.keys(synthesizeResources(regionStack).containers).filter((name) => !name.includes('044'))).toEqual([]);
  expect(synthesizeResources(sharedStack).containers).toHaveProperty('orderlakehouse-console-svc');
});

test.each([
  [{ regions: [{ regionId: 91 }] }, 'regionId must be 3 digits in a string, such as "091"; got 91'],
  [{ regions: [{ regionId: '0911' }] }, "got '0911'"],
  [
    { regions: [{ regionId: '091' }, { regionId: '091' }] },
    /Region 091 is used by both .*region0 and .*region1\. Remove one/,
  ],
  [
    { regions: [{ regionId: '091', producerPort: 9870 }] },
    /Port 9870 is used by both .*NameNode1 and .*producer.*another port/,
  ],
  [{ regions: [{ regionId: '091', nodeCount: 2 }] }, /nodeCount must be 1, 3 or 5.*got 2/],
  [{ hdfs: { webPort: 70_000 } }, 'webPort must be an integer from 1 to 65535; got 70000'],
  [{ apps: { consumerGroups: 'billing' } }, 'consumerGroups must be of type array'],
  [{ hdfs: { failover: false } }, /must be one of dataNodeCount.*got 'failover'/],
  [{ apps: { ingestorCount: 0 } }, 'ingestorCount must be an integer from 1'],
])('%j fails at construction', (props, message) => {
  expect(() => synthesizePlatform(props)).toThrow(message);
});

describe('the optional services', () => {
  const { containers } = synthesizePlatform({ apps: { gateway: true, inventory: true, activity: true } });

  test('the gateway has three dedicated brokers, and is on no regional network', () => {
    expect(Object.keys(containers).filter((name) => name.startsWith('orderLakeHouseDispatchNode'))).toHaveLength(3);
    const gateway = containers['orderlakehouse-gateway-svc'];
    expect([getNetworkNames(gateway), gateway.ports]).toEqual([
      ['orderLakeHouseDispatchNetwork'],
      [{ internal: 8000, external: 8000, ip: '127.0.0.1' }],
    ]);
  });

  test('each service with a database has a volume, and the ingestor retains orders for it', () => {
    for (const app of ['inventory', 'order-status', 'activity']) {
      expect(containers[`orderlakehouse-${app}-svc-091`].volumes).toMatchObject([{ container_path: '/data' }]);
    }
    expect(containers[`${INGESTOR_NAME_PREFIX}-091`].env).toEqual(
      expect.arrayContaining(['OLH_HAS_INVENTORY=true', 'OLH_HAS_ACTIVITY=true']),
    );
  });

  test('the gateway binds to a non-loopback address only with TLS, or behind a proxy', () => {
    expect(() => synthesizePlatform({ apps: { gateway: { bindAddress: '0.0.0.0' } } })).toThrow(
      /bindAddress.*behindTlsProxy/,
    );
    const proxied = synthesizePlatform({ apps: { gateway: { bindAddress: '0.0.0.0', behindTlsProxy: true } } });
    expect(proxied.containers['orderlakehouse-gateway-svc'].ports).toMatchObject([{ ip: '0.0.0.0' }]);
  });
});
