import { ANY_VERSION, isBarrier } from '../checkers/zookeeper/calls.js';
import type { History } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import { ednLines, type TimedCall } from '../history/jepsen/write-edn.js';
import type { Call } from '../systems/zookeeper/history/requests.js';

export interface ExportOptions {
  /** Needed only if the run has several that can be exported. */
  workload?: string;
  /** Only this register, with no tuples, as Knossos takes it. */
  key?: number;
}

/** A run's `register` workload, or the operations that another workload recorded, as lines of Jepsen's EDN. */
export function exportHistory(history: History, { workload, key }: ExportOptions = {}): string[] {
  const workloads = new Map<string, TimedCall[]>();
  const registers = registerCalls(history.calls);
  if (registers.length > 0) workloads.set('register', registers);
  for (const operation of history.operations) {
    if (!workloads.has(operation.workload)) workloads.set(operation.workload, []);
    workloads.get(operation.workload)?.push(operation.workload === 'bank' ? withAccounts(operation) : operation);
  }

  const names = [...workloads.keys()];
  if (names.length === 0) {
    throw new InputError(
      "This run has no operations in Jepsen's terms.",
      'Export a run of register, list-append or bank.',
    );
  }
  const calls = workloads.get(workload ?? (names.length === 1 ? (names[0] as string) : ''));
  if (!calls) throw new InputError(`This run has operations of ${names.join(', ')}.`, 'Choose one with --workload.');
  if (key === undefined) return ednLines(calls);
  const ofKey = calls.filter((call) => call.key === key).map((call) => ({ ...call, key: undefined }));
  if (ofKey.length === 0) throw new InputError(`This run has no register ${key}.`, 'Leave out --key to see them all.');
  return ednLines(ofKey);
}

/** Jepsen's bank reads a map of accounts. */
function withAccounts(call: TimedCall): TimedCall {
  return call.f === 'read' ? { ...call, input: null, value: { ...(call.value as object) } } : call;
}

/**
 * Reads count only straight after a barrier, and from its invocation: others may be stale. ZooKeeper compares versions
 * and Jepsen values, so a cas expects the value that its client read at that version. Each value is written once.
 */
function registerCalls(calls: readonly Call[]): TimedCall[] {
  const registers: TimedCall[] = [];
  const previousCalls = new Map<number, Call>();
  const valuesRead = new Map<string, string | null>();
  for (const call of calls) {
    const previous = previousCalls.get(call.process);
    previousCalls.set(call.process, call);
    if (call.f !== 'getData' && call.f !== 'setData') continue;
    const [, name] = /^\/register\/\d+\/(\d+)$/.exec(call.value.path) ?? [];
    if (name === undefined) continue;
    const { process, type, invoked, invokedAt, completed, completedAt } = call;
    const common = { process, type, invoked, invokedAt, completed, completedAt, key: Number(name) };

    if (call.f === 'setData') {
      const { data, version } = call.value;
      const expected = valuesRead.get(`${call.session} ${name} ${version}`);
      // A write that expects a version which its client never read has still overwritten whatever it found.
      const isCas = version !== ANY_VERSION && expected !== undefined;
      const input = isCas ? [expected, data] : data;
      registers.push({ ...common, f: isCas ? 'cas' : 'write', input, value: input });
    } else if (call.type === 'ok') {
      const value = call.value.data === '' ? null : call.value.data;
      valuesRead.set(`${call.session} ${name} ${call.value.stat.version}`, value);
      // A write to a register is a barrier too, but the read after it would overlap it in the same process.
      if (!previous || !isBarrier(previous) || (previous.f === 'setData' && previous.value.path !== '/')) continue;
      registers.push({
        ...common,
        invoked: previous.invoked,
        invokedAt: previous.invokedAt,
        f: 'read',
        input: null,
        value,
      });
    }
  }
  return registers;
}
