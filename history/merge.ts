// Makes one history of those that several processes wrote, with no order in it that did not hold in real time.

import type { JepsenCall } from './jepsen/call.js';

/** The history of one process. All events of one `look` were written before all those of a later look, in any file. */
export interface Recording {
  name: string;
  calls: JepsenCall[];
  /** By the position of each event. */
  places: { line: number; look: number }[];
}

/** A burst is this many events at one look, after as many looks at which their file did not grow. */
const BURST = 8;

/** A buffered invocation reaches its file after its request was sent, and would then be placed too late. */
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
 * JSON lines, each with the file and line that it came `from`. Where one look found several files grown, the order
 * among them is not known, so its invocations all come before its outcomes. That only makes calls last longer.
 */
export function mergedLines(recordings: Recording[]): string[] {
  const writers = new Map<number, Set<Recording>>();
  for (const recording of recordings) {
    for (const { look } of recording.places) writers.set(look, (writers.get(look) ?? new Set()).add(recording));
  }
  const events = recordings.flatMap((recording) =>
    recording.calls.flatMap((call) =>
      [call.invoked, call.completed].filter(Number.isFinite).map((position) => {
        const { line, look } = recording.places[position] as Recording['places'][number];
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
