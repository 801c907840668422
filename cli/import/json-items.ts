import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, findTopLevelIndex, isMultilineJson } from '../../lib/order/json-tokens';
import { assertWithinBufferLimit, countNewlines } from './text-source';

export interface JsonItem {
  readonly line: number;
  readonly text: string;
}

/** How the items of a file are delimited. */
interface Framing {
  /** Matches the separators that may precede an item. */
  readonly separatorPattern: RegExp;
  /** Returns the exclusive end index of the item that begins at `start`, or -1 if the item is incomplete. */
  findItemEnd(text: string, start: number): number;
}

/** NDJSON. Items end at newlines, so a malformed line does not affect the others. */
const LINE_FRAMING: Framing = {
  separatorPattern: /\s*/y,
  findItemEnd: (text, start) => text.indexOf('\n', start),
};

/** The elements of a JSON array, or concatenated JSON values. */
const VALUE_FRAMING: Framing = {
  separatorPattern: /[\s,[\]]*/y,
  findItemEnd(text, start) {
    if (text[start] !== '{') return findTopLevelIndex(text, start, [COMMA, CLOSE_ARRAY]);
    const closeIndex = findTopLevelIndex(text, start + 1, [CLOSE_OBJECT]);
    return closeIndex < 0 ? -1 : closeIndex + 1;
  },
};

/**
 * Yields the text of each order in NDJSON, a JSON array, or concatenated multi-line objects.
 * @param head The start of the text, which `chunks` also includes.
 */
export async function* readJsonItems(head: string, chunks: AsyncIterable<string>): AsyncGenerator<JsonItem[]> {
  const isArray = head.trimStart().startsWith('[');
  const framing = isArray || isMultilineJson(head.trimStart()) ? VALUE_FRAMING : LINE_FRAMING;
  let remainder = '';
  let line = 1;
  let lastCharacter = '';
  for await (const chunk of chunks) {
    const text = remainder + chunk;
    const items: JsonItem[] = [];
    let start = 0;
    while (start < text.length) {
      framing.separatorPattern.lastIndex = start;
      const [separator = ''] = framing.separatorPattern.exec(text) ?? [];
      line += countNewlines(separator);
      start += separator.length;
      const end = framing.findItemEnd(text, start);
      if (end < 0) break;
      const itemText = text.slice(start, end);
      items.push({ line, text: itemText });
      if (framing === VALUE_FRAMING) line += countNewlines(itemText);
      start = end;
    }
    remainder = text.slice(start);
    lastCharacter = chunk.trimEnd().at(-1) ?? lastCharacter;
    yield items;
    assertWithinBufferLimit(remainder, line);
  }
  if (remainder !== '') yield [{ line, text: remainder }];
  if (isArray && lastCharacter !== ']') throw new Error('The JSON array is never closed. The file may be truncated.');
}
