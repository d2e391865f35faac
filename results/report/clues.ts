import { distinct } from '../../history/collections.js';
import { secondsOf } from '../../history/format.js';
import type { Id } from '../../history/ids.js';
import { NO_ID } from '../../systems/zookeeper/history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { isBareBarrier } from './describe.js';
import type { Finding } from './findings.js';
import { type Happening, isCall, isNote, type Recording, startOf } from './recording.js';
import type { Stretch } from './timeline/data.js';

/** How many of a finding's events, and of its paths, a report follows up. */
export const MOST_PROOFS = 240;
export const MOST_PATHS = 5;

/** What ties other events, packets and log lines to a finding. */
export interface Clues {
  finding: Finding;
  /** The events that the checker named. */
  proofs: Happening[];
  /** The paths that it is about. */
  paths: string[];
  /** The last writes to those paths: where the harm was done, if the proofs tell only where it was seen. */
  writes: Call[];
  session?: Id;
  /** Sessions and zxids. */
  ids: Set<Id>;
  /** The moments that matter, in seconds. */
  times: number[];
  /** From the first event that has to do with it to the last. Undefined if it names none. */
  stretch?: Stretch;
  /** How many events of its proof are past what a page can hold. */
  proofsLeftOut: number;
}

/** In seconds, to the nearest of the finding's moments. */
export function distanceFrom({ times }: Clues, seconds: number): number {
  let least = Infinity;
  for (const time of times) least = Math.min(least, Math.abs(time - seconds));
  return least;
}

function pathsWrittenBy(call: Call): string[] {
  if (call.type === 'fail') return [];
  if (call.f === 'create') return [call.type === 'ok' ? call.value.created : call.value.path];
  if (call.f === 'multi') return call.value.steps.filter((step) => step.f !== 'check').map((step) => step.path);
  return call.f === 'setData' || call.f === 'delete' || call.f === 'setAcl' ? [call.value.path] : [];
}

function pathsNamedBy(call: Call): string[] {
  if (isBareBarrier(call)) return [];
  return 'path' in call.value && call.f !== 'create' ? [call.value.path] : pathsWrittenBy(call);
}

function lastWritesTo(paths: string[], calls: Call[], before: number, session: Id | undefined): Call[] {
  const sought = new Set(paths);
  const writes: Call[] = [];
  for (let at = calls.length - 1; at >= 0 && sought.size > 0; at--) {
    const call = calls[at] as Call;
    if (call.invoked > before || isBareBarrier(call) || (session !== undefined && call.session !== session)) continue;
    if (pathsWrittenBy(call).filter((path) => sought.delete(path)).length > 0) writes.push(call);
  }
  return writes;
}

function stretchOf(happenings: Happening[]): Stretch | undefined {
  if (happenings.length === 0) return undefined;
  // A call that never ended is known only by its start.
  const ends = happenings.map((it) =>
    isNote(it) || it.completedAt === Infinity ? startOf(it) : secondsOf(it.completedAt),
  );
  return { from: Math.min(...happenings.map(startOf)), to: Math.max(...ends) };
}

export function gatherClues(findings: Finding[], recording: Recording): Clues[] {
  const eventsOf = (finding: Finding): number[] => finding.anomaly.events.slice(0, MOST_PROOFS);
  const happenings = recording.happeningsAt(new Set(findings.flatMap(eventsOf)));
  return findings.map((finding) => {
    const { evidence, paths: named } = finding.anomaly;
    const proofs = distinct(eventsOf(finding).flatMap((index) => happenings.get(index) ?? []));
    const differences = evidence?.kind === 'replicas' ? evidence.differences.slice(0, MOST_PATHS) : [];
    const paths = (named ?? distinct(proofs.filter(isCall).flatMap(pathsNamedBy))).slice(0, MOST_PATHS);
    const session = evidence?.kind === 'session' ? evidence.session : undefined;
    const isUnexplained = differences.length > 0 || session !== undefined;
    const lastProof = Math.max(...eventsOf(finding));
    const writes = isUnexplained ? lastWritesTo(paths, recording.history.calls, lastProof, session) : [];
    const stats = differences.flatMap(({ replicas }) =>
      replicas.flatMap(({ entry }) => (entry && 'stat' in entry ? [entry.stat] : [])),
    );
    const ids = [
      session,
      ...(finding.anomaly.zxids ?? []),
      ...[...proofs.filter(isCall), ...writes].map((call) => call.zxid),
      ...stats.flatMap((stat) => [stat.mzxid, stat.ephemeralOwner]),
    ].filter((id): id is Id => id !== undefined && id !== NO_ID);
    // Trees are read long after the harm was done, so a reading is a moment that matters only for want of others.
    const deeds = [...proofs, ...writes].filter((happening) => !(isNote(happening) && happening.f === 'replica'));
    const telling = deeds.length > 0 ? deeds : proofs;
    const stretch = stretchOf([...proofs, ...writes]);
    const proofsLeftOut = finding.anomaly.events.length - eventsOf(finding).length;
    return {
      finding,
      proofs,
      paths,
      writes,
      session,
      ids: new Set(ids),
      times: telling.map(startOf),
      stretch,
      proofsLeftOut,
    };
  });
}
