import { HDFS_SETTINGS, KAFKA_SETTINGS, readSettings, SERVICE_SETTINGS } from '../../../../lib/service/settings';

const REQUIRED_SETTINGS = {
  OLH_PORT: '8081',
  OLH_REGION_ID: '044',
  OLH_KAFKA_BROKERS: 'node-1:9092,node-2:9092',
  OLH_WEBHDFS_URLS: 'http://name-node:9870',
};

function readSettingsWithEnvironment(environment: Record<string, string>) {
  jest.replaceProperty(process, 'env', environment);
  return readSettings({ ...SERVICE_SETTINGS, ...KAFKA_SETTINGS, ...HDFS_SETTINGS });
}

afterEach(() => jest.restoreAllMocks());

test('settings are coerced to their types, with defaults that listen on 127.0.0.1 and allow no other host', () => {
  expect(readSettingsWithEnvironment({ ...REQUIRED_SETTINGS, UNRELATED: 'x' })).toEqual({
    OLH_HOST: '127.0.0.1',
    OLH_PORT: 8081,
    OLH_LOG_LEVEL: 'info',
    OLH_ALLOWED_HOSTS: [],
    OLH_REGION_ID: '044',
    OLH_KAFKA_BROKERS: ['node-1:9092', 'node-2:9092'],
    OLH_WEBHDFS_URLS: ['http://name-node:9870'],
    OLH_HDFS_USER: 'hadoop',
  });
});

test('the environment overrides a default', () => {
  expect(
    readSettingsWithEnvironment({
      ...REQUIRED_SETTINGS,
      OLH_LOG_LEVEL: 'warn',
      OLH_ALLOWED_HOSTS: 'a.example,b.example',
    }),
  ).toMatchObject({
    OLH_LOG_LEVEL: 'warn',
    OLH_ALLOWED_HOSTS: ['a.example', 'b.example'],
  });
});

test.each([
  ['OLH_PORT', '0'],
  ['OLH_PORT', '65536'],
  ['OLH_PORT', '80.5'],
  ['OLH_PORT', 'http'],
  ['OLH_LOG_LEVEL', 'loud'],
  ['OLH_REGION_ID', '44'],
  ['OLH_KAFKA_BROKERS', ''],
  ['OLH_KAFKA_BROKERS', 'node-1'],
  ['OLH_KAFKA_BROKERS', 'node-1:9092,'],
  ['OLH_WEBHDFS_URLS', 'name-node:9870'],
  ['OLH_WEBHDFS_URLS', 'http://name-node:9870/webhdfs/v1'],
  ['OLH_HDFS_USER', ''],
])('%s=%s is rejected with an error that names the setting', (name, value) => {
  expect(() => readSettingsWithEnvironment({ ...REQUIRED_SETTINGS, [name]: value })).toThrow(name);
});

test('one error names every setting that is missing or malformed', () => {
  for (const name of Object.keys(REQUIRED_SETTINGS))
    expect(() => readSettingsWithEnvironment({ OLH_PORT: 'http' })).toThrow(name);
});
