import { appendFile } from 'node:fs/promises';
import type { Cell, QueryResult, ResultMetadata } from '../../../lib/api/lake';
import { createCsvRowEncoder, encodeCsvHeader } from '../../../lib/api/result-csv';
import { KIB, MIB } from '../../../lib/support/units';

const MAX_RESULT_BYTES = 64 * MIB;
/** In UTF-16 code units. A shorter body is returned inline, so a small query needs no file I/O. */
const BUFFER_LENGTH = 256 * KIB;

export type TextFormat = 'json' | 'csv';

export interface TextResult extends Pick<QueryResult, 'columns'> {
  readonly metadata: ResultMetadata;
  readonly chunks: AsyncIterable<Iterable<Cell[]>>;
}

interface Encoder {
  readonly prefix: string;
  encodeRow(row: Cell[], rowJson: string, rowIndex: number): string;
  readonly suffix: string;
}

const ENCODER_FACTORIES: Record<TextFormat, (result: TextResult) => Encoder> = {
  json: ({ columns, metadata }) => ({
    prefix: `{"columns":${JSON.stringify(columns)},"rows":[`,
    encodeRow: (_row, rowJson, rowIndex) => (rowIndex === 0 ? rowJson : `,${rowJson}`),
    suffix: `],${JSON.stringify(metadata).slice('{'.length)}`,
  }),
  csv: ({ columns }) => ({ prefix: encodeCsvHeader(columns), encodeRow: createCsvRowEncoder(columns), suffix: '' }),
};

/**
 * Encodes `result` as a response body, one row at a time.
 * @returns The body if it is shorter than `BUFFER_LENGTH`. Otherwise undefined, and the body is in `outputFile`.
 * @throws if the rows exceed `MAX_RESULT_BYTES`, which is measured on their JSON so that both formats accept the same results.
 */
export async function writeResult(
  result: TextResult,
  format: TextFormat,
  outputFile: string,
): Promise<string | undefined> {
  const encoder = ENCODER_FACTORIES[format](result);
  let buffer = encoder.prefix;
  let rowIndex = 0;
  let jsonLength = 0;
  let hasFlushed = false;
  for await (const rows of result.chunks) {
    for (const row of rows) {
      const rowJson = JSON.stringify(row);
      jsonLength += rowJson.length;
      if (jsonLength > MAX_RESULT_BYTES) {
        throw new Error(
          `The result is larger than ${MAX_RESULT_BYTES / MIB} MiB, which is the limit. Select fewer rows or columns, or use the Parquet format.`,
        );
      }
      buffer += encoder.encodeRow(row, rowJson, rowIndex);
      rowIndex++;
      if (buffer.length < BUFFER_LENGTH) continue;
      await appendFile(outputFile, buffer);
      buffer = '';
      hasFlushed = true;
    }
  }
  buffer += encoder.suffix;
  if (!hasFlushed) return buffer;
  await appendFile(outputFile, buffer);
  return undefined;
}
