import { InputError } from '../input-error.js';
import { type Spelling, STRING, WORD } from './layouts.js';
import { CUT_SHORT, DEEPEST_NESTING, Malformed, tooDeep } from './source.js';

// The edn-data package accepts unbalanced brackets and odd maps in silence, and gives no position for what it rejects.

const BLANK = 1;
const DELIMITER = 2;
const CLASSES = new Uint8Array(128);
for (const character of ' \t\n\r\f,') CLASSES[character.charCodeAt(0)] = BLANK;
for (const character of '()[]{}";') CLASSES[character.charCodeAt(0)] = DELIMITER;

const [QUOTE, HASH, COLON, SEMICOLON, BACKSLASH, UNDERSCORE, ZERO, NINE] = Buffer.from('"#:;\\_09');
const [OPEN_LIST, CLOSE_LIST, OPEN_VECTOR, CLOSE_VECTOR, OPEN_MAP, CLOSE_MAP] = Buffer.from('()[]{}');

const ESCAPES: Record<string, string> = { t: '\t', r: '\r', n: '\n', b: '\b', f: '\f', '"': '"', '\\': '\\' };
const CONSTANTS = new Map<string, unknown>([
  ['nil', null],
  ['true', true],
  ['false', false],
  ['##Inf', Infinity],
  ['##-Inf', -Infinity],
  ['##NaN', Number.NaN],
]);

/** A whole number that a double cannot hold becomes a bigint, so that two such never compare equal. */
export function integerOf(digits: string): number | bigint {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits);
}

function textOf(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));
}

/** Gives undefined unless the text is exactly one value. */
function soleValueOf(text: string, depth: number): unknown {
  const parser = new EdnParser(text, 0, true);
  try {
    const value = parser.form(depth);
    return parser.offset === text.length ? value : undefined;
  } catch (error) {
    if (error !== CUT_SHORT && !(error instanceof Malformed)) throw error;
    return undefined;
  }
}

export const EDN_SPELLING: Spelling = {
  word: (pattern) => `:${pattern}`,
  text: `:${WORD}|${STRING}`,
  nil: 'nil',
  afterName: ' +',
  betweenFields: '[, \\r\\n]+',
  parseValue: (text) => soleValueOf(text, 1),
};

/** Reads a text that holds one value, such as an option. Throws an InputError for any other. */
export function parseEdn(text: string): unknown {
  const value = soleValueOf(text.trim(), 0);
  if (value !== undefined) return value;
  throw new InputError(
    `${JSON.stringify(text)} is not one EDN value.`,
    "Write it like 0, '\"text\"' or '{:x 0, :y 0}'.",
  );
}

/**
 * Reads EDN into what the same history gives as JSON: keywords and symbols become strings, lists and sets arrays, and
 * maps plain objects. Tags are dropped. Throws Malformed, or CUT_SHORT if the text ends within a form.
 */
export class EdnParser {
  constructor(
    private readonly text: string,
    public offset: number,
    /** Whether the end of the text ends a token. */
    private readonly isComplete: boolean,
  ) {}

  /** Moves past blanks, comments and discarded forms. Returns the code of the next character, or -1 at the end. */
  peek(depth = 0): number {
    const { text } = this;
    while (this.offset < text.length) {
      const code = text.charCodeAt(this.offset);
      if (code < 128 && CLASSES[code] === BLANK) this.offset++;
      else if (code === SEMICOLON) {
        while (this.offset < text.length && !'\r\n'.includes(text[this.offset] as string)) this.offset++;
      } else if (code === HASH && text.charCodeAt(this.offset + 1) === UNDERSCORE) {
        this.offset += 2;
        this.form(depth + 1);
      } else return code;
    }
    if (!this.isComplete) throw CUT_SHORT;
    return -1;
  }

