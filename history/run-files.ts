import { closeSync, createReadStream, openSync, readFileSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Event } from './event.js';
import type { History } from './history.js';
import type { CallReader } from './history-builder.js';
import { HistoryBuilder, PLAIN_CALLS } from './history-builder.js';
import { InputError } from './input-error.js';
import { type Plan, planSchema, RUN_FORMAT } from './plan.js';

export const RUN_FILES = {
  plan: 'plan.json',
  history: 'history.jsonl',
  result: 'result.json',
  report: 'report.html',
  nodes: 'nodes',
  programLog: 'program/output.log',
  programHistory: 'program/history',
} as const;

/** Where one copy of a program prints, and where it writes its history in one of its lives. */
export function copyFiles(copy: number, life: number): { log: string; history: string } {
  return { log: `program/copy-${copy}.log`, history: `program/copy-${copy}.${life}.history` };
}

const FLUSH_CHARACTERS = 1 << 16;
const FLUSH_MS = 50;

/** The room that a run leaves for its final reads and its report, unless the disk had little to begin with. */
const RESERVE_BYTES = 256 * 2 ** 20;
const FLUSHES_BETWEEN_LOOKS = 16;

/** Streams events to a run's history. Whenever the harness dies, the file holds a prefix of what happened. */
export class HistoryWriter {
  private readonly descriptor: number;
  private readonly timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  private pending = '';
  private broken = false;
  private flushes = 0;
  private free: number;
  private readonly reserve: number;

  /**
   * `onFailure` hears of the first write that fails. Nothing is written after it, so that no gap can arise. `onLowRoom`
   * hears, before that, how many bytes are left.
   */
  constructor(
    private readonly folder: string,
    private readonly onFailure: (error: Error) => void,
    private readonly onLowRoom: (bytes: number) => void,
  ) {
    this.descriptor = openSync(join(folder, RUN_FILES.history), 'wx');
    this.free = freeBytesIn(folder);
    this.reserve = Math.min(RESERVE_BYTES, this.free / 2);
  }

  write(event: Event): void {
    this.pending += `${JSON.stringify(event)}\n`;
    if (this.pending.length >= FLUSH_CHARACTERS) this.flush();
  }

  close(): void {
    clearInterval(this.timer);
    this.flush();
    closeSync(this.descriptor);
  }

  private flush(): void {
    const text = this.pending;
    this.pending = '';
    if (this.broken || text === '') return;
    try {
      writeFileSync(this.descriptor, text);
      if (++this.flushes % FLUSHES_BETWEEN_LOOKS > 0) return;
      const earlier = this.free;
      this.free = freeBytesIn(this.folder);
      // The nodes' logs and data fill the disk too, so the pace is measured.
      if (this.free - (earlier - this.free) < this.reserve) this.onLowRoom(this.free);
    } catch (error) {
      this.broken = true;
      this.onFailure(error as Error);
    }
  }
}

function freeBytesIn(folder: string): number {
  const { bavail, bsize, blocks } = statfsSync(folder);
  // Some file systems do not say how large they are.
  return blocks === 0 ? Infinity : bavail * bsize;
}

export function readPlan(folder: string): Plan {
  const file = join(folder, RUN_FILES.plan);
  const nextStep = 'Give the folder of a run, as `zooquake test` printed it.';
  let content: { format?: unknown } | null;
  try {
    content = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}`, nextStep);
  }
  if (typeof content?.format === 'number' && content.format > RUN_FORMAT) {
    throw new InputError(`${file} has format ${content.format}, from a newer zooquake.`, 'Upgrade zooquake.');
  }
  const parsed = planSchema.safeParse(content);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`${file} is not a plan: ${issue?.path.join('.')}: ${issue?.message}`, nextStep);
}

const EVENT_KINDS = new Set(['request', 'operation', 'fault', 'note']);

export function parseEvent(line: string): Event {
  const event = JSON.parse(line);
  if (!EVENT_KINDS.has(event?.kind) || !Number.isInteger(event.index) || typeof event.f !== 'string') {
    throw new RangeError('it is not an event of a run');
  }
  return event;
}

const RESTORE = 'Restore the file from a copy, or repeat the run.';

/** Streams a run's events. A last line that a crash tore is left out; damage elsewhere is an InputError. */
export function readEvents(folder: string, onEvent: (event: Event) => void): Promise<void> {
  return readLines(join(folder, RUN_FILES.history), (line) => void onEvent(parseEvent(line)));
}

export interface Reading {
  /** The file is still being written, until this says otherwise. */
  isGrowing?(): boolean;
  /** Is called after each event that was taken in. What it throws is no fault of the file. */
  onAdded?(event: Event): void;
}

const GROWTH_POLL_MS = 200;

async function* textOf(file: string, isGrowing = (): boolean => false): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  try {
    for (let start = 0, isLast = false; !isLast; ) {
      isLast = !isGrowing();
      for await (const chunk of createReadStream(file, { start, highWaterMark: 1 << 18 })) {
        start += chunk.length;
        yield decoder.write(chunk);
      }
      if (!isLast) await sleep(GROWTH_POLL_MS);
    }
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}`, RESTORE);
  }
}

async function readLines(
  file: string,
  onLine: (line: string, mayBeTorn: boolean) => Event | undefined,
  { isGrowing, onAdded }: Reading = {},
): Promise<void> {
  let lineNumber = 0;
  let rest = '';
  const take = (line: string, mayBeTorn: boolean): void => {
    lineNumber++;
    // This also drops a byte order mark.
    const text = line.trim();
    if (text === '') return;
    let event: ReturnType<typeof onLine>;
    try {
      event = onLine(text, mayBeTorn);
    } catch (error) {
      if (error instanceof SyntaxError && mayBeTorn) return;
      if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
      throw new InputError(`${file}, line ${lineNumber}: ${error.message}`, RESTORE);
    }
    if (event) onAdded?.(event);
  };
  for await (const text of textOf(file, isGrowing)) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const line of lines) take(line, false);
  }
  take(rest, true);
}

/** Gives a run's events to a builder, up to where they stop making sense, and then gives what it holds. */
export async function readInto(builder: HistoryBuilder, folder: string, reading?: Reading): Promise<History> {
  const file = join(folder, RUN_FILES.history);
  let dueIndex = 0;
  let lastTime = 0;
  const onLine = (line: string, mayBeTorn: boolean): Event | undefined => {
    const { history } = builder;
    if (history.damage) return undefined;
    const event = builder.calls.parse?.(line, mayBeTorn) ?? parseEvent(line);
    // With an event missing, a correct server would seem to have made things up.
    if (event.index !== dueIndex) history.damage = `event ${event.index} stands where ${dueIndex} is due`;
    else if (!(event.time >= lastTime)) history.damage = `its time goes back at event ${event.index}`;
    else builder.add(event);
    dueIndex++;
    lastTime = event.time;
    return history.damage ? undefined : event;
  };
  await readLines(file, onLine, reading);
  try {
    return builder.finished();
  } catch (error) {
    throw new InputError(`${file}, ${(error as Error).message}`, RESTORE);
  }
}

/** A run's whole history. */
export function readHistory(folder: string, calls: CallReader = PLAIN_CALLS): Promise<History> {
  return readInto(new HistoryBuilder(calls), folder);
}
