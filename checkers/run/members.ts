import { type History, notesOf } from '../../history/history.js';
import type { Notes } from '../../history/notes.js';

/** Who belonged to the ensemble at a time, by default at the end. */
export function membersAt(history: History, time = Infinity): Notes['members'] {
  const change = notesOf(history, 'members').findLast((note) => note.time <= time);
  return change?.value ?? { voters: notesOf(history, 'start')[0]?.value.nodes ?? [], observers: [] };
}
