import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isPortFree } from '../../local/preflight';
import { runOlh, startOlh } from '../support/olh';
import { createOrder } from '../support/orders';
import { Platform } from '../support/platform';
import { findFreePortBase } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const tempDirectory = mkdtempSync(join(tmpdir(), 'olh up '));
const runners = [];
let upArgs;
let portBase;

beforeAll(async () => {
  portBase = await findFreePortBase();
  upArgs = ['up', '--data-dir', join(tempDirectory, 'données'), '--port-base', String(portBase)];
});

afterAll(async () => {
  for (const { child } of runners) child.kill();
  await Promise.all(runners.map(({ done }) => done));
  rmSync(tempDirectory, { recursive: true, force: true });
});

async function startPlatform() {
  const runner = startOlh(upArgs);
  runners.push(runner);
  await waitUntil(() => expect(runner.output.stdout + runner.output.stderr).toContain('is ready'), 120_000);
  const getUrl = (name) => new RegExp(`^ +${name} +(\\S+)$`, 'm').exec(runner.output.stdout)[1];
  const platform = new Platform({
    producer: getUrl('producer'),
    console: getUrl('console'),
    ingestors: [getUrl('ingestor')],
    nameNodes: [getUrl('namenode')],
    brokers: [new URL(getUrl('kafka')).host],
  });
  return { ...runner, platform };
}

async function expectPortsFree() {
  for (let port = portBase; port < portBase + 20; port++) expect(await isPortFree(port)).toBe(true);
}

test('an order is stored exactly once after three full restarts, and no process outlives the runner', async () => {
  const order = createOrder('000000001');
  let runner = await startPlatform();
  await runner.platform.postOrder(order);
  const lines = await runner.platform.waitForDayFile(order, 1);

  for (const signal of ['SIGINT', 'SIGKILL', 'SIGTERM']) {
    const pids = (await runner.platform.getStatus()).services.map(({ pid }) => pid);
    runner.child.kill(signal);
    const { status } = await runner.done;
    if (signal === 'SIGKILL') {
      await waitUntil(expectPortsFree);
    } else {
      expect(status).toBe(0);
      for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    }
    runner = await startPlatform();
    expect(await runner.platform.flushAndReadDayFile(order)).toEqual(lines);
  }

  expect(await runOlh(upArgs)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('in use by another olh up'),
  });

  const getProducerStatus = async () =>
    (await runner.platform.getStatus()).services.find(({ name }) => name === 'producer');
  const { pid } = await getProducerStatus();
  process.kill(pid, 'SIGKILL');
  await waitUntil(async () => {
    const restarted = await getProducerStatus();
    expect(restarted.healthy).toBe(true);
    expect(restarted.pid).not.toBe(pid);
  });
  expect(runner.output.stderr).toContain('producer-091 exited (SIGKILL)');

  runner.child.kill();
  await runner.done;
}, 400_000);

test('a port conflict is reported, with the option that avoids it', async () => {
  const conflictingServer = createServer().listen(portBase, '127.0.0.1');
  await once(conflictingServer, 'listening');
  const { status, stderr } = await runOlh(upArgs).finally(() => conflictingServer.close());

  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`Port ${portBase} .* already in use.*--port-base`));
});

test('a missing JDK is reported, with the version to install', async () => {
  const result = await runOlh(upArgs, { JAVA_HOME: '', PATH: tempDirectory });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(/Java was not found.*JDK 25/) });
});
