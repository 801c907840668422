// Each region has a file with the Kafka offsets up to which its journal is complete. See docs/formats.md.

import { text } from 'node:stream/consumers';
import type { HdfsClient } from '../hdfs/client';
import { getInodePath } from '../hdfs/file-status';
import { HdfsError } from '../hdfs/errors';

const JOURNAL_OFFSETS_ROOT = '/journal-offsets';
const FILE_NAME_PATTERN = /^\d{3}\.json$/;

export const getJournalOffsetsPath = (regionId: string): string => `${JOURNAL_OFFSETS_ROOT}/${regionId}.json`;

/** An element of the file's array. The journal has the append of every order before these offsets. */
export interface TopicOffsets {
  readonly regionId: string;
  readonly topic: string;
  readonly topicId: string;
  /** Indexed by partition. */
  readonly offsets: readonly number[];
}

/** Reads the offsets of every region. They apply to any poll of the journal that starts after they were read. */
export class JournalOffsetsReader {
  private readonly filesByName = new Map<string, { readonly fileId: number; readonly topics: TopicOffsets[] }>();

  constructor(private readonly hdfs: HdfsClient) {}

  async read(): Promise<TopicOffsets[]> {
    for (const { pathSuffix, fileId, length } of await this.hdfs.listDirectory(JOURNAL_OFFSETS_ROOT)) {
      if (!FILE_NAME_PATTERN.test(pathSuffix) || this.filesByName.get(pathSuffix)?.fileId === fileId) continue;
      try {
        const topics = JSON.parse(await text(this.hdfs.read(getInodePath(fileId), 0, length))) as TopicOffsets[];
        this.filesByName.set(pathSuffix, { fileId, topics });
      } catch (error) {
        // The file was replaced after the listing, or is corrupt until it is replaced. Its earlier offsets still apply.
        if (!(error instanceof HdfsError || error instanceof SyntaxError)) throw error;
      }
    }
    return [...this.filesByName.values()].flatMap(({ topics }) => topics);
  }
}
