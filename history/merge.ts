// Makes one history of those that several processes wrote, with no order in it that did not hold in real time.

import type { JepsenCall } from './jepsen/call.js';

/**
 * The history of one process. A *look* is one poll of all the files, and an event has the number of the look that found it.
 * All events of one look were written before all those of a later look, in any file.
 */
export interface Recording {
  name: string;
  /** The first look after the process was started. */
  firstLook: number;
  calls: JepsenCall[];
  /** By the position of each event. */
  places: { line: number; look: number }[];
}

/** A burst is this many events at one look, after as many looks at which their file did not grow. */
const BURST = 8;

/** Large blocks leave so little order among the files that a valid history would prove nothing. */
export function seemsBuffered(recordings: Recording[]): boolean {
  let inBursts = 0;
  for (const { places } of recordings) {
    const counts = new Map<number, number>();
    for (const { look } of places) counts.set(look, (counts.get(look) ?? 0) + 1);
    let lastLook = 0;
    for (const [look, count] of counts) {
      const isWholeFile = counts.size === 1 && count > 2;
      if (isWholeFile || (count >= BURST && look - lastLook > BURST)) inBursts += count;
      lastLook = look;
    }
  }
  return 2 * inBursts > recordings.reduce((sum, { places }) => sum + places.length, 0);
}

function toJson(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([name, field]) => `${JSON.stringify(name)}:${toJson(field)}`).join()}}`;
}

/**
 * By position, the look at which each event is placed. A buffered invocation reaches its file after its request was
 * sent, but was made no sooner than the file last grew, so one that may have waited is moved back to there. A file
 * that once got a successful call whole is not flushed line by line, and any of its invocations may have waited.
 */
function soundLooksOf(recording: Recording, recordings: Recording[]): number[] {
  const { calls, places, firstLook } = recording;
  const seen = places.map(({ look }) => look);
  const mayBuffer = calls.some(({ type, invoked, completed }) => type === 'ok' && seen[invoked] === seen[completed]);
  const invocations = new Set(calls.map(({ invoked }) => invoked));
  const others = recordings
    .flatMap((other) => (other === recording ? [] : other.places.map(({ look }) => look)))
    .sort((a, b) => a - b);
  let [lastGrowth, next] = [firstLook, 0];
  return seen.map((look, position) => {
    if (position > 0 && look !== seen[position - 1]) lastGrowth = seen[position - 1] as number;
    const mayHaveWaited = invocations.has(position) && (mayBuffer || seen[position + 1] === look);
    // If no other file has grown since, the order of this file's own lines is all that matters, and is kept.
    while ((others[next] ?? Infinity) < lastGrowth) next++;
    return mayHaveWaited && (others[next] ?? Infinity) <= look ? Math.min(lastGrowth, look) : look;
  });
}

/**
 * JSON lines, each with the file and line that it came `from`. Where one look found several files grown, the order
 * among them is not known, so its invocations all come before its outcomes. That only makes calls last longer.
 */
export function mergedLines(recordings: Recording[]): string[] {
  const looks = recordings.map((recording) => soundLooksOf(recording, recordings));
  const writers = new Map<number, Set<number>>();
  for (const [writer, ofFile] of looks.entries()) {
    for (const look of ofFile) writers.set(look, (writers.get(look) ?? new Set()).add(writer));
  }
  const events = recordings.flatMap((recording, writer) =>
    recording.calls.flatMap((call) =>
      [call.invoked, call.completed].filter(Number.isFinite).map((position) => {
        const { line } = recording.places[position] as Recording['places'][number];
        const look = looks[writer]?.[position] as number;
        const isInvoke = position === call.invoked;
        const isPutOff = !isInvoke && (writers.get(look)?.size as number) > 1;
        return { source: recording.name, call, position, line, look, isInvoke, isPutOff };
      }),
    ),
  );
  events.sort((a, b) => a.look - b.look || Number(a.isPutOff) - Number(b.isPutOff) || a.position - b.position);

  // A process has one open call at a time, so where two of its calls now overlap, it goes on under a new name.
  const processes = new Map<string, { renamings: number; open?: JepsenCall }>();
  const names = new Map<JepsenCall, string>();
  return events.map(({ source, call, line, isInvoke }) => {
    const name = `${source}/${call.process}`;
    const process = processes.get(name) ?? { renamings: 0 };
    processes.set(name, process);
    if (isInvoke) {
      if (process.open) process.renamings++;
      process.open = call;
      names.set(call, process.renamings > 0 ? `${name}+${process.renamings}` : name);
    } else if (process.open === call) process.open = undefined;
    const { f, key, isFinal } = call;
    const [type, value] = isInvoke ? ['invoke', call.input] : [call.type, call.value];
    return `${toJson({ process: names.get(call), type, f, key, value, 'final?': isFinal, from: `${source}:${line}` })}\n`;
  });
}
