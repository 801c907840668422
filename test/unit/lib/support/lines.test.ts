import * as fc from 'fast-check';
import { forEachLine, alignChunksToLines } from '../../../../lib/support/lines';
import { assertAsyncProperty } from '../../fixtures/properties';

async function collectAlignedChunks(chunks: Buffer[]) {
  async function* generateChunks() {
    yield* chunks;
  }
  const alignedChunks: string[] = [];
  for await (const chunk of alignChunksToLines(generateChunks())) alignedChunks.push(chunk.toString());
  return alignedChunks;
}

test('a line that spans chunks is reassembled, and an unterminated last line is omitted', async () => {
  const chunks = ['on', '', 'e\ntwo\nth', 'ree\n', 'torn'].map((text) => Buffer.from(text));
  expect(await collectAlignedChunks(chunks)).toEqual(['one\ntwo\n', 'three\n']);
});

test('wherever the input is split, even inside a character, the output is exactly its complete lines', () => {
  const textArbitrary = fc.string({ unit: fc.constantFrom('a', '\n', '🥞'), maxLength: 20, size: 'max' });
  return assertAsyncProperty(
    fc.asyncProperty(textArbitrary, fc.array(fc.nat(40)), async (text, splitOffsets) => {
      const starts = [0, ...splitOffsets.toSorted((a, b) => a - b)];
      const alignedChunks = await collectAlignedChunks(
        starts.map((start, index) => Buffer.from(text).subarray(start, starts[index + 1])),
      );
      expect(alignedChunks.join('')).toBe(text.slice(0, text.lastIndexOf('\n') + 1));
      expect(alignedChunks.filter((chunk) => !chunk.endsWith('\n'))).toEqual([]);
    }),
  );
});

test('each line of a chunk is visited without its newline, including empty lines', () => {
  const chunk = Buffer.from('crêpe\n\ntea\n');
  const lines: string[] = [];
  forEachLine(chunk, (start, end) => lines.push(chunk.toString('utf8', start, end)));
  expect(lines).toEqual(['crêpe', '', 'tea']);
});
