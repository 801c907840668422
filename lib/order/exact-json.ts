import { compareNumber } from 'lossless-json';
import { type ValidationError, InvalidOrderError, toJsonPointer } from './validation-error';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  findClosingQuote,
  COLON,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from './json-tokens';
import { MAX_VALIDATION_ERRORS, MAX_NESTING_DEPTH } from './limits';

/** A double preserves every decimal number with at most this many significant digits. */
export const MAX_SAFE_DIGITS = 15;

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;
const isExponent = (code: number): boolean => code === 0x45 || code === 0x65;
const isSignOrPoint = (code: number): boolean => code === 0x2b || code === 0x2d || code === 0x2e;
const isNumberCharacter = (code: number): boolean => isDigit(code) || isSignOrPoint(code) || isExponent(code);

function roundTripsThroughDouble(literal: string): boolean {
  const double = Number(literal);
  return Number.isFinite(double) && compareNumber(literal, String(double)) === 0;
}

export interface ParsedJson {
  readonly value: unknown;
  /** The fields in which `value` does not represent the JSON text exactly. */
  readonly validationErrors: ValidationError[];
}

/** Like `JSON.parse`, but also reports rounded numbers, duplicate keys and strings that can't be encoded as UTF-8. */
export function parseExactJson(text: string): ParsedJson {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // V8's message quotes the input, which must not be logged, so only the position is reported.
    const position = /at position \d+/.exec((error as SyntaxError).message)?.[0];
    const syntaxMessage = position ? `is not valid JSON ${position}` : 'is not valid JSON';
    throw new InvalidOrderError([{ field: '', message: text.trim() === '' ? 'is empty' : syntaxMessage }]);
  }
  return { value, validationErrors: isProvablyExact(text, value) ? [] : findInexactFields(text) };
}

/**
 * The fast path, which may return false for an exact text but never returns true for an inexact one. It detects
 * duplicate keys by comparing the number of keys in `text` with the number in `value`.
 */
function isProvablyExact(text: string, value: unknown): boolean {
  let keyCount = 0;
  let digitCount = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) {
      index = findClosingQuote(text, index);
    } else if (code === COLON) {
      keyCount++;
    } else if (code === COMMA) {
      digitCount = 0;
    } else if (isDigit(code)) {
      digitCount++;
      if (digitCount > MAX_SAFE_DIGITS) return false;
    } else if (digitCount > 0 && isExponent(code)) {
      return false;
    }
  }
  // In valid UTF-8, a lone surrogate can only occur as an escape sequence.
  return keyCount === countKeys(value, 0) && !/\\u[dD]/.test(text);
}

/** Counts the keys of all objects in `value`. Returns NaN if the nesting exceeds `MAX_NESTING_DEPTH`. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (depth === MAX_NESTING_DEPTH) return NaN;
  let count = 0;
  if (Array.isArray(value)) {
    for (const item of value) count += countKeys(item, depth + 1);
  } else {
    for (const key in value) count += 1 + countKeys((value as Record<string, unknown>)[key], depth + 1);
  }
  return count;
}

/** The slow path: a single pass over `text`, which must be valid JSON. */
function findInexactFields(text: string): ValidationError[] {
  const errors: ValidationError[] = [];
  const path: (string | number)[] = [];
  /** The keys seen in each open object; `undefined` for an array. */
  const containerStack: (Set<string> | undefined)[] = [];
  const hasEscapes = text.includes('\\');
  /** The keys seen in the current object, if the next string is a key. */
  let siblingKeys: Set<string> | undefined;

  const reportError = (message: string): void => {
    if (errors.length < MAX_VALIDATION_ERRORS) errors.push({ field: toJsonPointer(path), message });
  };

  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) {
      const start = index;
      index = findClosingQuote(text, start);
      if (!siblingKeys && !hasEscapes) continue;
      const raw = text.slice(start + 1, index);
      const decoded = hasEscapes && raw.includes('\\') ? (JSON.parse(`"${raw}"`) as string) : raw;
      if (siblingKeys) {
        path[path.length - 1] = decoded;
        if (siblingKeys.has(decoded)) reportError('is a duplicate key');
        siblingKeys.add(decoded);
        siblingKeys = undefined;
      }
      if (decoded !== raw && !decoded.isWellFormed()) {
        reportError('contains an unpaired surrogate, such as that of a truncated emoji');
      }
    } else if (code === COMMA) {
      siblingKeys = containerStack.at(-1);
      if (!siblingKeys) (path[path.length - 1] as number)++;
    } else if (isDigit(code)) {
      const start = index;
      let hasExponent = false;
      while (isNumberCharacter(text.charCodeAt(index + 1))) {
        index++;
        hasExponent ||= isExponent(text.charCodeAt(index));
      }
      const mayBeInexact = hasExponent || index - start >= MAX_SAFE_DIGITS;
      if (mayBeInexact && !roundTripsThroughDouble(text.slice(start, index + 1))) {
        reportError('is a number that a double cannot hold exactly: round an amount, or send an id as a string');
      }
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (containerStack.length === MAX_NESTING_DEPTH) {
        throw new InvalidOrderError([
          { field: toJsonPointer(path), message: `is nested more than ${MAX_NESTING_DEPTH} levels deep` },
        ]);
      }
      siblingKeys = code === OPEN_OBJECT ? new Set() : undefined;
      containerStack.push(siblingKeys);
      path.push(0);
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      siblingKeys = undefined;
      containerStack.pop();
      path.pop();
    }
  }
  return errors;
}
