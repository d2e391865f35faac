import { type Checker, notesOf } from '../../../history/history.js';
import type { Id } from '../../../history/ids.js';

/**
 * A lock fails when its holder is replaced and does not know it. So a program that makes ephemeral znodes has been
 * tested only if a session that owned one was lost, and a rival then worked. A rival is a session of another copy, or
 * one that was open beside it: a session that merely took its place, in the same client, is none.
 */
export const takeoverChecker: Checker = {
  name: 'program-takeover',
  reads: 'notes',
  check(history) {
    const notes = notesOf(history, 'program-session');
    if (!notes.some(({ value }) => value.state === 'made-ephemeral')) return { anomalies: [] };
    const openedAt = new Map<Id, number>();
    let lost = 0;
    let awaiting: { copy: number; heardAt: number }[] = [];
    for (const { time, value } of notes) {
      if (!openedAt.has(value.session)) openedAt.set(value.session, time);
      if (value.state === 'lost' && value.owned.length > 0) {
        lost++;
        awaiting.push(value);
      }
      const since = openedAt.get(value.session) as number;
      if (value.state === 'worked')
        awaiting = awaiting.filter(({ copy, heardAt }) => copy === value.copy && heardAt <= since);
    }
    const takeovers = lost - awaiting.length;
    const figures = { sessions: openedAt.size, lost, takeovers };
    if (takeovers > 0) return { anomalies: [], figures };
    const why =
      lost === 0
        ? 'no session of your program was lost while it owned an ephemeral znode'
        : 'whenever a session of your program was lost, no other was there to go on working';
    const doubt = {
      cause: `The run has not tested a lock or an election: ${why}.`,
      nextStep:
        'Give the program rivals, as threads with a session each or with --copies 3, and keep --nemesis clients.',
    };
    return { anomalies: [], doubts: [doubt], figures };
  },
};