  form(depth = 0): unknown {
    if (depth > DEEPEST_NESTING) throw tooDeep(this.offset);
    switch (this.peek(depth)) {
      case -1:
        throw CUT_SHORT;
      case COLON:
        return this.keyword();
      case OPEN_VECTOR:
        return this.sequence(CLOSE_VECTOR as number, depth);
      case OPEN_LIST:
        return this.sequence(CLOSE_LIST as number, depth);
      case OPEN_MAP:
        return this.map(depth);
      case QUOTE:
        return this.string().replace(/\\(?:u([0-9a-fA-F]{4})|(.))/gs, (_, hex, letter) => this.unescape(hex, letter));
      case HASH:
        return this.dispatch(depth);
      case BACKSLASH:
        // The character itself may be a delimiter.
        return this.token(2).slice(1);
      case CLOSE_VECTOR:
      case CLOSE_LIST:
      case CLOSE_MAP:
        throw new Malformed(`"${this.text[this.offset]}" does not close what is open here.`, this.offset);
      default:
        return this.atom();
    }
  }

  private sequence(closer: number, depth: number): unknown[] {
    const items: unknown[] = [];
    this.offset++;
    while (this.peek(depth) !== closer) items.push(this.form(depth + 1));
    this.offset++;
    return items;
  }

  private map(depth: number): Record<string, unknown> {
    const map: Record<string, unknown> = {};
    this.offset++;
    while (this.peek(depth) !== CLOSE_MAP) {
      const start = this.offset;
      const key = textOf(this.form(depth + 1));
      if (this.peek(depth) === CLOSE_MAP) {
        throw new Malformed('a map has a key with no value, or lacks a "}" before this.', this.offset);
      }
      if (Object.hasOwn(map, key)) throw new Malformed(`a map has the key "${key.slice(0, 40)}" twice.`, start);
      const value = this.form(depth + 1);
      if (key === '__proto__') Object.defineProperty(map, key, { value, enumerable: true });
      else map[key] = value;
    }
    this.offset++;
    return map;
  }

  private dispatch(depth: number): unknown {
    const next = this.text.charCodeAt(this.offset + 1);
    if (next === HASH) return this.atom();
    this.token();
    if (next === QUOTE) return this.string();
    if (next !== OPEN_MAP) return this.form(depth + 1);
    // Equal sets must be equal in whatever order they were printed.
    return this.sequence(CLOSE_MAP as number, depth)
      .map((item) => ({ item, text: textOf(item) }))
      .sort((a, b) => (a.text < b.text ? -1 : 1))
      .map(({ item }) => item);
  }

  /** What stands between the quotes. */
  private string(): string {
    const { text } = this;
    const start = this.offset + 1;
    for (let end = start; end < text.length; end++) {
      const code = text.charCodeAt(end);
      if (code === BACKSLASH) end++;
      else if (code === QUOTE) {
        this.offset = end + 1;
        return text.slice(start, end);
      }
    }
    throw CUT_SHORT;
  }

  private unescape(hex: string | undefined, letter: string): string {
    const character = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : ESCAPES[letter];
    if (character === undefined) throw new Malformed(`a string has the unknown escape \\${letter}.`, this.offset - 1);
    return character;
  }

  private keyword(): string {
    const name = this.token().slice(1);
    if (name === '') throw new Malformed('a ":" has no name after it.', this.offset);
    return name;
  }

  private atom(): unknown {
    const start = this.offset;
    const token = this.token();
    let value = 0;
    let digits = 0;
    for (; digits < token.length; digits++) {
      const code = token.charCodeAt(digits);
      if (code < (ZERO as number) || code > (NINE as number)) break;
      value = 10 * value + code - (ZERO as number);
    }
    if (digits === token.length && digits <= 15) return value;
    if (CONSTANTS.has(token)) return CONSTANTS.get(token);
    if (!/^[-+]?\d/.test(token) || /^[-+]?\d+\/\d+$/.test(token)) return token;
    if (/^(?:[-+]?\d{1,1000}N?|0x[0-9a-f]{1,1000})$/i.test(token)) return integerOf(token.replace(/N$/i, ''));
    if (/^[-+]?\d{1,1000}(?:\.\d*)?(?:[eE][-+]?\d+)?M?$/.test(token)) return Number.parseFloat(token);
    throw new Malformed(`"${token.slice(0, 40)}" is not a number.`, start);
  }

  private token(shortest = 1): string {
    const { text, offset } = this;
    let end = offset + shortest;
    for (; end < text.length; end++) {
      const code = text.charCodeAt(end);
      if (code < 128 && CLASSES[code] !== 0) break;
    }
    if (end >= text.length && !this.isComplete) throw CUT_SHORT;
    this.offset = end;
    return text.slice(offset, end);
  }
}
