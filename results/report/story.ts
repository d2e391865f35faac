import { cheapest, distinct } from '../../history/collections.js';
import { type Clues, distanceFrom } from './clues.js';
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
    ...history.notes.filter(({ f, value }) => (f === 'disconnect' || f === 'watch') && value.session === session),
  ];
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
      (f === 'role' && value.role === 'leader') ||
      // Under a nemesis, a rule only repeats its fault.
      (f === 'rule' && faults.length === 0),
  );
  return [
    ...faults.filter((fault) => startOf(fault) <= to && recording.endOf(fault) >= from),
    ...telling.filter((note) => startOf(note) >= from && startOf(note) <= to),
  ];
}

/** The events that prove a finding, among those that explain it, in their order. */
export function tellStory(clues: Clues, recording: Recording): Story {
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
  return {
    moments: told.map((happening) => ({
      ...recording.momentOf(happening, clues.paths),
      proves: clues.proofs.includes(happening),
    })),
    leftOut: distinct([...known, ...life, ...around]).length - told.length,
  };
}
