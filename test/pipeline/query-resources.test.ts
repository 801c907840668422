// These tests start separate consoles on the shared HDFS, to get the default limits and a process tree to measure.
import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { REPORT_ENDPOINT } from '../../lib/api/lake';
import { ORDER_ENDPOINTS } from '../../lib/api/orders';
import { HADOOP_SUPERUSER } from '../../topology/hadoop-daemon';
import { runOlh, startBundle } from '../support/olh';
import { createOrder, generateBusinessId } from '../support/orders';
import { getSharedPlatform } from '../support/platform';
import { findFreePortBase } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const platform = getSharedPlatform();

const COLUMN_NAMES = Array.from({ length: 300 }, (_, index) => `c${index}`);
const WIDE_SQL = `SELECT ${COLUMN_NAMES.map((name) => `(range % 10)::int AS ${name}`).join()} FROM range(100000)`;
const LARGE_SQL = "SELECT repeat('x', 600) AS x FROM range(100000)";
const LONG_RUNNING_SQL = 'SELECT max(hash(range)) FROM range(1000000000000)';

async function startConsole(queryMemoryMb: number) {
  const port = await findFreePortBase();
  const url = `http://127.0.0.1:${port}`;
  const dataDirectory = mkdtempSync(join(process.env.OLH_TEST_DATA_DIR, 'console-'));
  const { child, done } = startBundle('apps/console', [], {
    OLH_PORT: String(port),
    OLH_DATA_DIR: dataDirectory,
    OLH_WEBHDFS_URLS: platform.addresses.nameNodes.join(),
    OLH_HDFS_USER: HADOOP_SUPERUSER,
    OLH_INGESTOR_URLS: platform.addresses.ingestors.join(),
    OLH_LAKE_URL: url,
    OLH_QUERY_MEMORY_MB: String(queryMemoryMb),
  });
  await waitUntil(() => fetch(`${url}/healthz`));

  /** Lists the console process and its workers. */
  async function listProcesses() {
    const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss=,time=']);
    return stdout
      .split('\n')
      .map((line) => line.trim().split(/\s+/))
      .filter(([pid, parentPid]) => [pid, parentPid].includes(String(child.pid)))
      .map(([pid, , rssKib, cpuTime]) => ({
        isWorker: pid !== String(child.pid),
        rssMb: Number(rssKib) / 1024,
        cpuSeconds: Number(cpuTime.split(':').at(-1)),
      }));
  }

  return {
    url,
    listProcesses,
    listScratchFiles: () => readdirSync(join(dataDirectory, 'lake-scratch')),
    postQuery: (sql: string, format = 'json', signal?: AbortSignal) =>
      fetch(`${url}/api/v1/query?format=${format}`, { method: 'POST', body: sql, signal }),
    async measurePeakRss<T>(operation: Promise<T>) {
      let peakMb = 0;
      let isPending = true;
      void Promise.allSettled([operation]).then(() => {
        isPending = false;
      });
      await waitUntil(async () => {
        const totalMb = (await listProcesses()).reduce((sum, { rssMb }) => sum + rssMb, 0);
        peakMb = Math.max(peakMb, totalMb);
        expect(isPending).toBe(false);
      }, 120_000);
      return { peakMb, result: await operation };
    },
    async stop() {
      child.kill('SIGKILL');
      await done;
    },
  };
}

const digestResponse = async (response: Response) => [response.status, hash('sha1', await response.text())];

let server: Awaited<ReturnType<typeof startConsole>>;

