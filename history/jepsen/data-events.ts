import { EDN_SPELLING, EdnParser } from './edn.js';
import { JSON_SPELLING, readJsonObject } from './json.js';
import { Layouts } from './layouts.js';
import { CUT_SHORT, Malformed, type Source } from './source.js';

/** Gives a file's events in order, and then undefined. */
export interface EventReader {
  next(): unknown;
  /** Where the last event began. */
  line: number;
}

const [OPEN_LIST, CLOSE_LIST, OPEN_VECTOR, CLOSE_VECTOR, OPEN_MAP, HASH] = Buffer.from('()[]{#');

/** Events in EDN or JSON, bare or within one list. The two differ only inside an event, and are told apart by the first. */
export class DataEvents implements EventReader {
  line = 0;
  private list: { closer: number; line: number } | undefined;
  private isJson: boolean | undefined;
  private layouts: Layouts | undefined;

  constructor(private readonly source: Source) {}

  next(): unknown {
    const { source } = this;
    while (true) {
      try {
        return this.read();
      } catch (error) {
        if (error instanceof Malformed) throw source.error(error.message, error.offset);
        if (error !== CUT_SHORT) throw error;
        if (source.isComplete) throw source.error('the event that begins here never ends. Was the file cut short?');
        source.extend();
      }
    }
  }

  private read(): unknown {
    const { source } = this;
    const parser = new EdnParser(source.text, source.offset, source.isComplete);
    let code = parser.peek();
    for (; code !== OPEN_MAP && code !== HASH; code = parser.peek()) {
      if (code === -1) return this.end();
      this.takeBracket(code, parser.offset);
      source.offset = ++parser.offset;
    }
    source.offset = parser.offset;
    this.line = source.lineAt(source.offset);
    this.isJson ??= startsJsonObject(source);
    this.layouts ??= new Layouts(this.isJson ? JSON_SPELLING : EDN_SPELLING);
    let event: unknown = this.layouts.read(source);
    if (event) return event;

    const start = source.offset;
    if (this.isJson && code === OPEN_MAP) event = readJsonObject(source);
    else {
      event = parser.form();
      source.offset = parser.offset;
    }
    this.layouts.learn(event, source.text, start);
    return event;
  }

  private takeBracket(code: number, offset: number): void {
    if (code === this.list?.closer) this.list = undefined;
    else if ((code === OPEN_VECTOR || code === OPEN_LIST) && this.line === 0 && !this.list) {
      this.list = {
        closer: (code === OPEN_LIST ? CLOSE_LIST : CLOSE_VECTOR) as number,
        line: this.source.lineAt(offset),
      };
    } else {
      const found = JSON.stringify(this.source.text.slice(offset, offset + 20).split(/[\r\n]/)[0]);
      throw new Malformed(`an event must be a map, but here is ${found}.`, offset);
    }
  }

  private end(): undefined {
    if (!this.list) return undefined;
    const reason = `the list that opens on line ${this.list.line} is never closed. Was the file cut short?`;
    throw new Malformed(reason, this.source.text.trimEnd().length);
  }
}

function startsJsonObject({ text, offset, isComplete }: Source): boolean {
  const [, first] = /^\{\s*(.?)/.exec(text.slice(offset)) ?? [];
  if (first === '' && !isComplete) throw CUT_SHORT;
  return first === '"';
}
