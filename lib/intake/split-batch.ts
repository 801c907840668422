import { InvalidOrderError } from '../order/validation-error';
import { CLOSE_ARRAY, COMMA, findTopLevelIndex, isMultilineJson, OPEN_ARRAY } from '../order/json-tokens';

/** Also matches a UTF-8 byte order mark, decoded as Latin-1. */
const LEADING_WHITESPACE_PATTERN = /^(?:\xef\xbb\xbf)?[ \t\r\n]*/;

const isBlank = (text: string): boolean => /^[ \t\r\n]*$/.test(text);

/**
 * Yields the bytes of each order in a JSON array or in NDJSON. Orders are not parsed, so that their limits are checked
 * first. They are not decoded either: one character outside Latin-1 would make every order a slower, two-byte V8
 * string.
 */
export function splitBatch(bytes: Buffer): Generator<Buffer> {
  const text = bytes.toString('latin1');
  const startIndex = LEADING_WHITESPACE_PATTERN.exec(text)?.[0].length ?? 0;
  if (startIndex === text.length) throw createBodyError('is empty');
  if (isMultilineJson(text.slice(startIndex))) {
    throw createBodyError(
      'is a multiline JSON object: send a batch as an array or with one order per line, and a single order to /api/v1/order',
    );
  }
  const splitItems = text.charCodeAt(startIndex) === OPEN_ARRAY ? splitJsonArray : splitNdjson;
  return splitItems(bytes.subarray(startIndex), text.slice(startIndex));
}

const createBodyError = (message: string): Error => new InvalidOrderError([{ field: '', message }]);

function* splitNdjson(bytes: Buffer, text: string): Generator<Buffer> {
  for (const { index, 0: line } of text.matchAll(/[^ \t\r\n][^\n]*/g)) {
    yield bytes.subarray(index, index + line.length);
  }
}

function* splitJsonArray(bytes: Buffer, text: string): Generator<Buffer> {
  let start = 1;
  let isLast = false;
  while (!isLast) {
    const end = findTopLevelIndex(text, start, [COMMA, CLOSE_ARRAY]);
    if (end < 0) throw createBodyError('is not valid JSON: its array is never closed');
    isLast = text.charCodeAt(end) === CLOSE_ARRAY;
    const isEmptyArray = isLast && start === 1 && isBlank(text.slice(start, end));
    if (!isEmptyArray) yield bytes.subarray(start, end);
    start = end + 1;
  }
  if (!isBlank(text.slice(start))) throw createBodyError('has more text after its JSON array');
}
