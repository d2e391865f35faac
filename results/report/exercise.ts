import { groupBy } from '../../history/collections.js';
import { type History, notesOf } from '../../history/history.js';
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

function countSessions({ calls }: History): Exercise['sessions'] {
  let opened = 0;
  let resumed = 0;
  const expired = new Set<string | undefined>();
  for (const call of calls) {
    if (call.type !== 'ok') {
      if (call.error === 'SessionExpired') expired.add(call.session);
    } else if (call.f === 'connect') {
      if (call.value.resume) resumed++;
      else opened++;
    }
  }
  return { opened, resumed, expired: expired.size };
}

export function measureExercise({ history, leadership }: Recording): Exercise {
  const catchUps = catchUpsOf(history);
  const starts = notesOf(history, 'node').filter(({ value }) => value.state === 'started');
  return {
    leadership,
    syncs: SYNC_PACKETS.map((kind) => ({
      kind,
      times: catchUps.filter(({ how }) => how === kind).length,
    })).filter(({ times }) => times > 0),
    restarts: starts.length - new Set(starts.map(({ value }) => value.node)).size,
    sessions: countSessions(history),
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
