import { groupBy } from '../../../history/collections.js';
import type { NoteEvent } from '../../../history/event.js';
import { secondsOf } from '../../../history/format.js';
import { notesOf } from '../../../history/history.js';
import { nodeName } from '../describe.js';
import type { Recording } from '../recording.js';
import type { Bar, Lane } from './data.js';

type SessionNote = NoteEvent<'program-session'>;

/** A program that opens a session for each piece of work would bury the other lanes. */
const MOST_SESSIONS = 40;

/** Whole ids do not fit beside the lanes, so the bars have them. */
const shortly = (id: string): string => (id.length > 6 ? `…${id.slice(-5)}` : id);

function barOf({ time, value }: SessionNote, to: number): Bar[] {
  const [from, detail] = [secondsOf(time), `Session ${value.session}.`];
  if (value.state === 'connected')
    return [{ from, to, detail, style: 'follower', label: `on ${nodeName(value.node)}` }];
  if (value.state === 'disconnected') return [{ from, to, detail, style: 'idle', label: 'not connected' }];
  if (value.state !== 'lost') return [{ from, to: from, detail, style: 'plain', label: 'closed' }];
  const owned = `It owned ${value.owned.join(', ') || 'no ephemeral znode'}.`;
  return [{ from, to: from, style: 'down', label: 'lost', detail: `${detail} ${owned}` }];
}

/** A lane for each session of a user's program or of a client library, and one for each copy that a fault struck. */
export function programLanes({ history, end }: Pick<Recording, 'history' | 'end'>): Lane[] {
  const until = (next: NoteEvent | undefined): number => (next ? secondsOf(next.time) : end);
  const copies = [...groupBy(notesOf(history, 'program'), ({ value }) => value.copy)].map(([copy, notes]) => ({
    name: `copy ${copy}`,
    bars: notes.flatMap(({ time, value: { state } }, at): Bar[] =>
      state === 'paused' || state === 'killed'
        ? [{ from: secondsOf(time), to: until(notes[at + 1]), style: 'down', label: state }]
        : [],
    ),
  }));

  const changes = notesOf(history, 'program-session').filter(
    ({ value }) => value.state !== 'worked' && !('parent' in value),
  );
  const all = [...groupBy(changes, ({ value }) => value.session).values()];
  const wasLost = (notes: SessionNote[]): number => Number(notes.some(({ value }) => value.state === 'lost'));
  const shown = new Set(all.toSorted((a, b) => wasLost(b) - wasLost(a)).slice(0, MOST_SESSIONS));
  const sessions = all
    .filter((notes) => shown.has(notes))
    .sort(([a], [b]) => a.value.copy - b.value.copy)
    .map((notes) => ({
      name: `${copies.length > 1 ? `copy ${notes[0].value.copy}` : 'program'} ${shortly(notes[0].value.session)}`,
      bars: notes.flatMap((note, at) => barOf(note, until(notes[at + 1]))),
    }));
  const label = `${all.length - shown.size} more sessions of the program are left out`;
  const rest: Bar[] = all.length > shown.size ? [{ from: 0, to: end, style: 'plain', label }] : [];
  return [...copies, ...sessions, { name: 'other sessions', bars: rest }].filter(({ bars }) => bars.length > 0);
}
