import { type Checker, notesOf } from '../history/history.js';
import type { Doubt, Findings } from '../history/result.js';

/** What a shell gives for a command that it cannot run, or cannot find. */
const SHELL_FAILURES: unknown[] = [126, 127];

const doubtful = (doubt: Doubt): Findings => ({ anomalies: [], doubts: [doubt] });

/** Judges how a user's own program ended, and whether its success shows anything. */
export const programChecker: Checker = {
  name: 'program',
  check(history) {
    const [start, end] = notesOf(history, 'program');
    if (!start || !end || end.value.state === 'started') {
      return doubtful({ cause: 'The run ended before your program did.', nextStep: 'Repeat the run.' });
    }
    const { state, exit, connections, log } = end.value;
    if (state === 'stopped') {
      return doubtful({
        cause: 'Your program was still running long after the last fault was healed, and was stopped. It may be stuck.',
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
        message: `Your program ${how}${connections === 0 ? ', before it had connected to any node' : ''}.`,
        guarantee: 'A program that is run with --exec exits with code 0.',
        events: [start.index, end.index],
        evidence: { kind: 'log', lines: log } as const,
      };
      return { anomalies: [anomaly] };
    }
    if (connections === 0) {
      const nextStep = 'Have it use the connect string in $ZOOQUAKE_CONNECT.';
      return doubtful({ cause: 'Your program never connected to the ensemble.', nextStep, log });
    }
    const faultsMet = history.faults.filter(({ landed, invoked }) => landed && invoked < end.index).length;
    if (faultsMet === 0 && notesOf(history, 'tally').some(({ value }) => value.nemeses.length > 0)) {
      const nextStep = 'Have it work until $ZOOQUAKE_SECONDS have passed.';
      return doubtful({ cause: 'Your program ended before any fault had landed.', nextStep });
    }
    return { anomalies: [], figures: { connections, faultsMet } };
  },
};
