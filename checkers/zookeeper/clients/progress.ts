import { distinct } from '../../../history/collections.js';
import { NANOSECONDS_PER_MS, type NoteEvent } from '../../../history/event.js';
import { type Checker, type History, notesOf } from '../../../history/history.js';
import type { Anomaly, Doubt } from '../../../history/result.js';
import type { Claim } from '../../../systems/zookeeper/history/library-notes.js';
import { progressPatienceMs, reconnectPatienceMs } from '../../../systems/zookeeper/history/library-notes.js';
import type { TimedFinding } from '../../run/stalls.js';
import { weighStalls } from '../../run/stalls.js';
import { libraryFinding } from './sentences.js';

type Status = NoteEvent<'contender'>;

/** Something that had not happened by the end. It is a finding only if it was awaited for `neededMs`. */
interface Unmet extends TimedFinding {
  neededMs: number;
}

const NEXT_STEP = "Read program/copy-*.log in the run's folder, and repeat the run on a machine with less load.";
const LEAST_STATUSES = 5;

const lastOf = (statuses: Status[]): Status => statuses.at(-1) as Status;
const has = (claims: Claim[], path: string): boolean => claims.some((claim) => claim.path === path);

/** The last statuses in a row that have the same session, or that all have none. */
function steadyEnd(statuses: Status[]): Status[] {
  const { session } = lastOf(statuses).value;
  return statuses.slice(statuses.findLastIndex(({ value }) => value.session !== session) + 1);
}

function unconnected(ends: Status[][], sessionMs: number): Unmet[] {
  return ends
    .filter((statuses) => lastOf(statuses).value.session === undefined)
    .map((statuses) => {
      const [first, last] = [statuses[0] as Status, lastOf(statuses)];
      const [from, to] = [first.value.askedAt, last.time];
      const facts = { copy: last.value.copy, waitedTime: to - from };
      const neededMs = statuses.length < LEAST_STATUSES ? Infinity : reconnectPatienceMs(sessionMs);
      return { finding: libraryFinding('never-reconnected', facts, [first.index, last.index]), from, to, neededMs };
    });
}

/** With every contender connected throughout `ends`. */
function unsettled(ends: Status[][], trees: NoteEvent<'cached-tree'>[], neededMs: number): Unmet[] {
  const from = Math.max(...ends.map(([first]) => first?.time as number));
  const to = Math.min(...ends.map((statuses) => lastOf(statuses).value.askedAt));
  const waitedTime = Math.max(0, to - from);
  const lasts = ends.map(lastOf);
  const during = ends.flat().filter((status) => status.time >= from || lasts.includes(status));
  const findings: Anomaly[] = [];
  const elections = lasts.flatMap(({ value }) =>
    value.wants.flatMap(({ path, kind }) => (kind === 'leader' ? path : [])),
  );
  for (const path of distinct(elections)) {
    if (during.some(({ value }) => has(value.holds, path))) continue;
    const events = lasts.map(({ index }) => index);
    findings.push(libraryFinding('no-leader', { path, waitedTime }, events, { paths: [path] }));
  }
  const tree = trees.at(-1);
  // A tree that changed after all was read twice, and a cache had less time to follow it.
  const isAtRest = trees.length > 1 && trees.every(({ value }) => value.sha256 === tree?.value.sha256);
  const unmet: Unmet[] = [];
  for (const { index, value } of lasts) {
    const { copy, wants, cache } = value;
    for (const { path, kind } of wants.filter(({ kind }) => kind !== 'leader')) {
      findings.push(libraryFinding('stuck-waiter', { copy, path, kind, waitedTime }, [index], { paths: [path] }));
    }
    if (!tree || !cache || cache.sha256 === tree.value.sha256) continue;
    const facts = { copy, cached: cache.size, actual: tree.value.size, waitedTime };
    const finding = libraryFinding('stale-cache', facts, [tree.index, index]);
    unmet.push({ finding, from, to, neededMs: isAtRest ? neededMs : Infinity });
  }
  return [...findings.map((finding) => ({ finding, from, to, neededMs })), ...unmet];
}

