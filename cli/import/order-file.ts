import type { Readable } from 'node:stream';
import { KIB } from '../../lib/support/units';
import { CsvOrderFile } from './csv/reader';
import type { OrderFile, ParseOptions } from './entry';
import { createJsonOrderFile } from './json-file';
import { peekStream, readTextChunks } from './text-source';

const HEAD_LENGTH = 64 * KIB;

/** Opens an import file as JSON or CSV. The format is detected from the content, since standard input has no name. */
export async function openOrderFile(
  input: Readable,
  options: ParseOptions & { readonly encoding: string },
  scratchDirectory: string,
): Promise<OrderFile> {
  const [headChunks, chunks] = await peekStream(readTextChunks(input, options.encoding), HEAD_LENGTH);
  const head = headChunks.join('');
  if (head.trim() === '') throw new Error('The file is empty.');
  if (head.includes('\0')) {
    throw new Error(
      'The file is not text: it contains NUL characters. Save a workbook as CSV; for UTF-16, pass --encoding utf-16le.',
    );
  }
  const isJson = /^\s*(\{|\[\s*[{\]])/.test(head);
  return isJson
    ? createJsonOrderFile(head, chunks, options)
    : new CsvOrderFile(head, chunks, options, scratchDirectory);
}
