import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { toError } from '../../../lib/support/errors';
import { MIB } from '../../../lib/support/units';

const MEMORY_LIMIT_MB = 160;
const MAX_LINE_BYTES = 4 * MIB;

/** Neither the key nor the value may contain a tab or a line break. */
export type KeyValuePair = readonly [key: string, value: string];

/**
 * Sorts any number of pairs by key in bounded memory, with temporary files in `scratchDirectory`. It consumes all the
 * input before it yields the first pair.
 */
export async function* sortOnDisk(
  pairs: AsyncIterable<readonly KeyValuePair[]>,
  scratchDirectory: string,
): AsyncGenerator<KeyValuePair[]> {
  const unsortedPath = join(scratchDirectory, 'unsorted');
  await pipeline(async function* () {
    for await (const chunk of pairs) yield chunk.map(([key, value]) => `${key}\t${value}\n`).join('');
  }, createWriteStream(unsortedPath));

  // A static import of DuckDB would slow the startup of every other command.
  const { quoteLiteral, withDuckDb } = await import('../../../lib/db/duckdb');
  const sql = `
    FROM read_csv(
      ${quoteLiteral(unsortedPath)},
      columns = {key: varchar, value: varchar},
      delim = '\t', quote = '', escape = '', header = false, auto_detect = false,
      max_line_size = ${MAX_LINE_BYTES}, buffer_size = ${2 * MAX_LINE_BYTES}
    )
    ORDER BY key`;
  const sortedPairs = new PassThrough({ objectMode: true, highWaterMark: 1 });
  const duckDbOptions = { memoryMb: MEMORY_LIMIT_MB, spillDirectory: join(scratchDirectory, 'spill') };
  const sortFinished = withDuckDb(duckDbOptions, async (connection) => {
    await connection.run('SET threads = 2');
    const result = await connection.stream(sql);
    await pipeline(result.yieldRows(), sortedPairs);
  }).catch((error: unknown) => sortedPairs.destroy(toError(error)));
  try {
    yield* sortedPairs as AsyncIterable<KeyValuePair[]>;
  } finally {
    await sortFinished;
  }
}
