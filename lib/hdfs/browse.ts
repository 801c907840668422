import { posix } from 'node:path';
import { promisify } from 'node:util';
import { createClient } from 'webhdfs';
import { getErrorMessage } from '../support/errors';
import type { FileStatus } from './file-status';
import type { HdfsClient } from './client';
import { HdfsError } from './errors';
import { HTTP_TIMEOUT_MS } from './jmx';

// The webhdfs package drops the cause of an error and can report a failed write as successful, so it is used only for
// listing.

const WEBHDFS_ROOT = '/webhdfs/v1';

const encodePath = (path: string): string => posix.resolve('/', path).split('/').map(encodeURIComponent).join('/');

export interface DirectoryEntry extends FileStatus {
  readonly path: string;
}

/** Yields the entries of `directory` sorted by name, and those of its subdirectories if `recursive`. */
export async function* browseDirectory(
  hdfs: HdfsClient,
  directory: string,
  recursive: boolean,
): AsyncGenerator<DirectoryEntry> {
  const { hostname: host, port } = new URL(await hdfs.findActiveNameNode());
  const client = createClient(
    { host, port, path: WEBHDFS_ROOT, user: hdfs.user },
    { timeout: HTTP_TIMEOUT_MS, proxy: false },
  );
  const readdir = promisify(client.readdir.bind(client));

  async function* walkDirectory(parent: string): AsyncGenerator<DirectoryEntry> {
    const statuses = await readdir(encodePath(parent)).catch((error: unknown) => {
      throw new HdfsError(`HDFS could not list ${parent}: ${getErrorMessage(error)}`);
    });
    for (const status of statuses as FileStatus[]) {
      const path = posix.join(parent, status.pathSuffix);
      yield { ...status, path };
      if (recursive && status.type === 'DIRECTORY') yield* walkDirectory(path);
    }
  }
  yield* walkDirectory(directory);
}
