import assert from 'node:assert/strict';
import { join, posix } from 'node:path';
import { MIB } from '../../lib/support/units';
import { runHadoopTool } from '../support/hadoop-tools';
import { STATE_IDS } from '../support/load-generator';
import { generateBusinessId, getExpectedDayFilePath, parseLines } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import type { Fault, FaultRun } from './fault-run';

/** HDFS lets any client take over a lease that has not been renewed for 60 s. */
const LONGER_THAN_LEASE_MS = 70_000;

/** Returns a day file of a new business, and a function that posts orders to it. */
function createDayFileClient({ loadGenerator }: FaultRun) {
  const scope = { businessId: generateBusinessId(), stateId: STATE_IDS[0] };
  return {
    ...scope,
    path: getExpectedDayFilePath({ ...loadGenerator.acknowledgements[0].order, ...scope }),
    postOrders: (orderCount = 1) => loadGenerator.postOrders(scope, orderCount),
  };
}

/** Returns a closed day file whose orders are in the table. */
async function createIngestedFile(run: FaultRun) {
  const { platform } = run.cluster;
  const file = createDayFileClient(run);
  const acknowledgements = await file.postOrders(run.getRandomInteger(2, 30));
  await platform.waitUntilTableContains(acknowledgements.map(({ order }) => order));
  await waitUntil(async () => assert.equal(await platform.hdfs.isFileOpen(file.path), false));
  return { ...file, contents: await platform.hdfs.readFile(file.path) };
}

/** Removes a day file from its path while an append to it is suspended. */
async function removeDuringAppend(run: FaultRun, removeFile: (path: string) => Promise<unknown>) {
  const file = await createIngestedFile(run);
  const [append, lateOrders] = await Promise.all([
    run.interceptMidAppend(({ bytes }) => bytes.includes(file.businessId)),
    file.postOrders(3),
  ]);
  await removeFile(file.path);
  append.release();
  run.removedFiles.set(file.path, file.contents);
  await Promise.all([run.waitForRecovery(), run.waitUntilIngested(lateOrders)]);
  return file;
}

/** Leaves a partial line in a day file. The first packet of a reopened file only completes its last checksum chunk. */
async function killBetweenPackets(run: FaultRun) {
  const { platform, proxy, isAppend, getProcessById } = run.cluster;
  const file = await createIngestedFile(run);
  const [append] = await Promise.all([
    proxy.interceptNext((request) => isAppend(request) && request.bytes.includes(file.businessId)),
    file.postOrders(5),
  ]);
  await append.forwardBytes(append.bytes.length - 1);
  const hasPartialChunk = Buffer.byteLength(file.contents) % 512 > 0;
  if (hasPartialChunk)
    await waitUntil(async () => assert.notEqual(await platform.hdfs.readFile(file.path), file.contents));
  const ingestor = getProcessById(append.appId);
  await ingestor.stop('SIGKILL');
  append.disconnect();
  return { file, ingestor };
}

