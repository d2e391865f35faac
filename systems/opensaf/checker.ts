import { append } from '../../checkers/collections.js';
import { makeFinding } from '../../checkers/findings.js';
import { coverageBy, RUN_LONGER } from '../../checkers/run/coverage.js';
import type { NoteEvent } from '../../history/event.js';
import { type Checker, type History, notesOf, type OperationCall } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import type { Read, Write } from './history.js';
import { INITIAL_VALUE } from './model.js';

const guarantees = {
  'diverged-replica': 'Replicas that are at rest hold the same objects.',
  'lost-write': 'A transaction that was committed is whole on every replica, until a later one overwrites it.',
  'aborted-write': 'A transaction that was aborted is on no replica.',
  'phantom-value': 'An object holds only values that were written to it.',
};

const sentences = {
  'diverged-replica': '{when}, the replicas disagree on object {object}: {holdings}.',
  'lost-write': '{when}, every replica has {found} in object {object}, although the later write of {value} {proof}.',
  'aborted-write': 'Node {node} has {value} in object {object}, although that write failed: {error}',
  'phantom-value': 'Node {node} has {value} in object {object}, which nobody had written there.',
};

const WHEN = { quiet: 'At rest', final: 'At the end', restarted: 'After a restart' };

type WriteCall = OperationCall & { input: Write };

/** A value that a replica was seen to hold, by a read or by an audit that ended at the event `by`. */
interface Sighting {
  node: NodeId;
  object: number;
  value: number;
  by: number;
}

function finding(
  kind: keyof typeof sentences,
  facts: Record<string, unknown>,
  events: number[],
  nodes: NodeId[],
): Anomaly {
  return makeFinding(kind, { guarantees, sentences }, facts, events, { nodes });
}

const eventsOf = (...calls: (OperationCall | undefined)[]): number[] =>
  calls.flatMap((call) => (call ? [call.invoked, call.completed] : []));

function sightingsOf(history: History): Sighting[] {
  const ofReads = history.operations.flatMap(({ f, type, value, completed: by }) => {
    const { node, objects, values = [] } = value as Read;
    return f === 'read' && type === 'ok'
      ? objects.map((object, at) => ({ node, object, value: values[at] as number, by }))
      : [];
  });
  const ofAudits = notesOf(history, 'imm-replicas').flatMap(({ index: by, value: { replicas } }) =>
    replicas.flatMap(({ node, values }) =>
      Object.entries(values).map(([object, value]) => ({ node, object: Number(object), value, by })),
    ),
  );
  return [...ofReads, ...ofAudits].filter(({ value }) => value !== INITIAL_VALUE).sort((a, b) => a.by - b.by);
}

/** Holds what IMM's replicas were seen to contain against the writes that clients made. */
export const objectsChecker: Checker = {
  name: 'imm-objects',
  check(history) {
    const writes = history.operations.filter(({ f }) => f === 'write') as WriteCall[];
    const byValue = new Map(writes.map((write) => [write.input.value, write]));
    const byObject = new Map<number, WriteCall[]>();
    for (const write of writes) for (const object of write.input.objects) append(byObject, object, write);
    // A wrong value stays, and is told of only where it was first seen.
    const found = new Map<string, Anomaly>();
    const tell = (key: string, make: () => Anomaly): void => void (found.has(key) || found.set(key, make()));

    /** By which event each write is known to have been committed: its reply, or the first sight of its value. */
    const committedBy = new Map(writes.filter(({ type }) => type === 'ok').map((write) => [write, write.completed]));
    for (const sighting of sightingsOf(history)) {
      const { node, object, value, by } = sighting;
      const write = byValue.get(value);
      if (!write?.input.objects.includes(object) || write.invoked > by) {
        tell(`phantom ${object} ${value}`, () => finding('phantom-value', { ...sighting }, [by], [node]));
      } else if (write.type === 'fail') {
        const facts = { ...sighting, error: (write.value as Write).error };
        tell(`aborted ${value}`, () => finding('aborted-write', facts, [...eventsOf(write), by], [node]));
      } else if (!committedBy.has(write)) committedBy.set(write, by);
    }

    function compare({ index, value: { occasion, after, replicas } }: NoteEvent<'imm-replicas'>, object: number): void {
      const when = WHEN[occasion];
      const nodes = replicas.map(({ node }) => node);
      const held = replicas.map(({ values }) => values[object] ?? INITIAL_VALUE);
      const [value = INITIAL_VALUE] = held;
      if (held.some((other) => other !== value)) {
        const holdings = nodes.map((node, at) => `node ${node} has ${held[at]}`).join(', ');
        const odd = nodes.filter((_, at) => 2 * held.filter((other) => other === held[at]).length <= held.length);
        const events = [...eventsOf(...held.map((each) => byValue.get(each))), index];
        tell(`diverged ${object} ${held}`, () => finding('diverged-replica', { when, object, holdings }, events, odd));
        return;
      }
      const holder = byValue.get(value);
      // A write that had no answer may take effect at any later time, unless it has been seen to.
      const since = value === INITIAL_VALUE ? -1 : ((holder && committedBy.get(holder)) ?? Infinity);
      const isDue = (write: WriteCall): boolean =>
        (committedBy.get(write) ?? Infinity) <= after ||
        // Part of it is in this very reading, and a transaction is whole or absent.
        (write.type !== 'fail' &&
          write.input.objects.some((other) => replicas.every(({ values }) => values[other] === write.input.value)));
      const lost = byObject.get(object)?.find((write) => write !== holder && write.invoked > since && isDue(write));
      if (!lost) return;
      const proof = lost.type === 'ok' ? 'was acknowledged' : 'was seen to take effect';
      const facts = { when, object, found: value, value: lost.input.value, proof };
      tell(`lost ${lost.input.value}`, () => finding('lost-write', facts, [...eventsOf(holder, lost), index], nodes));
    }
    const audits = notesOf(history, 'imm-replicas');
    for (const audit of audits) for (const object of byObject.keys()) compare(audit, object);
    return { anomalies: [...found.values()], figures: { writes: writes.length, comparisons: audits.length } };
  },
};

/** A run is not valid unless all its replicas were compared, before and after a restart. */
export const comparisonsChecker = coverageBy('imm-coverage', [
  (history) => {
    const nodes = notesOf(history, 'start')[0]?.value.nodes ?? [];
    const whole = notesOf(history, 'imm-replicas').filter(({ value }) => value.replicas.length === nodes.length);
    return (['final', 'restarted'] as const)
      .filter((occasion) => !whole.some(({ value }) => value.occasion === occasion))
      .map((occasion) => ({
        cause: `${WHEN[occasion]}, not every replica could be read at rest.`,
        nextStep: RUN_LONGER,
      }));
  },
]);
