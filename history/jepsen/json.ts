import { integerOf } from './edn.js';
import { type Spelling, STRING } from './layouts.js';
import { CUT_SHORT, DEEPEST_NESTING, Malformed, type Source, tooDeep } from './source.js';

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

export const JSON_SPELLING: Spelling = {
  word: (pattern) => `"${pattern}"`,
  text: STRING,
  nil: 'null',
  afterName: ': ?',
  betweenFields: ', ?',
  parseValue(text) {
    try {
      const value = JSON.parse(text);
      return isRounded(value, 1, 0) ? undefined : value;
    } catch {
      return undefined;
    }
  },
};

/** Reads the object at the source's offset, and moves past it. Throws Malformed or CUT_SHORT. */
export function readJsonObject(source: Source): unknown {
  const { text, offset, lineEnd } = source;
  // Most files have one event a line, and then nothing but JSON.parse need look at it.
  if (lineEnd < Infinity) {
    let end = lineEnd;
    while (end > lineEnd - 2 && text.charCodeAt(end - 1) !== CLOSE_OBJECT) end--;
    if (text.charCodeAt(end - 1) === CLOSE_OBJECT) {
      try {
        return parse(source, end);
      } catch {
        // The line is not one whole object. The scan finds out what it is.
      }
    }
  }
  const end = endOfObject(text, offset);
  try {
    return parse(source, end);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const [, reason, position = 0] =
      /^(.*?)(?: in JSON at position (\d+).*|, .* is not valid JSON)?$/s.exec(error.message) ?? [];
    throw new Malformed(`it is not JSON: ${reason}.`, offset + Number(position));
  }
}

function parse(source: Source, end: number): unknown {
  const json = source.text.slice(source.offset, end);
  let event = JSON.parse(json);
  if (isRounded(event.value, 1, source.offset) || isRounded(event.key, 1, source.offset)) event = parseExactly(json);
  source.offset = end;
  return event;
}

/** Whether a value holds a number too large to have kept all its digits. Throws if it is nested too deeply. */
function isRounded(value: unknown, depth: number, offset: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth > DEEPEST_NESTING) throw tooDeep(offset);
  const parts = Array.isArray(value) ? value : Object.values(value);
  let found = false;
  for (let index = 0; index < parts.length; index++) found = isRounded(parts[index], depth + 1, offset) || found;
  return found;
}

/** Marks every string, so that long integers can pass through JSON.parse as strings with another mark. */
function parseExactly(json: string): unknown {
  const marked = json.replace(/"(?:[^"\\]+|\\.)*"(\s*:)?|[-\d][-+.\deE]*/g, (token, isName) => {
    if (token.startsWith('"')) return isName ? token : `"s${token.slice(1)}`;
    return /^-?\d{16,1000}$/.test(token) ? `"n${token}"` : token;
  });
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== 'string') return value;
    return value.startsWith('n') ? integerOf(value.slice(1)) : value.slice(1);
  });
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let offset = start; offset < text.length; offset++) {
    const code = text.charCodeAt(offset);
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) {
      if (code === BACKSLASH) offset++;
      // No string may hold a control character, so JSON.parse will say what is wrong.
      else if (code < 32) return offset + 1;
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (depth++ > DEEPEST_NESTING) throw tooDeep(offset);
    } else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && --depth === 0) return offset + 1;
  }
  throw CUT_SHORT;
}
