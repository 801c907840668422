import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createScratchDirectory } from '../../../lib/support/scratch';
import type { WorkerPool } from '../query/worker-pool';
import { ReferenceCount } from './reference-count';
import type { ConversionJob } from './run-conversion';

/** An immutable local Parquet file with all of the table's columns. It is deleted when it has no reference left. */
export interface Segment {
  readonly path: string;
  readonly rowCount: number;
  readonly byteCount: number;
  readonly references: ReferenceCount;
}

export type SegmentSources = Pick<ConversionJob, 'dataFiles' | 'existingSegments' | 'mergedSegments'>;

/** Converts stored lines to segments in a worker, because a few large orders can need hundreds of megabytes. */
export class SegmentWriter {
  /** Deletes the files that a previous process left in `directory`. */
  constructor(
    private readonly directory: string,
    private readonly workerPool: WorkerPool,
    private readonly shutdownSignal: AbortSignal,
  ) {
    rmSync(directory, { recursive: true, force: true });
  }

  /** @param lines Stored lines with distinct eventIds. Each includes its newline. */
  async writeSegment(lines: readonly Buffer[], sources: SegmentSources): Promise<Segment> {
    await using scratchDirectory = await createScratchDirectory(this.directory);
    const linesFile = join(scratchDirectory.path, 'lines.ndjson');
    const outputFile = join(scratchDirectory.path, 'rows.parquet');
    await writeFile(linesFile, Buffer.concat(lines));
    const job: ConversionJob = { kind: 'conversion', linesFile, outputFile, ...sources };
    const rowCount = await this.workerPool.runJob(job, 'conversion', this.shutdownSignal);

    const { size: byteCount } = await stat(outputFile);
    const path = join(this.directory, `${randomUUID()}.parquet`);
    await rename(outputFile, path);
    return { path, rowCount, byteCount, references: new ReferenceCount(() => rmSync(path, { force: true })) };
  }
}
