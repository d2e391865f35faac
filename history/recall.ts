import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { Event } from './event.js';
import type { History, Part, Wanted } from './history.js';
import { HistoryBuilder } from './history-builder.js';
import { RUN_FILES } from './run-files.js';

const BLOCK_BYTES = 1 << 16;
/** How many events are read on each side of one in `Wanted.around`. */
export const EVENTS_AROUND = 3000;
/** Of the events that have a word, the last so many are enough. */
const MOST_MENTIONS = 10_000;

/** Finds events in a history's file without reading all of it, since its lines are in order. */
class EventFinder {
  private readonly descriptor: number;

  constructor(file: string) {
    this.descriptor = openSync(file, 'r');
  }

  close(): void {
    closeSync(this.descriptor);
  }

  *eventsFrom(index: number): Generator<Event, undefined> {
    let low = 0;
    for (let high = fstatSync(this.descriptor).size; high - low > BLOCK_BYTES; ) {
      const middle = Math.floor((low + high) / 2);
      const [line] = this.linesPast(middle);
      if (line !== undefined && JSON.parse(line).index <= index) low = middle;
      else high = middle;
    }
    for (const line of this.linesPast(low)) {
      const event: Event = JSON.parse(line);
      if (event.index >= index) yield event;
    }
  }

  /** The last events before `end` that have any of these words. */
  mentions(words: readonly string[], end: number): Event[] {
    const quoted = words.map((word) => JSON.stringify(word));
    let found: Event[] = [];
    for (const line of words.length > 0 ? this.linesPast(0) : []) {
      if (!quoted.some((word) => line.includes(word))) continue;
      const event: Event = JSON.parse(line);
      if (event.index >= end) break;
      // Other notes are never forgotten, or have a word only among thousands of others.
      if (line.length < BLOCK_BYTES) found.push(event);
      if (found.length > 2 * MOST_MENTIONS) found = found.slice(-MOST_MENTIONS);
    }
    return found;
  }

  /** The whole lines that begin past an offset, or at 0. */
  private *linesPast(start: number): Generator<string> {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    const decoder = new StringDecoder();
    let isWhole = start === 0;
    let rest = '';
    for (let offset = start, size = 1; size > 0; offset += size) {
      size = readSync(this.descriptor, block, 0, BLOCK_BYTES, offset);
      const lines = decoder.write(block.subarray(0, size)).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      for (const line of lines) {
        if (isWhole && line.trim() !== '') yield line.trim();
        isWhole = true;
      }
    }
  }
}

/** Reads forgotten events before `end` from a run's folder. Undefined for a run with no folder. */
export function recallIn(folder: string | undefined, end: number): Part['recall'] {
  return folder === undefined ? undefined : (wanted) => recall(join(folder, RUN_FILES.history), wanted, end);
}

/** Reads some of the events before `end` again, as a history of their own. */
function recall(path: string, { at = [], around = [], words = [] }: Wanted, end: number): History {
  const file = new EventFinder(path);
  const events = new Map<number, Event>();
  const read = (from: number, to: number): void => {
    if (from >= end || (from === to && events.has(from))) return;
    for (const event of file.eventsFrom(from)) {
      if (event.index > to || event.index >= end) return;
      events.set(event.index, event);
    }
  };
  const invocationsOf = (): number[] =>
    [...events.values()].flatMap((event) => ('call' in event && event.call !== undefined ? event.call : []));
  try {
    for (const event of file.mentions(words, end)) events.set(event.index, event);
    for (const index of around) read(index - EVENTS_AROUND, index + EVENTS_AROUND);
    for (const index of at) read(index, index);
    for (const index of invocationsOf()) read(index, index);
  } finally {
    file.close();
  }
  // A call whose end was not read would seem never to have had one.
  const completed = new Set(invocationsOf());
  const builder = new HistoryBuilder();
  for (const event of [...events.values()].sort((a, b) => a.index - b.index)) {
    if (event.type !== 'invoke' || completed.has(event.index)) builder.add(event);
  }
  return builder.history;
}
