import { type DuckDBConnection, quoteLiteral } from '../../../lib/db/duckdb';
import { createRowsSql } from '../../../lib/lake/row-sql';
import { COLUMNS } from '../../../lib/lake/schema';
import { createScanSql, createSegmentScanSql } from '../../../lib/lake/views';

/** Every path is local. */
export interface ConversionJob {
  readonly kind: 'conversion';
  /** Stored lines with distinct eventIds. */
  readonly linesFile: string;
  /** The data files whose orders are omitted from the output. */
  readonly dataFiles: readonly string[];
  /** The segments whose orders are not taken from `linesFile`. */
  readonly existingSegments: readonly string[];
  /** The segments whose rows are copied to the output. */
  readonly mergedSegments: readonly string[];
  readonly outputFile: string;
}

/**
 * Writes a segment, with the same conversion as the lake's. The semi join keeps only the batch's ids in memory, however
 * many rows the data files have.
 * @returns The segment's row count.
 */
export async function runConversion(db: DuckDBConnection, job: ConversionJob): Promise<number> {
  const { rowsChanged } = await db.run(`
    CREATE TEMP TABLE batch AS SELECT ${COLUMNS.join()} FROM (${createRowsSql(job.linesFile)}) WHERE isValid;
    COPY (
      WITH existing AS (
        SELECT eventId FROM ${createScanSql(job.dataFiles)}
        UNION ALL SELECT eventId FROM ${createSegmentScanSql(job.existingSegments)}
      ),
      duplicates AS (FROM existing SEMI JOIN batch USING (eventId))
      FROM batch ANTI JOIN duplicates USING (eventId)
      UNION ALL FROM ${createSegmentScanSql(job.mergedSegments)}
    ) TO ${quoteLiteral(job.outputFile)} (FORMAT parquet)`);
  return rowsChanged;
}
