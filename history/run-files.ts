import { closeSync, createReadStream, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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

/** Streams events to a run's history. Whenever the harness dies, the file holds a prefix of what happened. */
export class HistoryWriter {
  private readonly descriptor: number;
  private readonly timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  private pending = '';
  private broken = false;

  /** `onFailure` hears of the first write that fails. Nothing is written after it, so that no gap can arise. */
  constructor(
    folder: string,
    private readonly onFailure: (error: Error) => void,
  ) {
    this.descriptor = openSync(join(folder, RUN_FILES.history), 'wx');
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
    } catch (error) {
      this.broken = true;
      this.onFailure(error as Error);
    }
  }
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
  return readLines(join(folder, RUN_FILES.history), (line) => onEvent(parseEvent(line)));
}

async function readLines(file: string, onLine: (line: string, mayBeTorn: boolean) => void): Promise<void> {
  let lineNumber = 0;
  let rest = '';
  const take = (line: string, mayBeTorn: boolean): void => {
    lineNumber++;
    // This also drops a byte order mark.
    const text = line.trim();
    if (text === '') return;
    try {
      onLine(text, mayBeTorn);
    } catch (error) {
      if (error instanceof SyntaxError && mayBeTorn) return;
      if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
      throw new InputError(`${file}, line ${lineNumber}: ${error.message}`, RESTORE);
    }
  };
  try {
    for await (const chunk of createReadStream(file, 'utf8')) {
      const lines: string[] = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      for (const line of lines) take(line, false);
    }
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new InputError(`Cannot read ${file}: ${error.message}`, RESTORE);
  }
  take(rest, true);
}

export async function readHistory(folder: string, calls: CallReader = PLAIN_CALLS): Promise<History> {
  const file = join(folder, RUN_FILES.history);
  const builder = new HistoryBuilder(calls);
  let due = { index: 0, time: 0 };
  await readLines(file, (line, mayBeTorn) => {
    if (builder.history.damage) return;
    const event = calls.parse?.(line, mayBeTorn) ?? parseEvent(line);
    // With an event missing, a correct server would seem to have made things up.
    if (event.index !== due.index) builder.history.damage = `event ${event.index} stands where ${due.index} is due`;
    else if (!(event.time >= due.time)) builder.history.damage = `its time goes back at event ${event.index}`;
    else builder.add(event);
    due = { index: due.index + 1, time: event.time };
  });
  for (const call of builder.history.calls) {
    try {
      calls.finish?.(call);
    } catch (error) {
      throw new InputError(`${file}, event ${call.invoked}: ${(error as Error).message}`, RESTORE);
    }
  }
  return builder.history;
}
