import { forEachConcurrently } from '../support/async';
import type { HdfsClient } from './client';
import { ignoreFileNotFound } from './errors';
import { getInodePath } from './file-status';
import { CLIENT_NAME_PREFIX } from './file-writer';

/** Longer than a live writer keeps an idle file open, plus the time that it needs to replace a failed DataNode. */
const ABANDONED_AFTER_MS = 15_000;
const MAX_CONCURRENT_FILES = 32;

interface Observation {
  readonly length: number;
  readonly since: number;
}

/**
 * Closes the files that a failed `FileWriter` left open. HDFS would do so only after 20 minutes. Until then it restores
 * no replica of their last blocks, and a DataNode that has restarted doesn't serve them.
 */
export class AbandonedFileCloser {
  /** Keyed by the lease's client name, which is unique to one opening of one file. */
  private observations = new Map<string, Observation>();

  constructor(private readonly hdfs: HdfsClient) {}

  /** Call it periodically. Closing the file of a writer that is only slow is safe, and makes that writer retry. */
  async closeFiles(now: number): Promise<void> {
    const { hdfs } = this;
    const leases = (await hdfs.listLeases()).filter(({ clientName }) => clientName.startsWith(CLIENT_NAME_PREFIX));
    const observations = new Map<string, Observation>();
    const abandonedFileIds: number[] = [];
    await forEachConcurrently(leases, MAX_CONCURRENT_FILES, async ({ fileId, clientName }) => {
      const length = (await hdfs.getFileStatus(getInodePath(fileId)))?.length ?? 0;
      const previous = this.observations.get(clientName);
      const since = previous?.length === length ? previous.since : now;
      observations.set(clientName, { length, since });
      if (now - since >= ABANDONED_AFTER_MS) abandonedFileIds.push(fileId);
    });
    this.observations = observations;

    // A file that can't be recovered must not keep the others open.
    const errors: unknown[] = [];
    await forEachConcurrently(abandonedFileIds, MAX_CONCURRENT_FILES, (fileId) =>
      ignoreFileNotFound(hdfs.recoverLease(fileId)).catch((error: unknown) => errors.push(error)),
    );
    if (errors.length > 0) throw errors[0];
  }
}
