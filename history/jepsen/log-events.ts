import { stripVTControlCharacters } from 'node:util';
import type { EventReader } from './data-events.js';
import { EdnParser } from './edn.js';
import { CUT_SHORT, Malformed, type Source } from './source.js';

/** What stands before an event: one of the prefixes that Jepsen's logger has had, or nothing, as in `history.txt`. */
const PREFIX = /^(?:.{0,200}?\bjepsen\.(?:util|print)\b:?\s+(?:-\s+)?|\s*)(?=(?:\d+|:nemesis)(?:\s|$))/;
const COLUMNS = /^:?(\w+)\s+:(invoke|ok|fail|info)\s+:?(\S+)\s*/;
/** What may be an event that is damaged, and so must never be passed over. */
const LIKE_AN_EVENT = /^\d+\s+:\w+(?:\s+:|$)|\d\s+:(?:invoke|ok|fail|info)\s+:/;
const OTHER_ENTRY = /^.{0,80}?\b(?:TRACE|DEBUG|INFO|WARN|ERROR)\b/;

/** Events in Jepsen's text log: process, type, function and value in columns, perhaps with an error after them. */
export class LogEvents implements EventReader {
  line = 0;
  /** Jepsen prints an event's error, and any other entry of its log, unescaped and over any number of lines. */
  private isInFreeText = false;

  constructor(private readonly source: Source) {}

  next(): unknown {
    const { source } = this;
    while (true) {
      while (source.lineEnd === Infinity && !source.isComplete) source.extend();
      if (source.offset >= source.text.length) return undefined;
      const end = Math.min(source.lineEnd, source.text.length);
      this.line = source.lineAt(source.offset);
      const line = source.text.slice(source.offset, end);
      // A log that was saved from a terminal has colours.
      const event = this.parse((line.includes('\x1b') ? stripVTControlCharacters(line) : line).trim());
      source.offset = end + 1;
      if (event) return event;
    }
  }

  private parse(line: string): object | undefined {
    if (line === '') return undefined;
    if (line.includes('\r') && LIKE_AN_EVENT.test(line.slice(line.indexOf('\r'))))
      throw this.source.error('its lines end in a bare carriage return. Save it with LF or CRLF.');
    const rest = line.replace(PREFIX, '');
    const columns = PREFIX.test(line) ? COLUMNS.exec(rest) : null;
    if (!columns) {
      this.isInFreeText ||= OTHER_ENTRY.test(line);
      if (this.isInFreeText && rest === line && !LIKE_AN_EVENT.test(line)) return undefined;
      throw this.source.error('it is neither EDN nor JSON, nor a line of a log such as "0 :invoke :read nil".');
    }
    const [{ length }, name, type, f] = columns as unknown as [string, string, string, string];
    const process = name === 'nemesis' ? name : Number(name);
    const parser = new EdnParser(rest, length, true);
    try {
      // An `ok` with no value was cut short, and to read it as nil could be a false alarm.
      const value = length === rest.length && type !== 'ok' ? null : parser.form();
      this.isInFreeText = parser.offset < rest.length;
      return { process, type, f, value };
    } catch (error) {
      if (error !== CUT_SHORT && !(error instanceof Malformed)) throw error;
      this.isInFreeText = true;
      // The values of these need not be EDN.
      if (process === 'nemesis' || type === 'info' || type === 'fail') return { process, type, f };
      throw this.source.error(error instanceof Malformed ? error.message : 'its value never ends.');
    }
  }
}
