import type { EventReader } from './data-events.js';
import { EdnParser } from './edn.js';
import { CUT_SHORT, Malformed, type Source } from './source.js';

/** What stands before an event: one of the prefixes that Jepsen's logger has had, or nothing, as in `history.txt`. */
const PREFIX = /^(?:.{0,200}?\bjepsen\.(?:util|print)\b:?\s+(?:-\s+)?|\s*)(?=(?:\d+|:nemesis)(?:\s|$))/;
const COLUMNS = /^:?(\w+)\s+:(invoke|ok|fail|info)\s+:?(\S+)\s+(?=\S)/;
const OTHER_ENTRY = /^.{0,80}?\b(?:TRACE|DEBUG|INFO|WARN|ERROR)\b/;

/** Events in Jepsen's text log: process, type, function and value in columns, perhaps with an error after them. */
export class LogEvents implements EventReader {
  line = 0;
  /** An entry that is no event, such as a stack trace, may go on over any number of lines. */
  private isInOtherEntry = false;

  constructor(private readonly source: Source) {}

  next(): unknown {
    const { source } = this;
    while (true) {
      while (source.lineEnd === Infinity && !source.isComplete) source.extend();
      if (source.offset >= source.text.length) return undefined;
      const end = Math.min(source.lineEnd, source.text.length);
      this.line = source.lineAt(source.offset);
      const event = this.parse(source.text.slice(source.offset, end).trim());
      source.offset = end + 1;
      if (event) return event;
    }
  }

  private parse(line: string): object | undefined {
    if (line === '') return undefined;
    if (line.includes('\r'))
      throw this.source.error('its lines end in a bare carriage return. Save it with LF or CRLF.');
    const rest = line.replace(PREFIX, '');
    const columns = PREFIX.test(line) ? COLUMNS.exec(rest) : null;
    if (!columns) {
      const isBrokenEvent = rest !== line || /\s\d+\s+:(?:invoke|ok|fail|info)\s+:/.test(line);
      this.isInOtherEntry ||= OTHER_ENTRY.test(line);
      if (this.isInOtherEntry && !isBrokenEvent) return undefined;
      throw this.source.error('it is neither EDN nor JSON, nor a line of a log such as "0 :invoke :read nil".');
    }
    this.isInOtherEntry = false;
    const [{ length }, name, type, f] = columns as unknown as [string, string, string, string];
    const process = name === 'nemesis' ? name : Number(name);
    // The values of the rest are never used, and need not be EDN.
    if (process === 'nemesis' || type === 'info' || type === 'fail') return { process, type, f };
    try {
      return { process, type, f, value: new EdnParser(rest, length, true).form() };
    } catch (error) {
      if (error === CUT_SHORT) throw this.source.error('its value never ends.');
      throw error instanceof Malformed ? this.source.error(error.message) : error;
    }
  }
}
