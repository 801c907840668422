export const NEWLINE = 0x0a;

/** Regroups a byte stream into chunks that each end in a newline. An unterminated last line is omitted. */
export async function* alignChunksToLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let partialLine: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield partialLine.length > 0 ? Buffer.concat([...partialLine, chunk.subarray(0, end)]) : chunk.subarray(0, end);
      partialLine = [];
    }
    if (end < chunk.length) partialLine.push(chunk.subarray(end));
  }
}

/** Calls `visitLine` for each complete line in `chunk`, without copying it. `end` is the index of its newline. */
export function forEachLine(chunk: Buffer, visitLine: (start: number, end: number) => void): void {
  let start = 0;
  let end = chunk.indexOf(NEWLINE);
  while (end >= 0) {
    visitLine(start, end);
    start = end + 1;
    end = chunk.indexOf(NEWLINE, start);
  }
}

/** Parses each complete line of an NDJSON stream. */
export async function* parseJsonLines<T>(chunks: AsyncIterable<Buffer>): AsyncGenerator<T> {
  for await (const chunk of alignChunksToLines(chunks)) {
    for (const line of chunk.toString().split('\n')) {
      if (line !== '') yield JSON.parse(line) as T;
    }
  }
}
