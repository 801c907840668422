import type { AuditLine, AuditProgress } from '../../../lib/api/audit';
import { AuditReport, createFailureLine } from '../../../lib/audit/audit-report';
import { ignoreFileNotFound } from '../../../lib/hdfs/errors';
import { getInodePath } from '../../../lib/hdfs/file-status';
import { getPartitionDirectory } from '../../../lib/lake/schema';
import { forEachConcurrently } from '../../../lib/support/async';
import { MINUTE_MS } from '../../../lib/support/units';
import { getIngestedLength } from '../ingest/source-offsets';
import type { DataFileFactory } from '../parquet/data-file-factory';
import type { ByteRange } from '../parquet/staging';
import type { TableBuilder } from '../table-builder';
import {
  type AuditedFile,
  type AuditedPartition,
  type AuditScope,
  groupPartitions,
  listDayFilesInScope,
  listPartitions,
  MAX_CONCURRENT_NAME_NODE_CALLS,
} from './audit-plan';
import { compareRows, type RowCount } from './compare-rows';

/** The table must contain a line by this long after it was written to its day file. */
const MAX_LAG_MS = 10 * MINUTE_MS;

/** Compares the table with the day files, while commits continue. */
export class TableAudit {
  constructor(
    private readonly builder: TableBuilder,
    private readonly fileFactory: DataFileFactory,
    private readonly progress: AuditProgress,
  ) {}

  /** Yields a result for each partition in `scope`. */
  async *run(scope: AuditScope): AsyncGenerator<AuditLine> {
    const { builder, progress } = this;
    const dayFiles = await listDayFilesInScope(this.fileFactory.hdfs, scope);
    const partitions = await builder.readTable((table) => listPartitions(table, dayFiles, scope));
    progress.totalParts = partitions.length;

    const lagSeconds = builder.getStatus().behindSeconds;
    if (lagSeconds * 1000 > MAX_LAG_MS) {
      yield createFailureLine(
        'The newest orders',
        `the table's lag is ${Math.ceil(lagSeconds)} s, expected at most ${MAX_LAG_MS / 1000} s; olh status shows the cause`,
      );
    }
    for (const group of groupPartitions(partitions)) yield* this.auditGroup(group);
  }

  private async *auditGroup(partitions: readonly AuditedPartition[]): AsyncGenerator<AuditLine> {
    let lines: AuditLine[];
    try {
      lines = createResultLines(partitions, await this.comparePartitions(partitions));
    } catch (error) {
      if (partitions.length > 1) {
        // One unreadable file must not prevent the audit of the other partitions.
        for (const partition of partitions) yield* this.auditGroup([partition]);
        return;
      }
      lines = partitions.map(({ directory }) => createFailureLine(formatSubject(directory), error));
    }
    this.progress.completedParts += partitions.length;
    yield* lines;
  }

  private async comparePartitions(partitions: readonly AuditedPartition[]): Promise<RowCount[]> {
    const { builder, progress } = this;
    const directories = new Set(partitions.map(({ directory }) => directory));
    // The files and offsets must come from one table version. The comparison runs without the lock, and blocks no commit.
    const { dataFiles, sources } = await builder.readTable((table) => {
      return {
        dataFiles: [...table.files.values()].filter((file) =>
          directories.has(getPartitionDirectory(file.partitionValues)),
        ),
        sources: partitions
          .flatMap(({ dayFiles }) => dayFiles)
          .map((file) => ({ file, ingestedLength: getIngestedLength(table, file) })),
      };
    });

    const ranges: ByteRange[] = [];
    await forEachConcurrently(sources, MAX_CONCURRENT_NAME_NODE_CALLS, async ({ file, ingestedLength }) => {
      const isWholeFileDue = file.length > ingestedLength && (await this.isIdle(file));
      ranges.push({ ...file, from: 0, length: isWholeFileDue ? file.length : ingestedLength });
    });
    return compareRows(this.fileFactory, dataFiles, ranges, (fileCount) => (progress.dayFileReads += fileCount));
  }

  /**
   * Whether `file` has not been written for `MAX_LAG_MS`. All of it must then be in the table, even if its offset is
   * lower or has expired.
   */
  private async isIdle({ fileId, modificationTime = Infinity }: AuditedFile): Promise<boolean> {
    if (modificationTime > Date.now() - MAX_LAG_MS) return false;
    // A writer changes the time only when it closes the file, which it may have done since the listing.
    const { hdfs } = this.fileFactory;
    if (!(await ignoreFileNotFound(hdfs.isFileClosed(fileId)))) return false;
    return (await hdfs.getFileStatus(getInodePath(fileId)))?.modificationTime === modificationTime;
  }
}

const formatSubject = (directory: string): string => `table/${directory}`;

function createResultLines(partitions: readonly AuditedPartition[], rowCounts: readonly RowCount[]): AuditLine[] {
  const reports = new Map(partitions.map(({ directory }) => [directory, new AuditReport()]));
  for (const { type, partitionValues, rowCount, eventId } of rowCounts) {
    const directory = getPartitionDirectory(partitionValues);
    const report = reports.getOrInsertComputed(directory, () => new AuditReport());
    if (type === 'tableRows') report.counts.tableRows += rowCount;
    else report.addViolation(type, `table partition ${directory}: ${rowCount} rows, such as ${eventId}`, rowCount);
  }
  return [...reports].flatMap(([directory, report]) => report.toLines(formatSubject(directory)));
}