/** The znodes of the last reading whose owner is connected, and wants nothing of their lock. */
function litter(readings: NoteEvent<'lock-znodes'>[], ends: Status[][], neededMs: number): Unmet[] {
  const last = readings.at(-1);
  return (last?.value.znodes ?? []).flatMap(({ path, owner: session }) => {
    const statuses = ends.find((each) => lastOf(each).value.session === session);
    const lock = path.slice(0, path.lastIndexOf('/'));
    const isWanted = ({ value }: Status): boolean => has(value.holds, lock) || has(value.wants, lock);
    const idleSince = statuses?.[statuses.findLastIndex(isWanted) + 1];
    const first = readings.find(({ value }) => value.znodes.some((znode) => znode.path === path));
    if (!last || !first || !idleSince) return [];
    const [from, to] = [Math.max(first.time, idleSince.time), last.time];
    const facts = { session, copy: idleSince.value.copy, path, waitedTime: Math.max(0, to - from) };
    const events = [idleSince.index, first.index, last.index];
    const finding = libraryFinding('littered-lock', facts, events, { paths: [path], sessions: [session] });
    return { finding, from, to, neededMs };
  });
}

function endsOf(history: History, copies: number[], after: number, before: number): Status[][] | undefined {
  const statuses = notesOf(history, 'contender').filter(({ index, value }) => value.askedAt >= after && index < before);
  const ofEach = copies.map((copy) => statuses.filter(({ value }) => value.copy === copy));
  return ofEach.every(({ length }) => length > 0) ? ofEach.map(steadyEnd) : undefined;
}

const doubt = (cause: string): Doubt => ({ cause, nextStep: NEXT_STEP });

/** What a client library must come to once all is healed, and what it must not leave behind. */
export const libraryProgressChecker: Checker = {
  name: 'library-progress',
  reads: 'notes',
  check(history) {
    const lives = notesOf(history, 'program');
    for (const { value } of lives) {
      if (value.state !== 'exited') continue;
      const cause = `Copy ${value.copy} of our program for the library ended with ${value.exit}.`;
      return { anomalies: [], doubts: [{ ...doubt(cause), log: value.log }] };
    }
    const [settle, resign] = notesOf(history, 'contest');
    if (settle?.value.stage !== 'settle' || !resign) {
      return { anomalies: [], doubts: [doubt('The run ended before the contenders had come to rest.')] };
    }
    // A library owes no progress to an ensemble that does not serve.
    if (notesOf(history, 'recovery').some(({ index, value }) => index < settle.index && !value.serving)) {
      return {
        anomalies: [],
        doubts: [doubt('The ensemble did not recover, so the progress of the library was not judged.')],
      };
    }
    const copies = distinct(lives.flatMap(({ value }) => value.copy ?? []));
    const ends = endsOf(history, copies, settle.time, resign.index);
    if (!ends) return { anomalies: [], doubts: [doubt('A contender did not answer once all was healed.')] };

    const { sessionMs, successes } = settle.value;
    const neededMs = progressPatienceMs(sessionMs);
    const [trees, readings] = [notesOf(history, 'cached-tree'), notesOf(history, 'lock-znodes')];
    const unmet = unconnected(ends, sessionMs);
    const doubts = Object.keys(successes)
      .filter((command) => successes[command] === 0)
      .map((command) => doubt(`The command "${command}" never succeeded.`));
    if (unmet.length === 0) {
      const finalEnds = endsOf(history, copies, settle.time, Infinity) ?? [];
      unmet.push(...unsettled(ends, trees, neededMs), ...litter(readings, finalEnds, neededMs));
      const lasts = ends.map((statuses) => lastOf(statuses).value);
      if (readings.length === 0 || (trees.length === 0 && lasts.some(({ cache }) => cache))) {
        doubts.push(doubt('Our own client could not read what the library had left in the tree.'));
      }
      if (trees.length > 0 && lasts.some(({ cache }) => !cache))
        doubts.push(doubt('The cache of a contender had not started.'));
    }
    const isDue = ({ from, to, neededMs }: Unmet): boolean => to - from >= neededMs * NANOSECONDS_PER_MS;
    const weighed = weighStalls(history, unmet.filter(isDue));
    const early = unmet
      .filter((each) => !isDue(each))
      .map(({ finding }) => doubt(`${finding.message} That is too little to judge by.`));
    return { anomalies: weighed.anomalies, doubts: [...doubts, ...weighed.doubts, ...early] };
  },
};
