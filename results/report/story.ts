import { cheapest, distinct } from '../../history/collections.js';
import { notesOf } from '../../history/history.js';
import { type Clues, distanceFrom } from './clues.js';
import { nodeName } from './describe.js';
import type { LogEntry } from './logs.js';
import { type Happening, indexOf, isCall, type Moment, type Recording, startOf } from './recording.js';

const MOST_OF_A_SESSION = 16;
const MOST_CIRCUMSTANCES = 14;
/** How long before a finding's first event a fault or a change of role may still explain it. */
export const LEAD_SECONDS = 2;

export interface Story {
  moments: (Moment & { proves: boolean })[];
  leftOut: number;
}

function lifeOfSession({ session }: Clues, { history }: Recording): Happening[] {
  if (session === undefined) return [];
  return [
    ...history.calls.filter((call) => call.session === session),
    ...history.notes.filter(
      ({ f, value }) => (f === 'disconnect' || f === 'watch' || f === 'program-session') && value.session === session,
    ),
  ];
}

/** The moment when the leader ended a session that its client had not closed. No client is told of it then. */
function expiryOf({ session }: Clues, { history }: Recording, logs: LogEntry[]): Moment | undefined {
  if (session === undefined) return undefined;
  const proposal = notesOf(history, 'packet').find(
    ({ value }) => value.session === session && value.packet === 'PROPOSAL' && value.detail === 'closeSession',
  );
  const isAskedFor = (index: number): boolean =>
    history.calls.some((call) => call.f === 'close' && call.session === session && call.invoked < index);
  if (proposal && proposal.value.from !== 'client' && !isAskedFor(proposal.index)) {
    const what = `expires the session, and proposes its end as zxid ${proposal.value.zxid}`;
    return { index: proposal.index, seconds: startOf(proposal), who: nodeName(proposal.value.from), what };
  }
  const entry = logs.find(({ text }) => text.includes(`Expiring session ${session}`));
  return entry && { seconds: entry.seconds, who: nodeName(entry.node), what: 'expires the session, as its log says' };
}

/** The faults, restarts and changes of leader while a finding came about. */
function circumstances(known: Happening[], recording: Recording): Happening[] {
  const { faults, notes } = recording.history;
  const from = Math.max(recording.formedAt, Math.min(...known.map(startOf)) - LEAD_SECONDS);
  const to = Math.max(...known.map(startOf));
  const telling = notes.filter(
    ({ f, value }) =>
      f === 'node' ||
      f === 'clock' ||
      f === 'stall' ||
      f === 'members' ||
      f === 'program' ||
      (f === 'program-session' && value.state !== 'worked' && !('parent' in value)) ||
      // Under a nemesis, a rule only repeats its fault.
      (f === 'rule' && faults.length === 0),
  );
  return [
    ...faults.filter((fault) => startOf(fault) <= to && recording.endOf(fault) >= from),
    ...[...telling, ...recording.leadership.terms.map(({ began }) => began)].filter(
      (note) => startOf(note) >= from && startOf(note) <= to,
    ),
  ];
}

/** The events that prove a finding, among those that explain it, in their order. */
export function tellStory(clues: Clues, recording: Recording, logs: LogEntry[]): Story {
  const known = [...clues.proofs, ...clues.writes];
  const nearness = (happening: Happening): number => distanceFrom(clues, startOf(happening));
  const isMilestone = (happening: Happening): boolean =>
    isCall(happening) ? happening.f === 'connect' || happening.f === 'close' : happening.f === 'disconnect';
  const life = lifeOfSession(clues, recording);
  const around = circumstances(known, recording);
  const told = distinct([
    ...known,
    ...cheapest(life, MOST_OF_A_SESSION, (happening) => (isMilestone(happening) ? -1 : nearness(happening))),
    ...cheapest(around, MOST_CIRCUMSTANCES, nearness),
  ]).sort((a, b) => indexOf(a) - indexOf(b));
  const moments = told.map((happening) => ({
    ...recording.momentOf(happening, clues.paths),
    proves: clues.proofs.includes(happening),
  }));
  const expiry = expiryOf(clues, recording, logs);
  if (expiry)
    moments.splice(moments.findLastIndex(({ seconds }) => seconds <= expiry.seconds) + 1, 0, {
      ...expiry,
      proves: false,
    });
  return { moments, leftOut: distinct([...known, ...life, ...around]).length - told.length + clues.proofsLeftOut };
}
