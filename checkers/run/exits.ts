import type { NoteEvent } from '../../history/event.js';
import { type Checker, type History, isLastPart, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Anomaly, Doubt } from '../../history/result.js';
import { ENGINE_ENDED, lastErrorIn, withoutStamp } from '../../history/server-log.js';
import { memoized } from '../collections.js';
import { nodeFinding } from './sentences.js';

/** A node's process, from its start to its end. */
export interface NodeLife {
  node: NodeId;
  start: NoteEvent<'node'>;
  end?: NoteEvent<'node'>;
  hasServed: boolean;
  hadDiskRule: boolean;
}

/** What a JVM prints when its machine cannot hold it. */
const NO_ROOM = /insufficient memory for the Java Runtime|unable to create (new )?native thread/i;

/** In order of starting. */
export const livesOf = memoized((history: History): NodeLife[] => {
  const lives: NodeLife[] = [];
  const present = new Map<NodeId | undefined, NodeLife>();
  const diskRules = new Map<number, NodeId | undefined>();
  for (const note of history.notes) {
    if (note.f !== 'node' && note.f !== 'role' && note.f !== 'rule') continue;
    const life = present.get(note.value.node);
    if (note.f === 'rule') {
      if (note.value.active) diskRules.set(note.value.id, note.value.node);
      else diskRules.delete(note.value.id);
      if (life) life.hadDiskRule = true;
    } else if (note.f === 'role') {
      if (life && note.value.role !== 'none') life.hasServed = true;
    } else if (note.value.state === 'started') {
      const { node } = note.value;
      lives.push({ node, start: note, hasServed: false, hadDiskRule: [...diskRules.values()].includes(node) });
      present.set(node, lives.at(-1) as NodeLife);
    } else if (life && note.value.state !== 'paused' && note.value.state !== 'resumed') {
      life.end = note;
      present.delete(life.node);
    }
  }
  return lives;
});

/** Why the node's machine, and not the server, is to blame for the end of this life, if that is proved. */
export function mishapOf({ end, hasServed }: NodeLife, log: readonly string[]): string | undefined {
  if (end?.value.takenPort) return `another program had taken its port ${end.value.takenPort}`;
  if (log.at(-1)?.endsWith(ENGINE_ENDED)) return 'the engine ended its container';
  // A server that has served had room to start, so a later lack of it may be its own leak.
  return !hasServed && log.some((line) => NO_ROOM.test(line)) ? 'its machine had no memory or threads left' : undefined;
}

/** Finds the servers that ended by themselves, and the threads that died, where no fault allows it. */
export const exitChecker: Checker = {
  name: 'exits',
  reads: 'notes',
  check(history) {
    const lives = livesOf(history);
    const anomalies: Anomaly[] = [];
    const doubts: Doubt[] = [];
    // A node that never starts is a doubt, and one that never starts again is a finding of its own.
    const stayedDown = new Set([
      ...notesOf(history, 'recovery').flatMap(({ value }) => (value.running ? [] : value.node)),
      ...(notesOf(history, 'recovery').length > 0 ? [] : notesOf(history, 'trouble').map(({ value }) => value.node)),
    ]);
    const isNeverFormed = ![history.calls, history.operations].some((calls) => calls.some(({ type }) => type === 'ok'));
    for (const [place, life] of lives.entries()) {
      const { node, start, end } = life;
      if (end?.value.state !== 'exited' || isNeverFormed) continue;
      // Older histories do not count a disk's errors.
      const { exit, log = [], diskErrors = Number(life.hadDiskRule), takenPort } = end.value;
      const servesAgain = lives
        .slice(isLastPart(history) ? place : place + 1)
        .some((later) => later.node === node && later.hasServed);
      const mayStayDown = stayedDown.has(node) || !isLastPart(history);
      if (diskErrors > 0 || takenPort || (mayStayDown && !servesAgain)) continue;
      const mishap = mishapOf(life, log);
      if (mishap) doubts.push({ cause: `Node ${node} ended, because ${mishap}.`, nextStep: 'Repeat the run.', log });
      else {
        const how = exit === undefined ? '' : typeof exit === 'number' ? ` with exit code ${exit}` : ` on ${exit}`;
        const error = exit === 'SIGKILL' ? undefined : lastErrorIn(log);
        const lastError = error && ` Its last error: ${error}`;
        anomalies.push(nodeFinding('unexpected-exit', { node, how, lastError, log }, [start.index, end.index]));
      }
    }
    const notes = notesOf(history, 'exception')
      .filter(({ value }) => value.diskErrors === 0)
      .map(({ index, value: { node, lines } }) => {
        const exception = lines.slice(0, 2).map(withoutStamp).join(' ');
        return nodeFinding('uncaught-exception', { node, exception, log: lines }, [index]);
      });
    return { anomalies, notes, doubts, figures: { lives: lives.length } };
  },
};
