import type { Source } from './source.js';

/** How a format spells an event, as parts of a regular expression. */
export interface Spelling {
  /** A keyword, or a string that stands for one. */
  word(pattern: string): string;
  /** Any simple keyword or string. Nothing may match it in two ways, or a mismatch would take exponential time. */
  text: string;
  nil: string;
  afterName: string;
  betweenFields: string;
  /** Gives undefined unless the text is exactly one value. */
  parseValue(text: string): unknown;
}

const TYPES = ['invoke', 'ok', 'fail', 'info'];
export const WORD = '[a-zA-Z][\\w-]*';
/** Printable ASCII, with no escapes. */
export const STRING = '"[ !#-[\\]-~]*"';
/** A double holds every whole number of 15 digits. */
const INTEGER = '0|-?[1-9]\\d{0,14}';
const MOST_LAYOUTS = 4;
const MOST_LESSONS = 64;
const MOST_FIELDS = 16;

interface Layout {
  pattern: RegExp;
  /** The first group of each field that we use, or -1. */
  groups: Record<'process' | 'type' | 'f' | 'value' | 'key' | 'time', number>;
}

/**
 * A short cut past the parsers, and about three times as fast. A recorder writes the same fields in the same order
 * again and again, so a regular expression made from one event reads most others. It declines whatever is unusual.
 */
export class Layouts {
  private readonly known: Layout[] = [];
  private lessons = 0;

  constructor(private readonly spelling: Spelling) {}

  /** Reads the event at the source's offset and moves past it, if it has a known layout. */
  read(source: Source): object | undefined {
    for (const { pattern, groups } of this.known) {
      pattern.lastIndex = source.offset;
      const match = pattern.exec(source.text);
      if (!match) continue;
      const value = this.valueAt(match, groups.value);
      const key = groups.key < 0 ? undefined : this.valueAt(match, groups.key);
      if (value === undefined) continue;
      source.offset = pattern.lastIndex;
      // The literal, and not its copy, since it is compared many times.
      const type = TYPES[TYPES.indexOf(match[groups.type] as string)];
      const time = groups.time < 0 || match[groups.time] === undefined ? undefined : Number(match[groups.time]);
      return { process: Number(match[groups.process]), type, f: match[groups.f], value, key, time };
    }
    return undefined;
  }

  /** Learns from an event that a parser has read at this offset. */
  learn(event: unknown, text: string, offset: number): void {
    if (this.known.length === MOST_LAYOUTS || this.lessons++ >= MOST_LESSONS) return;
    const layout = this.layoutOf(Object.keys(event ?? {}));
    if (!layout || this.known.some(({ pattern }) => pattern.source === layout.pattern.source)) return;
    layout.pattern.lastIndex = offset;
    if (layout.pattern.test(text)) this.known.push(layout);
  }

  private valueAt(match: RegExpExecArray, group: number): unknown {
    if (match[group] !== undefined) return Number(match[group]);
    const text = match[group + 1];
    return text === undefined ? null : this.spelling.parseValue(text);
  }

  private layoutOf(names: string[]): Layout | undefined {
    const { word, text, nil, afterName, betweenFields } = this.spelling;
    const isUsual = names.length <= MOST_FIELDS && names.every((name) => new RegExp(`^${WORD}$`).test(name));
    if (!isUsual || !['process', 'type', 'f', 'value'].every((name) => names.includes(name))) return undefined;

    const used = new Map([
      ['process', [`(${INTEGER})`, 1]],
      ['type', [word(`(${TYPES.join('|')})`), 1]],
      ['f', [word(`(${WORD})`), 1]],
      ['value', [`(${INTEGER})|${nil}|(${text}|\\[[^{}\\n]*\\])`, 2]],
      ['key', [`(${INTEGER})|${nil}|(${text})`, 2]],
      ['time', [`(0|-?[1-9]\\d{0,30})|${nil}|${text}`, 1]],
    ] as [string, [pattern: string, groups: number]][]);
    const groups = { process: -1, type: -1, f: -1, value: -1, key: -1, time: -1 };
    let group = 1;
    const fields = names.map((name) => {
      const [pattern, count] = used.get(name) ?? [`0|-?[1-9]\\d{0,30}|${nil}|${text}`, 0];
      if (count > 0) groups[name as keyof typeof groups] = group;
      group += count;
      return `${word(name)}${afterName}(?:${pattern})`;
    });
    return { pattern: new RegExp(`\\{${fields.join(betweenFields)}\\}`, 'y'), groups };
  }
}