describe('with the default container of 1,792 MB', () => {
  beforeAll(async () => {
    server = await startConsole(512);
  });
  afterAll(() => server.stop());

  test('a report, an order search and a trace return while two long-running queries run', async () => {
    const order = createOrder(generateBusinessId(), { orderId: 'a' });
    const [eventId] = await platform.postWithRetry([order]);
    await platform.waitUntilTableContains([order]);
    const controller = new AbortController();
    let settledCount = 0;
    const queries = [LONG_RUNNING_SQL, LONG_RUNNING_SQL].map((sql) =>
      server
        .postQuery(sql, 'json', controller.signal)
        .catch(() => undefined)
        .finally(() => settledCount++),
    );
    try {
      await waitUntil(async () => {
        const processes = await server.listProcesses();
        expect(processes.filter(({ isWorker, cpuSeconds }) => isWorker && cpuSeconds >= 1)).toHaveLength(2);
      });
      const getJson = async (path: string, query: Record<string, string>) =>
        JSON.parse(await (await fetch(`${server.url}${path}?${new URLSearchParams(query)}`)).text());
      const { businessId, regionId, stateId } = order;
      expect((await getJson(REPORT_ENDPOINT.path, { businessId })).rows).toHaveLength(1);
      expect((await getJson(ORDER_ENDPOINTS.find.path, { id: eventId })).rows).toHaveLength(1);
      const reference = {
        eventId,
        businessId,
        regionId,
        stateId,
        orderDate: '2026-06-11',
        receivedAt: new Date().toISOString(),
      };
      expect((await getJson(ORDER_ENDPOINTS.trace.path, reference)).table.found.total).toBe('580.0000000');
      expect(settledCount).toBe(0);
    } finally {
      controller.abort();
      await Promise.all(queries);
    }
  });

  test('two CSV results of 100,000 rows and 300 columns are complete, over HTTP and from the CLI', async () => {
    const { peakMb, result } = await server.measurePeakRss(
      Promise.all([
        server.postQuery(WIDE_SQL, 'csv').then(digestResponse),
        runOlh(['query', '--format', 'csv', WIDE_SQL], { OLH_URL: server.url }),
      ]),
    );
    const tenRows = Array.from({ length: 10 }, (_, digit) => `${COLUMN_NAMES.map(() => digit).join()}\n`).join('');
    const expectedDigest = hash('sha1', `${COLUMN_NAMES.join()}\n${tenRows.repeat(10_000)}`);
    expect(result[0]).toEqual([200, expectedDigest]);
    expect([result[1].status, hash('sha1', result[1].stdout)]).toEqual([0, expectedDigest]);
    expect(peakMb).toBeLessThan(1024);
  });

  test('four JSON results of 58 MiB are complete, and clients that do not read hold no worker', async () => {
    const openResponse = async () => {
      const clientRequest = request(`${server.url}/api/v1/query`, { method: 'POST', agent: false }).end(LARGE_SQL);
      return (await once(clientRequest, 'response'))[0];
    };
    // All four have their headers before any body is read, though only two queries run concurrently.
    const { peakMb, result } = await server.measurePeakRss(Promise.all(Array.from({ length: 4 }, openResponse)));
    expect(peakMb).toBeLessThan(1024);
    const expectedBody = JSON.stringify({
      columns: [{ name: 'x', type: 'VARCHAR' }],
      rows: Array(100_000).fill(['x'.repeat(600)]),
      isLakeEmpty: result[0].headers['olh-lake-empty'] === 'true',
      incompleteCauses: [],
    });
    for (const response of result) expect(hash('sha1', await text(response))).toBe(hash('sha1', expectedBody));
    expect(server.listScratchFiles()).toEqual([]);
  });

  test.each([
    ["SELECT repeat('x', 500) || if(range = 99999, error('last row'), 'y') FROM range(100000)", 'last row'],
    ["SELECT repeat('x', 100) FROM range(100001)", 'more than 100000 rows'],
    ["SELECT repeat('x', 700) FROM range(100000)", 'larger than 64 MiB'],
  ])('%s fails with 400 after megabytes of output, and leaves no file', async (sql, reason) => {
    for (const format of ['json', 'csv']) {
      const response = await server.postQuery(sql, format);
      expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(reason)]);
    }
    expect(server.listScratchFiles()).toEqual([]);
  });

  test('olh query --format json prints one array for a result of several batches', async () => {
    const { stdout } = await runOlh(['query', '--json', 'SELECT range AS n FROM range(2001)'], { OLH_URL: server.url });
    const expectedRows = Array.from({ length: 2001 }, (_, n) => ({ n }));
    expect(stdout).toBe(`${JSON.stringify(expectedRows, null, 2)}\n`);
  });
});

test.each([
  [1792, 512],
  [1024, 128],
])(
  'a container of %i MB holds two queries that exhaust %i MB each, and reports',
  async (containerMb, queryMemoryMb) => {
    server = await startConsole(queryMemoryMb);
    try {
      // `repeat` allocates outside DuckDB's memory limit, so only the watchdogs stop this query.
      const sql = 'SELECT max(md5(repeat(range::varchar, 1000000))) FROM range(1000000)';
      const runQuery = async () => JSON.parse(await (await server.postQuery(sql)).text()).detail;
      const runReport = async () => (await fetch(server.url + REPORT_ENDPOINT.path)).status;
      const { peakMb, result } = await server.measurePeakRss(
        Promise.all([runQuery(), runQuery(), runReport(), runReport()]),
      );
      const outOfMemory = expect.stringContaining(`more than ${queryMemoryMb} MB of memory`);
      expect(result).toEqual([outOfMemory, outOfMemory, 200, 200]);
      expect(peakMb).toBeLessThan(containerMb - 128);
    } finally {
      await server.stop();
    }
  },
);
