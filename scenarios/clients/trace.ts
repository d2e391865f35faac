// What the bugs of client libraries look for in a run that has been judged.

import type { NoteEvent } from '../../history/event.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';

export type Status = NoteEvent<'contender'>;

/** The statuses that prove a finding. */
export function statusesOf(history: History, { events }: Anomaly): Status[] {
  return notesOf(history, 'contender').filter(({ index }) => events.includes(index));
}

/** Those of the same contender before this one. */
export function statusesBefore(history: History, status: Status): Status[] {
  return notesOf(history, 'contender').filter(
    ({ index, value }) => index < status.index && value.copy === status.value.copy,
  );
}

export function kindsHeld({ value }: Status, path: string): string[] {
  return value.holds.filter((claim) => claim.path === path).map(({ kind }) => kind);
}

/** Whether the proxy saw this of a session and a parent, before the event `before`. */
export function wasSeen(
  history: History,
  seen: { session: Id | undefined; state: 'made-ephemeral' | 'found-no-parent'; parent: string },
  before = Infinity,
): boolean {
  return notesOf(history, 'program-session').some(
    ({ index, value }) =>
      index < before && value.session === seen.session && value.state === seen.state && value.parent === seen.parent,
  );
}
