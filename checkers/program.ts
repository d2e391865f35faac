import type { NoteEvent } from '../history/event.js';
import { type Checker, type History, notesOf } from '../history/history.js';
import type { Doubt, Findings } from '../history/result.js';

/** What a shell gives for a command that it cannot run, or cannot find. */
const SHELL_FAILURES: unknown[] = [126, 127];

const doubtful = (doubt: Doubt): Findings => ({ anomalies: [], doubts: [doubt] });

/** `notes` are those of one process, through all its lives. */
function judgeEnd(notes: NoteEvent<'program'>[]): Findings {
  const [start, end] = [notes.findLast(({ value }) => value.state === 'started'), notes.at(-1)];
  // A copy that a fault killed near the end is not started again.
  if (end?.value.state === 'killed') return { anomalies: [] };
  if (!start || !end || !('exit' in end.value)) {
    return doubtful({ cause: 'The run ended before your program did.', nextStep: 'Repeat the run.' });
  }
  const { state, exit, connections, log, copy } = end.value;
  const who = copy === undefined ? 'Your program' : `Copy ${copy} of your program`;
  if (state === 'stopped') {
    return doubtful({
      cause: `${who} was still running long after the last fault was healed, and was stopped. It may be stuck.`,
      nextStep: 'Have it end after $ZOOQUAKE_SECONDS, or give a longer --time-limit.',
      log,
    });
  }
  if (connections === 0 && SHELL_FAILURES.includes(exit)) {
    return doubtful({ cause: 'The shell could not run your program.', nextStep: 'Check the --exec command.', log });
  }
  if (exit !== 0) {
    const how = typeof exit === 'number' ? `exited with code ${exit}` : `was ended by ${exit}`;
    const anomaly = {
      type: 'program-failed',
      message: `${who} ${how}${connections === 0 ? ', before it had connected to any node' : ''}.`,
      guarantee: 'A program that is run with --exec exits with code 0.',
      events: [start.index, end.index],
      evidence: { kind: 'log', lines: log } as const,
    };
    return { anomalies: [anomaly] };
  }
  if (connections > 0) return { anomalies: [] };
  const nextStep = 'Have it use the connect string in $ZOOQUAKE_CONNECT.';
  return doubtful({ cause: `${who} never connected to the ensemble.`, nextStep, log });
}

/** A program that succeeded proves nothing unless it was still running when some fault landed. */
function judgeExposure(history: History, notes: NoteEvent<'program'>[]): Findings {
  const lastEnd = notes.at(-1)?.index ?? 0;
  const faultsMet = history.faults.filter(({ landed, invoked }) => landed && invoked < lastEnd).length;
  if (faultsMet === 0 && notesOf(history, 'tally').some(({ value }) => value.nemeses.length > 0)) {
    const nextStep = 'Have it work until $ZOOQUAKE_SECONDS have passed.';
    return doubtful({ cause: 'Your program ended before any fault had landed.', nextStep });
  }
  const connections = notes.reduce((sum, { value }) => sum + ('exit' in value ? value.connections : 0), 0);
  return { anomalies: [], figures: { connections, faultsMet } };
}

/** Judges how each process of a user's own program ended, and whether their success shows anything. */
export const programChecker: Checker = {
  name: 'program',
  reads: 'notes',
  check(history) {
    const notes = notesOf(history, 'program');
    const copies = new Set(notes.length > 0 ? notes.map(({ value }) => value.copy) : [undefined]);
    const ends = [...copies].map((copy) => judgeEnd(notes.filter(({ value }) => value.copy === copy)));
    const anomalies = ends.flatMap((end) => end.anomalies);
    if (anomalies.length > 0) return { anomalies };
    const [doubt] = ends.flatMap(({ doubts = [] }) => doubts);
    return doubt ? doubtful(doubt) : judgeExposure(history, notes);
  },
};
