import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type Checker, notesOf } from '../../history/history.js';
import type { Anomaly, Doubt } from '../../history/result.js';
import { anomaly } from './guarantees.js';
import { type TimedFinding, weighStalls } from './stalls.js';

const PORT_TAKEN = /Address already in use|EADDRINUSE/i;

/** Finds the servers that took no write once every fault was healed. */
export const recoveryChecker: Checker = {
  name: 'recovery',
  check(history) {
    const down: Anomaly[] = [];
    const silent: TimedFinding[] = [];
    const doubts: Doubt[] = [];
    const changes = notesOf(history, 'node');
    const recoveries = notesOf(history, 'recovery');
    const reported = new Set<number>();
    for (const { index, time, value } of recoveries) {
      const { node, serving, running, waitedMs, log = [] } = value;
      if (serving || reported.has(node)) continue;
      reported.add(node);
      const start = changes.findLast(
        (note) => note.index < index && note.value.node === node && note.value.state === 'started',
      );
      const events = start ? [start.index, index] : [index];
      const evidence = { kind: 'log', node, lines: log } as const;
      if (log.some((line) => PORT_TAKEN.test(line))) {
        const cause = `Node ${node} did not come back, because another program had taken one of its ports.`;
        doubts.push({ cause, nextStep: 'Repeat the run.', log });
      } else if (running) {
        const message = `Node ${node} was running but took no write in ${Math.round(waitedMs)} ms, with no fault in force.`;
        const finding = anomaly('no-recovery', message, events, evidence);
        silent.push({ finding, from: time - waitedMs * NANOSECONDS_PER_MS, to: time });
      } else {
        const message = `Node ${node} exited after it was started again, with no fault in force.`;
        down.push(anomaly('failed-restart', message, events, evidence));
      }
    }
    const timed = weighStalls(history, silent);
    return {
      anomalies: [...down, ...timed.anomalies],
      doubts: [...doubts, ...timed.doubts],
      figures: { recoveries: recoveries.filter(({ value }) => value.serving).length },
    };
  },
};
