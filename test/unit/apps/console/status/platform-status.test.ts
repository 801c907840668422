import { buildPlatformStatus, type StatusInputs } from '../../../../../apps/console/status/platform-status';
import type { IngestorStatus } from '../../../../../lib/api/status';

const createServiceStatus = (id: string, healthy = true) => ({ id, name: id, url: `http://${id}`, healthy });

const createIngestorStatus = (regionId: string, overrides: Partial<IngestorStatus> = {}): IngestorStatus => ({
  regionId,
  businesses: 0,
  ordersPerSecond: 0,
  lag: 0,
  oldestUnlandedSeconds: 0,
  waits: [],
  openDeadLetters: 0,
  skippedRecords: 0,
  storageMismatches: [],
  maintenanceFailures: [],
  services: [],
  ...overrides,
});

const buildStatus = (overrides: Partial<StatusInputs>) =>
  buildPlatformStatus({
    deployment: 'docker',
    services: [createServiceStatus('console')],
    ingestors: [createIngestorStatus('044')],
    hdfs: { regionIds: ['044'] },
    ...overrides,
  });

test('the platform is healthy when every service is healthy and every region responds', () => {
  expect(buildStatus({})).toEqual({
    deployment: 'docker',
    healthy: true,
    services: [createServiceStatus('console')],
    regions: [
      {
        regionId: '044',
        businesses: 0,
        ordersPerSecond: 0,
        lag: 0,
        oldestUnlandedSeconds: 0,
        waits: [],
        openDeadLetters: 0,
        skippedRecords: 0,
        storageMismatches: [],
        maintenanceFailures: [],
      },
    ],
    problems: [],
  });
});

test.each([
  ['the console', { services: [createServiceStatus('name-node', false)] }],
  ['an ingestor', { ingestors: [createIngestorStatus('044', { services: [createServiceStatus('kafka', false)] })] }],
])('one failing service that %s monitors makes the platform unhealthy', (_, overrides) => {
  expect(buildStatus(overrides)).toMatchObject({ healthy: false, problems: [] });
});

test("a service with several reports is listed once, and the console's report takes precedence", () => {
  const ingestor = createIngestorStatus('044', {
    services: [createServiceStatus('kafka'), createServiceStatus('console', false)],
  });
  expect(buildStatus({ ingestors: [ingestor, ingestor] }).services).toEqual([
    createServiceStatus('kafka'),
    createServiceStatus('console'),
  ]);
});

test("the statuses of a region's ingestors are merged, and regions are sorted", () => {
  const waits = ['000000001', '000000002'].map((businessId) => ({ businessId, cause: 'over quota' }));
  const { regions } = buildStatus({
    ingestors: [
      createIngestorStatus('091', { businesses: 2, lag: 10, oldestUnlandedSeconds: 4, waits: waits.slice(0, 1) }),
      createIngestorStatus('044'),
      createIngestorStatus('091', { businesses: 3, lag: 5, oldestUnlandedSeconds: 1, waits: waits.slice(1) }),
    ],
  });
  expect(regions).toEqual([
    expect.objectContaining({ regionId: '044', lag: 0 }),
    {
      regionId: '091',
      businesses: 5,
      ordersPerSecond: 0,
      lag: 15,
      oldestUnlandedSeconds: 4,
      waits,
      openDeadLetters: 0,
      skippedRecords: 0,
      storageMismatches: [],
      maintenanceFailures: [],
    },
  ]);
});

test('a region with no responding ingestor is a problem, whose message explains how to decommission it', () => {
  expect(buildStatus({ hdfs: { regionIds: ['044', '091'] } })).toMatchObject({
    healthy: false,
    problems: [expect.stringMatching(/region 091 .* delete \/journal\/091 /)],
  });
});

test('when HDFS is unavailable, its error is reported and the regions are still listed', () => {
  expect(buildStatus({ hdfs: { problem: 'No NameNode is active' } })).toMatchObject({
    healthy: false,
    problems: ['No NameNode is active'],
    regions: [{ regionId: '044' }],
  });
});

test.each([
  ['a blocked business', { waits: [{ businessId: '000000001', cause: 'over quota' }] }],
  ['a nearly full disk', { kafkaDisk: { freeBytes: 1e6, totalBytes: 1e12 } }],
  ['a storage mismatch', { storageMismatches: ['HDFS is another file system'] }],
  ['a record that was deleted unread', { skippedRecords: 1 }],
])('%s makes the platform unhealthy', (_, overrides) => {
  expect(buildStatus({ ingestors: [createIngestorStatus('044', overrides)] }).healthy).toBe(false);
});

test("orders at the gateway add to their region's lag, and are a problem if no ingestor of the region responds", () => {
  const lags = new Map([
    ['044', { orders: 25, oldestSeconds: 9 }],
    ['091', { orders: 3, oldestSeconds: 60 }],
  ]);
  expect(
    buildStatus({ ingestors: [createIngestorStatus('044', { lag: 2, oldestUnlandedSeconds: 1 })], queues: { lags } }),
  ).toMatchObject({
    regions: [{ lag: 27, oldestUnlandedSeconds: 9 }],
    problems: [expect.stringContaining('3 orders are pending at the gateway for region 091')],
  });
});
