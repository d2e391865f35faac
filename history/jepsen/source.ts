import { closeSync, openSync, readSync } from 'node:fs';
import { InputError } from '../input-error.js';

export const DEEPEST_NESTING = 256;
/** In characters, for one event or one line of a log. */
const LONGEST_EVENT = 32 * 2 ** 20;

const CHUNK_BYTES = 2 ** 16;
/** What the decoder puts in the place of bytes that are not UTF-8. */
export const STRAY = '\ufffd';

/** The text is wrong at an offset of the window. */
export class Malformed extends Error {
  constructor(
    reason: string,
    readonly offset: number,
  ) {
    super(reason);
  }
}

/** A form that runs past the end of the window, which may not be the end of the file. */
export const CUT_SHORT = Symbol('cut short');

export function tooDeep(offset: number): Malformed {
  return new Malformed(`it is nested more than ${DEEPEST_NESTING} levels deep, which is the limit.`, offset);
}

/** A window on a text that comes in chunks. Readers move `offset` through it, and ask for more when they run out. */
export class Source {
  text = '';
  offset = 0;
  /** Whether the window reaches to the end of the text. */
  isComplete = false;
  /** Whether any text so far held bytes that are not UTF-8. */
  hasStrayBytes = false;
  private linesBefore = 0;
  private nextBreak = Infinity;

  constructor(
    readonly name: string,
    private readonly chunks: Iterator<string>,
  ) {}

  /** Drops what is before the offset, and at least doubles the rest, so that a long form is not parsed too often. */
  extend(): void {
    this.lineAt(this.offset);
    const rest = this.text.slice(this.offset);
    if (rest.length > LONGEST_EVENT) {
      throw this.error(`an event or a line is longer than ${LONGEST_EVENT / 2 ** 20} MB, which is the limit.`);
    }
    const parts = [rest];
    for (let length = rest.length; length <= Math.min(2 * rest.length, LONGEST_EVENT) && !this.isComplete; ) {
      const chunk = this.chunks.next();
      if (chunk.done) this.isComplete = true;
      else length += parts[parts.push(chunk.value) - 1]?.length ?? 0;
    }
    this.text = parts.join('');
    this.hasStrayBytes ||= this.text.includes(STRAY);
    this.offset = 0;
    this.nextBreak = this.breakFrom(0);
  }

  /** The line, from 1, of an offset that is no earlier than any asked for before. */
  lineAt(offset: number): number {
    while (this.nextBreak < offset) {
      this.linesBefore++;
      this.nextBreak = this.breakFrom(this.nextBreak + 1);
    }
    return this.linesBefore + 1;
  }

  /** Where the current line ends, or Infinity if that is outside the window. */
  get lineEnd(): number {
    this.lineAt(this.offset);
    return this.nextBreak;
  }

  error(reason: string, offset = this.offset): InputError {
    return new InputError(
      `${this.name}, line ${this.lineAt(offset)}: ${reason}`,
      "Mend or remove that line. A history is Jepsen's EDN, a JSON array, JSON Lines or Jepsen's text log.",
    );
  }

  private breakFrom(offset: number): number {
    const found = this.text.indexOf('\n', offset);
    return found < 0 ? Infinity : found;
  }
}

/** A file's text, without any byte-order mark. The file may be a pipe. */
export function* chunksOf(file: string): Generator<string> {
  const decoder = new TextDecoder();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    for (let bytes = 1; bytes > 0; ) {
      bytes = readSync(descriptor, buffer);
      yield decoder.decode(buffer.subarray(0, bytes), { stream: bytes > 0 });
    }
  } catch (error) {
    throw new InputError(
      `Cannot read ${file}: ${(error as Error).message}`,
      'Give the path of a history file or of a run.',
    );
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
