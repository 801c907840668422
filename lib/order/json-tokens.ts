export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const BACKSLASH = 0x5c;

/** Returns the index of the quote that closes the JSON string opened at `start`, or `text.length` if there is none. */
export function findClosingQuote(text: string, start: number): number {
  for (let index = start + 1; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) return index;
    if (code === BACKSLASH) index++;
  }
  return text.length;
}

/** Returns the first index of any of `charCodes` outside strings and outside containers opened since `start`, or -1. */
export function findTopLevelIndex(text: string, start: number, charCodes: readonly number[]): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = findClosingQuote(text, index);
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (depth === 0 && charCodes.includes(code)) return index;
    else if (depth > 0 && (code === CLOSE_OBJECT || code === CLOSE_ARRAY)) depth--;
  }
  return -1;
}

/** Whether `text` starts with an object that spans several lines, which means that it is not NDJSON. */
export const isMultilineJson = (text: string): boolean => /^\{[ \t\r]*\n/.test(text.slice(0, 100));