export const DAY_FILE_FAULTS: Fault[] = [
  {
    name: 'Ingestor killed between two packets of one line',
    targetsIngestor: true,
    async inject(run) {
      (await killBetweenPackets(run)).ingestor.start();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Ingestor suspended while truncating a partial line, replaced, then resumed',
    async inject(run) {
      const { platform, proxy, createNameNodeCallMatcher, getProcesses } = run.cluster;
      const [suspended, replacement] = getProcesses('ingestor');
      const file = await createIngestedFile(run);
      await platform.hdfs.sendRequest('POST', file.path, 'APPEND', {}, '{"eventId":"');
      const activePort = (await run.cluster.findActiveNameNode()).spec.endpoints[0].port;
      const isTruncation = createNameNodeCallMatcher('ingestor', 'truncate');
      const [truncation, lateOrders] = await Promise.all([
        proxy.interceptNext((request) => isTruncation(request) && request.port === activePort),
        file.postOrders(5),
      ]);
      suspended.sendSignal('SIGSTOP');
      replacement.start();
      await Promise.all([run.waitForRecovery(), run.waitUntilIngested(lateOrders)]);

      await waitUntil(async () => assert.equal(await platform.hdfs.isFileOpen(file.path), false));
      await truncation.dropResponse();
      suspended.sendSignal('SIGCONT');
      truncation.disconnect();
      await run.waitForRecovery();
      await run.waitUntilRebalanced([suspended.spec.url, replacement.spec.url]);
    },
  },
  {
    name: 'Ingestor killed at a block boundary',
    async inject(run) {
      const { platform, proxy, createNameNodeCallMatcher, getProcessById } = run.cluster;
      const file = createDayFileClient(run);
      await platform.hdfs.sendRequest('PUT', file.path, 'CREATE', { blocksize: MIB }, '');
      await run.waitUntilIngested((await file.postOrders()).slice(-1));
      const nextAllocation = proxy.interceptNext(
        createNameNodeCallMatcher('ingestor', 'addBlock', new RegExp(file.businessId)),
      );
      for (let batchIndex = 0; batchIndex < 8; batchIndex++) await file.postOrders(1000);
      const allocation = await nextAllocation;
      if (run.pickRandom([true, false])) await allocation.dropResponse();
      getProcessById(allocation.appId).sendSignal('SIGKILL');
      allocation.disconnect();
      await Promise.all([run.waitForRecovery(), run.waitUntilIngested(await file.postOrders())]);

      const bytes = await platform.hdfs.sendRequest('GET', file.path, 'OPEN');
      const blocks = await platform.hdfs.listBlocks(file.path);
      assert.ok(blocks.length >= 3, `Expected at least 3 blocks, found ${blocks.length}`);
      for (const { offset, length } of blocks) assert.equal(String.fromCharCode(bytes[offset + length - 1]), '\n');
    },
  },
  {
    name: 'Open day file moved',
    async inject(run) {
      const { hdfs } = run.cluster.platform;
      const destination = `/moved-${generateBusinessId()}.json`;
      const file = await removeDuringAppend(run, (path) => hdfs.sendRequest('PUT', path, 'RENAME', { destination }));
      assert.equal(await hdfs.readFile(destination), file.contents);
    },
  },
  {
    name: 'Open day file deleted',
    async inject(run) {
      await removeDuringAppend(run, (path) => run.cluster.platform.hdfs.sendRequest('DELETE', path, 'DELETE'));
    },
  },
  {
    name: 'Day directory moved, ingestor restarted, then a late order',
    async inject(run) {
      const { platform, getProcess } = run.cluster;
      const file = await createIngestedFile(run);
      const destination = `/archive-${file.businessId}`;
      await platform.hdfs.sendRequest('PUT', posix.dirname(file.path), 'RENAME', { destination });
      run.removedFiles.set(file.path, file.contents);
      await getProcess('ingestor').stop();
      getProcess('ingestor').start();
      const lateOrders = await file.postOrders();
      await Promise.all([run.waitForRecovery(), run.waitUntilIngested(lateOrders)]);
      assert.equal(await platform.hdfs.readFile(`${destination}/orders.json`), file.contents);
      assert.deepEqual(
        parseLines(await platform.hdfs.readFile(file.path)).map(({ eventId }) => eventId),
        [lateOrders[0].eventId],
      );
    },
  },
  {
    name: "Day files and another client's file open for longer than a lease",
    async inject(run) {
      const { hdfs } = run.cluster.platform;
      const dayFilePath = getExpectedDayFilePath(run.loadGenerator.acknowledgements[0].order);
      const otherPath = `/held-${generateBusinessId()}`;
      const { port } = (await run.cluster.findActiveNameNode()).spec.endpoints[0];
      const writerArgs = [`hdfs://127.0.0.1:${port}`, otherPath, String(LONGER_THAN_LEASE_MS)];
      await runHadoopTool(run.cluster, join(__dirname, 'HoldFileOpen.java'), ...writerArgs);
      assert.equal(await hdfs.readFile(otherPath), 'first\nsecond\n');

      // If the lease had expired, this check would start its recovery and throw.
      assert.equal(await hdfs.isFileOpen(dayFilePath), true);
      const length = await hdfs.getLength(dayFilePath);
      assert.equal(String.fromCharCode((await hdfs.sendRequest('GET', dayFilePath, 'OPEN'))[length - 1]), '\n');
      await run.waitForRecovery();
    },
  },
];
