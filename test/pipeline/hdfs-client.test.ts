import { randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { AbandonedFileCloser } from '../../lib/hdfs/abandoned-files';
import { HdfsClient } from '../../lib/hdfs/client';
import { NameNodeClient } from '../../lib/hdfs/name-node/name-nodes';
import { forEachConcurrently } from '../../lib/support/async';
import { MIB } from '../../lib/support/units';
import { getSharedPlatform } from '../support/platform';

const platform = getSharedPlatform();
const webHdfs = platform.hdfs;
const hdfs = new HdfsClient(platform.addresses.nameNodes, 'hadoop');

const generatePath = () => `/client-test/${randomUUID()}`;
const readRange = (path: string, start: number, end: number) => buffer(hdfs.read(path, start, end));
/** A DataNode serves WebHDFS with Hadoop's own client, which verifies the checksums. */
const readWithHadoop = (path: string) => webHdfs.sendRequest('GET', path, 'OPEN');

afterEach(() => jest.restoreAllMocks());

test("appends of every alignment are read back by this client and by Hadoop's", async () => {
  const path = generatePath();
  await hdfs.create(path, Buffer.alloc(0));
  const chunks = [1, 510, 1, 512, 100, 5, 70_000, 0, 3 * MIB + 17].map((length) => randomBytes(length));
  for (const chunk of chunks) await hdfs.append(path, chunk);
  using writer = await hdfs.openForAppend(path);
  for (const chunk of chunks) await writer.write([chunk]);
  await writer.close();

  const expected = Buffer.concat([...chunks, ...chunks]);
  expect((await readWithHadoop(path)).equals(expected)).toBe(true);
  for (const [start, end] of [
    [0, expected.length],
    [511, 513],
    [700, 200_000],
    [expected.length - 1, expected.length],
  ]) {
    expect((await readRange(path, start, end)).equals(expected.subarray(start, end))).toBe(true);
  }
  await expect(readRange(path, 0, expected.length + 1)).rejects.toThrow('Short read');
});

test('readers see an open file at once, and listings show its length after a sync', async () => {
  const path = generatePath();
  using writer = await hdfs.openNewFile(path);
  await writer.write([Buffer.from('first\n')]);
  expect([await webHdfs.readFile(path), String(await readRange(path, 0, 6))]).toEqual(['first\n', 'first\n']);
  expect(await webHdfs.getLength(path)).toBe(0);
  await writer.sync();
  expect(await webHdfs.getLength(path)).toBe(6);
  await expect(hdfs.openForAppend(path)).rejects.toMatchObject({ exception: 'AlreadyBeingCreatedException' });
  await writer.close();
});

test("a block ends at a buffer's end, and Hadoop's client can append to the file", async () => {
  const path = generatePath();
  await webHdfs.sendRequest('PUT', path, 'CREATE', { blocksize: MIB }, 'first\n');
  const chunks = Array.from({ length: 7 }, () => randomBytes(400_001));
  using writer = await hdfs.openForAppend(path);
  for (const chunk of chunks) await writer.write([chunk]);
  await writer.close();
  await webHdfs.sendRequest('POST', path, 'APPEND', {}, 'last\n');

  const expected = Buffer.concat([Buffer.from('first\n'), ...chunks, Buffer.from('last\n')]);
  expect((await readWithHadoop(path)).equals(expected)).toBe(true);
  expect((await readRange(path, 3, expected.length)).equals(expected.subarray(3))).toBe(true);
  expect((await webHdfs.listBlocks(path)).map(({ length }) => length)).toEqual([800_008, 800_002, 800_002, 400_006]);
});

test('lease recovery keeps the acknowledged bytes, and fences their writer', async () => {
  const path = generatePath();
  using fenced = await hdfs.openNewFile(path);
  await fenced.write([Buffer.from('acknowledged\n')]);
  expect(await hdfs.recoverLease(fenced.fileId)).toMatchObject({ length: 13 });
  await hdfs.append(path, Buffer.from('successor\n'));
  await expect(fenced.write([Buffer.from('late\n')])).rejects.toThrow('HDFS');
  await expect(fenced.sync()).rejects.toThrow('HDFS');
  expect(await webHdfs.readFile(path)).toBe('acknowledged\nsuccessor\n');
});

test.each(['modifyAclEntries', 'truncate'])(
  "a truncation that is delayed before its %s call doesn't remove a successor's lines",
  async (delayedMethod) => {
    const path = generatePath();
    await hdfs.create(path, Buffer.from('line\npartial'));
    const status = await hdfs.getFileStatus(path);
    const { call } = NameNodeClient.prototype;
    const spy = jest.spyOn(NameNodeClient.prototype, 'call').mockImplementation(async function (method, request) {
      if (method === delayedMethod) {
        spy.mockRestore();
        await hdfs.truncate(status, 5);
        await hdfs.append(path, Buffer.from('second\n'));
      }
      return call.call(this, method, request);
    });
    await expect(hdfs.truncate(status, 5)).rejects.toThrow(/modified by another writer|AccessControlException/);
    expect(await webHdfs.readFile(path)).toBe('line\nsecond\n');
  },
);

test('a listing spans several pages', async () => {
  const directory = generatePath();
  const names = Array.from({ length: 1100 }, (_, index) => `é${String(index).padStart(4, '0')}`);
  await forEachConcurrently(names, 32, (name) => hdfs.createDirectory(`${directory}/${name}`));
  expect((await hdfs.listDirectory(directory)).map(({ pathSuffix }) => pathSuffix)).toEqual(names);
  await webHdfs.sendRequest('DELETE', directory, 'DELETE', { recursive: true });
  expect([await hdfs.listDirectory(directory), await hdfs.getFileStatus(directory)]).toEqual([[], undefined]);
});

test('errors name their Java exception', async () => {
  const [path, otherPath] = [generatePath(), generatePath()];
  await expect(readRange(path, 0, 1)).rejects.toMatchObject({ exception: 'FileNotFoundException' });
  await hdfs.create(path, Buffer.from('a'));
  await hdfs.create(otherPath, Buffer.from('b'));
  const alreadyExists = { exception: 'FileAlreadyExistsException' };
  await expect(hdfs.create(path, Buffer.from('c'))).rejects.toMatchObject(alreadyExists);
  await expect(hdfs.rename(otherPath, path)).rejects.toMatchObject(alreadyExists);
});

test('a file whose writer has failed is closed once it has stopped growing', async () => {
  const closer = new AbandonedFileCloser(hdfs);
  using growing = await hdfs.openNewFile(generatePath());
  const abandoned = await hdfs.openNewFile(generatePath());
  await abandoned.write([Buffer.from('line\n')]);
  abandoned[Symbol.dispose]();

  // The shared pipeline's own writers must not be affected by the simulated time.
  const leases = (await hdfs.listLeases()).filter(({ fileId }) => [growing.fileId, abandoned.fileId].includes(fileId));
  jest.spyOn(hdfs, 'listLeases').mockResolvedValue(leases);
  await closer.closeFiles(0);
  await growing.write([Buffer.from('line\n')]);
  await growing.sync();
  await closer.closeFiles(60_000);
  expect([await hdfs.isFileClosed(abandoned.fileId), await hdfs.isFileClosed(growing.fileId)]).toEqual([true, false]);
  await growing.close();
});
