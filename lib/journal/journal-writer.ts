import { randomBytes } from 'node:crypto';
import type { HdfsClient } from '../hdfs/client';
import { coalesceCalls } from '../support/async';
import { HOUR_MS } from '../support/units';
import { type JournalEntry, JOURNAL_RETENTION_MS, getJournalDirectory, mergeJournalEntry } from './journal';

const MAX_SEGMENT_AGE_MS = HOUR_MS;

/**
 * Writes one region's journal. Each writer has its own segments and starts a new one after any failure, so the journal
 * needs no fencing.
 */
export class JournalWriter {
  private readonly directory: string;
  private pendingEntries = new Map<number, JournalEntry>();
  private segment: { readonly path: string; readonly startedAt: number } | undefined;

  /** Resolves when every entry that was added before the call is in HDFS. */
  readonly flush = coalesceCalls(async (): Promise<void> => {
    const entries = [...this.pendingEntries.values()];
    if (entries.length === 0) return;
    this.pendingEntries = new Map();
    try {
      await this.writeToSegment(Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join('')));
    } catch (error) {
      this.segment = undefined;
      for (const entry of entries) this.addEntry(entry);
      throw error;
    }
  });

  constructor(
    private readonly hdfs: HdfsClient,
    regionId: string,
  ) {
    this.directory = getJournalDirectory(regionId);
  }

  addEntry(entry: JournalEntry): void {
    mergeJournalEntry(this.pendingEntries, entry);
  }

  /** Also creates the region's journal directory, through which the console discovers the region. */
  async deleteExpiredSegments(): Promise<void> {
    await this.hdfs.createDirectory(this.directory);
    for (const { pathSuffix, modificationTime } of await this.hdfs.listDirectory(this.directory)) {
      if (Date.now() - modificationTime > JOURNAL_RETENTION_MS) {
        await this.hdfs.remove(`${this.directory}/${pathSuffix}`);
      }
    }
  }

  private async writeToSegment(bytes: Buffer): Promise<void> {
    const now = Date.now();
    if (this.segment && now - this.segment.startedAt < MAX_SEGMENT_AGE_MS) {
      return this.hdfs.append(this.segment.path, bytes);
    }
    const path = `${this.directory}/${now}-${randomBytes(6).toString('hex')}.ndjson`;
    await this.hdfs.createUnique(path, bytes);
    this.segment = { path, startedAt: now };
  }
}
