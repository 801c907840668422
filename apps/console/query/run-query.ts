import {
  type DuckDBDataChunk,
  type DuckDBResult,
  type DuckDBValueConverter,
  type Json,
  JsonDuckDBValueConverter,
} from '@duckdb/node-api';
import type { Cell, ResultMetadata } from '../../../lib/api/lake';
import { type DuckDBConnection, quoteLiteral } from '../../../lib/db/duckdb';
import { createStatusViewSql } from '../../../lib/lake/order-status';
import { createOrderViewsSql, createScanSql, createSegmentScanSql } from '../../../lib/lake/views';
import { createBusinessConditionSql, type QueryScope } from './query-scope';
import { type TextFormat, writeResult } from './result-writer';
import { assertReadOnly } from './sql-validator';

/** Parquet output has a higher row limit, because DuckDB writes it without converting to JavaScript values. */
const PARQUET_ROWS_FACTOR = 100;

export interface QueryJob {
  readonly kind: 'query';
  readonly sql: string;
  /** The local paths of the table's data files. */
  readonly files: readonly string[];
  /** The local paths of the files with the uncommitted orders. */
  readonly segments: readonly string[];
  /** Selects the rows of `segments`, which queries with different scopes share. */
  readonly scope: QueryScope;
  readonly statusFiles: readonly string[];
  readonly metadata: ResultMetadata;
  readonly maxRows: number;
  readonly format: TextFormat | 'parquet';
  /** A path that does not exist yet, in a directory that does. */
  readonly outputFile: string;
}

/** Converts a 64-bit integer to a JSON number if that is exact. DuckDB's converter always returns a string. */
const toExactJson: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (typeof value === 'bigint') {
    const number = Number(value);
    if (Number.isSafeInteger(number)) return number;
  }
  return JsonDuckDBValueConverter(value, type, converter);
};

/** Runs `job.sql`, and returns the response body, or undefined if it is in `job.outputFile`. */
export async function runQuery(db: DuckDBConnection, job: QueryJob): Promise<string | undefined> {
  const { sql, files, segments, scope, statusFiles, metadata, maxRows, format, outputFile } = job;
  const uncommittedSql = `FROM ${createSegmentScanSql(segments)} WHERE ${createBusinessConditionSql(scope)}`;
  await db.run(`
    ${createOrderViewsSql(`(FROM ${createScanSql(files)} UNION ALL ${uncommittedSql})`)};
    ${createStatusViewSql(statusFiles)}`);
  await assertReadOnly(db, sql);
  if (format === 'parquet') {
    await writeParquet(db, sql, outputFile, maxRows * PARQUET_ROWS_FACTOR);
    return undefined;
  }

  const result = await db
    .stream(`FROM query(${quoteLiteral(sql)}) LIMIT ${maxRows + 1}`)
    .catch(async (error: unknown) => {
      // Preparing `sql` without the wrapper produces an error whose position refers to the user's text.
      await db.prepare(sql);
      throw error;
    });
  const columns = result
    .deduplicatedColumnNames()
    .map((name, index) => ({ name, type: result.columnType(index).toString() }));
  return writeResult({ columns, chunks: readChunks(result, maxRows), metadata }, format, outputFile);
}

const createRowLimitError = (maxRows: number): Error =>
  new Error(
    `The result has more than ${maxRows} rows, which is the limit. Add a LIMIT, WHERE or GROUP BY clause, or use the Parquet format, which allows more rows.`,
  );

async function* readChunks(result: DuckDBResult, maxRows: number): AsyncGenerator<Iterable<Cell[]>> {
  let rowCount = 0;
  for await (const chunk of result) {
    rowCount += chunk.rowCount;
    if (rowCount > maxRows) throw createRowLimitError(maxRows);
    yield convertRows(chunk);
  }
}

/** Converts one row at a time, because a chunk has up to 2,048 rows of any size. */
function* convertRows(chunk: DuckDBDataChunk): Generator<Cell[]> {
  const { rowCount, columnCount } = chunk;
  const vectors = Array.from({ length: columnCount }, (_, columnIndex) => chunk.getColumnVector(columnIndex));
  for (let rowIndex = 0; rowIndex < rowCount; rowIndex++) {
    yield vectors.map((vector) => toExactJson(vector.getItem(rowIndex), vector.type, toExactJson));
  }
}

async function writeParquet(db: DuckDBConnection, sql: string, outputFile: string, maxRows: number): Promise<void> {
  const copySql = `COPY (FROM query(${quoteLiteral(sql)}) LIMIT ${maxRows + 1}) TO ${quoteLiteral(outputFile)} (FORMAT parquet, COMPRESSION zstd)`;
  const { rowsChanged } = await db.run(copySql);
  if (rowsChanged > maxRows) throw createRowLimitError(maxRows);
}
