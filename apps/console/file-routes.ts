import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { FileEntry, FileListing } from '../../lib/api/files';
import { browseDirectory, type DirectoryEntry } from '../../lib/hdfs/browse';
import type { HdfsClient } from '../../lib/hdfs/client';
import type { ApiRouter } from '../../lib/http/api-router';
import { Problem } from '../../lib/http/problem';
import { DAY_FILE_NAME, ORDERS_ROOT } from '../../lib/order/paths';
import { alignChunksToLines } from '../../lib/support/lines';

const PATH_PARAMETER = {
  type: 'string',
  pattern: '^[^:]*$',
  description: `An HDFS path, either absolute or relative to ${ORDERS_ROOT}.`,
} as const;

type DirectoryEntries = AsyncIterable<DirectoryEntry> | DirectoryEntry[];

export function addFileRoutes(api: ApiRouter, hdfs: HdfsClient): void {
  /** Returns the entry of the file at `path`, or the entries of the directory at `path`. */
  async function listEntries(path: string, recursive: boolean): Promise<DirectoryEntries> {
    const absolutePath = posix.resolve(ORDERS_ROOT, path);
    const status = await hdfs.getFileStatus(absolutePath);
    if (status?.type === 'FILE') return [{ ...status, path: absolutePath }];
    if (status) return browseDirectory(hdfs, absolutePath, recursive);
    if (absolutePath === ORDERS_ROOT) return [];
    throw new Problem(404, `${absolutePath} does not exist in HDFS.`);
  }

  async function* readFiles(entries: DirectoryEntries): AsyncGenerator<Buffer> {
    for await (const { type, path, length } of entries) {
      if (type !== 'FILE') continue;
      const chunks = hdfs.read(path, 0, length);
      // A crashed writer can leave a partial line, which remains until the next append to the file.
      yield* posix.basename(path) === DAY_FILE_NAME ? alignChunksToLines(chunks) : chunks;
    }
  }

  api.addEndpoint(
    {
      path: '/api/v1/files',
      summary: 'List a directory',
      responseDescription: '`entries`, each with its path, type, bytes and modifiedAt.',
      parameters: { path: { ...PATH_PARAMETER, default: ORDERS_ROOT }, recursive: { type: 'boolean', default: false } },
    },
    async (query): Promise<FileListing> => {
      const entries: FileEntry[] = [];
      for await (const entry of await listEntries(query.path, query.recursive)) entries.push(toFileEntry(entry));
      return { entries };
    },
  );

  api.addEndpoint(
    {
      path: '/api/v1/files/content',
      summary: 'Read a file, or every file under a directory',
      responseDescription: 'The contents of the files. For a day file, only complete lines are returned.',
      parameters: { path: PATH_PARAMETER },
      required: ['path'],
    },
    async (query, response) => {
      const entries = await listEntries(query.path, true);
      await pipeline(readFiles(entries), response.type('application/octet-stream'));
    },
  );
}

function toFileEntry({ path, type, length, modificationTime }: DirectoryEntry): FileEntry {
  const modifiedAt = new Date(modificationTime).toISOString();
  return { path, type: type === 'FILE' ? 'file' : 'directory', bytes: length, modifiedAt };
}
