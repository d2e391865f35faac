import { groupBy } from '../../history/collections.js';
import { notesOf } from '../../history/history.js';
import { catchUpsOf, SYNC_PACKETS } from './catch-ups.js';
import type { Leadership } from './leadership.js';
import type { Recording } from './recording.js';

/** What a run really put the ensemble through. */
export interface Exercise {
  leadership: Leadership;
  /** By the packet that began it. */
  syncs: { kind: string; times: number }[];
  /** Starts of a node that had run before. */
  restarts: number;
  sessions: { opened: number; resumed: number; expired: number };
  faults: { name: string; tried: number; landed: number }[];
  /** Rules on links and disks that came into force. */
  rules: number;
  /** It took steps and ran no workload, so its faults were not drawn by nemeses. */
  isScripted: boolean;
  operations: { name: string; tried: number; succeeded: number }[];
}

export function measureExercise({ history, leadership, totals }: Recording): Exercise {
  const catchUps = catchUpsOf(history);
  const starts = notesOf(history, 'node').filter(({ value }) => value.state === 'started');
  return {
    leadership,
    syncs: SYNC_PACKETS.map((kind) => ({
      kind,
      times: catchUps.filter(({ how }) => how === kind).length,
    })).filter(({ times }) => times > 0),
    restarts: starts.length - new Set(starts.map(({ value }) => value.node)).size,
    sessions: totals.sessions,
    faults: [...groupBy(history.faults, (fault) => fault.f)].map(([name, faults]) => ({
      name,
      tried: faults.length,
      landed: faults.filter((fault) => fault.landed).length,
    })),
    rules: notesOf(history, 'rule').filter(({ value }) => value.active).length,
    isScripted: notesOf(history, 'step').length > 0 && notesOf(history, 'tally').length === 0,
    operations: notesOf(history, 'tally').flatMap(({ value }) =>
      Object.entries(value.operations).map(([name, tally]) => ({ name, ...tally })),
    ),
  };
}
