import { groupBy } from '../../../history/collections.js';
import { NANOSECONDS_PER_MS, type NoteEvent } from '../../../history/event.js';
import { type Checker, type History, notesOf } from '../../../history/history.js';
import type { Anomaly } from '../../../history/result.js';
import { compareZxids } from '../../../systems/zookeeper/history/ids.js';
import type { Claim } from '../../../systems/zookeeper/history/library-notes.js';
import { LEARNING_MS } from '../../../systems/zookeeper/history/library-notes.js';
import { countLeading } from '../../collections.js';
import { libraryFinding } from './sentences.js';

type Status = NoteEvent<'contender'>;

/** Statuses in a row in which one contender was connected on one session, and claimed one thing. */
interface Tenure extends Claim {
  copy: number;
  statuses: Status[];
}

/** Time alone is no proof of a chance to learn, since a process can be frozen. Each status is a trip through the quorum. */
const LEAST_STATUSES = 5;

function tenuresOf(history: History): Tenure[] {
  const tenures: Tenure[] = [];
  const open = new Map<number, Tenure[]>();
  for (const status of notesOf(history, 'contender')) {
    const { copy, session, holds } = status.value;
    const before = open.get(copy)?.filter(({ statuses }) => statuses[0]?.value.session === session);
    const now = (session ? holds : []).map(({ path, kind }) => {
      const tenure = before?.find((each) => each.path === path && each.kind === kind) ?? {
        copy,
        path,
        kind,
        statuses: [],
      };
      if (tenure.statuses.push(status) === 1) tenures.push(tenure);
      return tenure;
    });
    open.set(copy, now);
  }
  return tenures.filter(({ statuses }) => statuses.length >= LEAST_STATUSES);
}

function clash(one: Tenure, other: Tenure): Anomaly[] {
  if (one.path !== other.path || one.copy === other.copy || (one.kind === 'read' && other.kind === 'read')) return [];
  const both = [one.statuses, other.statuses];
  const from = Math.max(...both.map((statuses) => statuses[0]?.time as number));
  const to = Math.min(...both.map((statuses) => statuses.at(-1)?.value.askedAt as number));
  if (to - from < LEARNING_MS * NANOSECONDS_PER_MS) return [];
  const during = both.map((statuses) => statuses.filter(({ time, value }) => time >= from && value.askedAt <= to));
  if (during.some(({ length }) => length < LEAST_STATUSES)) return [];
  const { path } = one;
  const facts = {
    path,
    one: one.copy,
    other: other.copy,
    oneKind: one.kind,
    otherKind: other.kind,
    overlapTime: to - from,
  };
  const events = during.flatMap((statuses) => [statuses[0], statuses.at(-1)].map((status) => status?.index as number));
  const sessions = during.flatMap(([first]) => first?.value.session ?? []);
  return [
    libraryFinding(one.kind === 'leader' ? 'two-holders/leader' : 'two-holders/lock', facts, events, {
      paths: [path],
      sessions,
    }),
  ];
}

/** Holders follow each other in the order in which their znodes were made, and versions give the order of the writes. */
function lateWrites(history: History): Anomaly[] {
  const byPath = groupBy(notesOf(history, 'fenced-write'), ({ value }) => value.path);
  return [...byPath].flatMap(([path, writes]) =>
    writes
      .sort((a, b) => a.value.version - b.value.version)
      .flatMap((late, at) => {
        const early = writes[at - 1];
        if (!early || compareZxids(late.value.token, early.value.token) >= 0) return [];
        const facts = { path, late: late.value.copy, early: early.value.copy };
        return libraryFinding('earlier-holder-wrote', facts, [early.index, late.index], { paths: [path] });
      }),
  );
}

function phantomExpiries(history: History): Anomaly[] {
  const told = notesOf(history, 'contender').find(({ value }) => value.phantomExpiries);
  return told ? [libraryFinding('phantom-expiry', { copy: told.value.copy }, [told.index])] : [];
}

/** What a client library must never do, under any fault. A holder that is cut off or paused is no finding. */
export const librarySafetyChecker: Checker = {
  name: 'library-safety',
  reads: 'notes',
  check(history) {
    const tenures = tenuresOf(history);
    // Tenures are in order of their beginnings, so only those that began before one ended can clash with it.
    const begunBy = ({ statuses }: Tenure): number =>
      countLeading(tenures, (other) => (other.statuses[0]?.time ?? 0) <= (statuses.at(-1)?.time ?? 0));
    const clashes = tenures.flatMap((one, at) =>
      tenures.slice(at + 1, begunBy(one)).flatMap((other) => clash(one, other)),
    );
    return {
      anomalies: [...clashes, ...lateWrites(history), ...phantomExpiries(history)],
      figures: {
        statuses: notesOf(history, 'contender').length,
        fencedWrites: notesOf(history, 'fenced-write').length,
      },
    };
  },
};
