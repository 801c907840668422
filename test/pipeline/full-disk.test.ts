import { readFileSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readAttribute } from '../../lib/hdfs/jmx';
import { createOrder, generateBusinessId } from '../support/orders';
import { Platform } from '../support/platform';
import { startTestPipeline, type TestPipeline } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';

const MIB = 2 ** 20;

let testPipeline: TestPipeline;
let platform: Platform;

beforeAll(async () => {
  testPipeline = await startTestPipeline();
  platform = new Platform(testPipeline.addresses);
});
afterAll(() => testPipeline?.stop());

/** Restarts the DataNode with all of its disk reserved for other uses, except for `freeBytes`. */
async function limitDataNodeDisk(freeBytes: number) {
  const dataNode = testPipeline.getProcess('datanode');
  // The DataNode counts the bytes that other programs use as part of the reservation.
  const { blocks, bfree, bavail, bsize } = statfsSync(testPipeline.dataDirectory);
  const reservedBytes = Math.max((blocks - bfree + bavail) * bsize - freeBytes, 0);
  const property = `<property><name>dfs.datanode.du.reserved</name><value>${reservedBytes}</value></property>`;
  await dataNode.stop('SIGKILL');
  const config = dataNode.spec.files['hdfs-site.xml'].replace('</configuration>', `${property}</configuration>`);
  writeFileSync(join(dataNode.spec.host.configDirectory, 'hdfs-site.xml'), config);
  dataNode.start();
}

test('low disk space is reported while orders are still stored', async () => {
  await limitDataNodeDisk(4096 * MIB);
  await platform.waitUntilStatusShows(/HDFS has only \d\.\d GiB of disk space left/);
  const order = createOrder(generateBusinessId());
  await platform.postWithRetry([order]);
  await platform.waitUntilTableContains([order]);
});

test('a full disk is reported as the cause, no empty file is created, and the orders are stored afterwards', async () => {
  await limitDataNodeDisk(900 * MIB);
  await platform.waitUntilStatusShows(/HDFS is out of disk/);
  const order = createOrder(generateBusinessId());
  await platform.postWithRetry([order]);
  await platform.waitUntilStatusShows(new RegExp(`Business ${order.businessId} .* is blocked: HDFS is out of disk`));
  for (const path of (await Promise.all(['/orders', '/journal'].map((root) => platform.hdfs.listFiles(root)))).flat()) {
    const { FileStatus } = JSON.parse(String(await platform.hdfs.sendRequest('GET', path, 'GETFILESTATUS')));
    expect([path, FileStatus.length > 0]).toEqual([path, true]);
  }

  await limitDataNodeDisk(Infinity);
  await platform.waitUntilTableContains([order]);
});

test('a journal write that fails for another cause leaves no empty file either', async () => {
  const setQuota = (storagespacequota: number) =>
    platform.hdfs.sendRequest('PUT', '/journal', 'SETQUOTA', { storagespacequota });
  const segments = await platform.hdfs.listFiles('/journal');
  const order = createOrder(generateBusinessId());
  const countCreates = async () =>
    Number(await readAttribute(testPipeline.addresses.nameNodes[0], 'NameNodeActivity', 'CreateFileOps'));
  await setQuota(1);
  await platform.postWithRetry([order]);
  await waitUntil(() =>
    expect(readFileSync(testPipeline.getProcess('ingestor').logFile, 'utf8')).toMatch(
      /quota.*committing offsets failed/i,
    ),
  );
  const initialCreateCount = await countCreates();
  await waitUntil(async () => expect(await countCreates()).toBeGreaterThan(initialCreateCount + 2));
  await setQuota(-1);
  await platform.waitUntilTableContains([order]);
  expect(await platform.hdfs.listFiles('/journal')).toHaveLength(segments.length + 1);
});
