import type { JepsenCall } from './call.js';

/** A call with the times of its events, in nanoseconds. */
export type TimedCall = JepsenCall & { invokedAt: number; completedAt: number };

const NAME = /^[A-Za-z][\w-]*$/;

function nameToEdn(name: string): string {
  if (/^(?:0|-?[1-9]\d*)$/.test(name)) return name;
  return NAME.test(name) ? `:${name}` : toEdn(name);
}

/** In a transaction, the string that opens a step is a keyword. All other strings stay strings. */
function toEdn(value: unknown, isTransaction = false): string {
  if (value === null || value === undefined) return 'nil';
  if (typeof value !== 'object') return JSON.stringify(value);
  if (!Array.isArray(value)) {
    return `{${Object.entries(value)
      .map(([name, field]) => `${nameToEdn(name)} ${toEdn(field)}`)
      .join(', ')}}`;
  }
  if (!isTransaction) return `[${value.map((item) => toEdn(item)).join(' ')}]`;
  return `[${value.map(([f, key, content]) => `[${nameToEdn(f)} ${toEdn(key)} ${toEdn(content)}]`).join(' ')}]`;
}

/**
 * The lines of a `history.edn`. As Jepsen's tools require, every call completes, a process has one open call at a
 * time and none after an `info`, and indexes count from 0. A call with a key gets `[key value]` tuples.
 */
export function ednLines(calls: readonly TimedCall[]): string[] {
  const events = calls
    .flatMap((call) => [
      { call, type: 'invoke', position: call.invoked, time: call.invokedAt },
      { call, type: call.type, position: Math.min(call.completed, Number.MAX_SAFE_INTEGER), time: call.completedAt },
    ])
    .sort((a, b) => a.position - b.position);

  const idle = new Map<TimedCall['process'], number>();
  const running = new Map<TimedCall, number>();
  let processes = 0;
  let lastTime = 0;
  return events.map(({ call, type, time }, index) => {
    const process = running.get(call) ?? idle.get(call.process) ?? processes++;
    if (type === 'invoke') {
      idle.delete(call.process);
      running.set(call, process);
    } else if (type !== 'info') idle.set(call.process, process);
    if (time < Infinity) lastTime = Math.round(time);
    const plain = toEdn(type === 'ok' ? call.value : call.input, call.f === 'txn');
    const value = call.key === undefined ? plain : `[${toEdn(call.key)} ${plain}]`;
    return `{:index ${index}, :time ${lastTime}, :process ${process}, :type :${type}, :f ${nameToEdn(call.f)}, :value ${value}}`;
  });
}
