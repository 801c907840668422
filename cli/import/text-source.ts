import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MAX_BATCH_BYTES } from '../../lib/api/intake';
import { MIB } from '../../lib/support/units';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

const OPEN_ERROR_MESSAGES: Readonly<Record<string, string>> = {
  ENOENT: 'The file does not exist.',
  EISDIR: 'The path is a directory. Pass the files in it instead.',
};

/** Reads chunks until they total at least `minLength`. Returns them, and a stream of all chunks from the start. */
export async function peekStream<Chunk extends { length: number }>(
  stream: AsyncIterable<Chunk>,
  minLength: number,
): Promise<[head: Chunk[], allChunks: AsyncGenerator<Chunk>]> {
  const iterator = stream[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  let headLength = 0;
  while (headLength < minLength) {
    const result = await iterator.next();
    if (result.done) break;
    head.push(result.value);
    headLength += result.value.length;
  }
  async function* readAllChunks(): AsyncGenerator<Chunk> {
    yield* head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, readAllChunks()];
}

/** Decodes a file as text, decompressing it first if it is gzip. */
export async function* readTextChunks(file: Readable, encoding: string): AsyncGenerator<string> {
  const [head, rawChunks] = await peekStream<Buffer>(file, GZIP_MAGIC.length).catch((cause: unknown) => {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    throw new Error(OPEN_ERROR_MESSAGES[code] ?? message, { cause });
  });
  const isGzip = Buffer.concat(head, GZIP_MAGIC.length).equals(GZIP_MAGIC);
  const chunks: AsyncIterable<Buffer> = isGzip
    ? pipeline(rawChunks, createGunzip({ chunkSize: MIB / 4 }), () => undefined)
    : rawChunks;
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    if (code.startsWith('Z_')) throw new Error(`The gzip data is corrupt or truncated (${message}).`, { cause });
    if (code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    throw new Error(
      `The file is not valid ${encoding} text. ` +
        'Save it as UTF-8, or pass its encoding, such as --encoding windows-1252 or --encoding utf-16le.',
      { cause },
    );
  }
}

export function countNewlines(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

/** Limits the text that a parser buffers while it searches for the end of an order or a row. */
export function assertWithinBufferLimit(bufferedText: string, startLine: number): void {
  if (bufferedText.length <= MAX_BATCH_BYTES) return;
  throw new Error(
    `The order or row that starts on line ${startLine} exceeds ${MAX_BATCH_BYTES / MIB} MiB. A quote or a bracket may be unclosed.`,
  );
}
