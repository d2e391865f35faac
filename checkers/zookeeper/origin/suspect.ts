// Finds the first transaction that a finding shows a replica to lack, or to have alone.

import { groupBy } from '../../../history/collections.js';
import type { History } from '../../../history/history.js';
import { notesOf } from '../../../history/history.js';
import type { Id, NodeId } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import { compareZxids, epochOf, formatId, NO_ID, parseId } from '../../../systems/zookeeper/history/ids.js';
import type { ReplicaEntry } from '../../../systems/zookeeper/history/notes.js';
import type { Call, Stat } from '../../../systems/zookeeper/history/requests.js';
import { append, countLeading, memoized } from '../../collections.js';
import { isTreeWrite, stepsOf } from '../calls.js';
import type { Witness } from '../proof.js';
import type { Replica } from '../replicas.js';
import { entriesOf } from '../replicas.js';
import { sessionsOf } from '../session-lives.js';

export interface Suspect {
  zxid: Id;
  /** The nodes that were seen without it, and those that were seen with it. */
  lacking: NodeId[];
  holding: NodeId[];
  /** When that was seen, as an index of the history. */
  seenAt: number;
  /** The holders may be the ones at fault: they missed a removal whose zxid nobody was told, or made it later than the rest. */
  isAmbiguous?: boolean;
}

const statOf = (entry: ReplicaEntry | undefined): Stat | undefined =>
  entry && ('stat' in entry ? entry.stat : entry.outline?.stat);

const earliest = (suspects: Suspect[]): Suspect | undefined => suspects.sort((a, b) => compareZxids(a.zxid, b.zxid))[0];

/** The calls whose events prove a finding, in order. */
export function callsOf({ calls }: History, { events }: Pick<Anomaly, 'events'>): Call[] {
  return events.flatMap((index) => {
    const call = calls[countLeading(calls, ({ invoked }) => invoked < index)];
    return call?.invoked === index ? [call] : [];
  });
}

/** By znode, the zxids of the acknowledged writes that could have removed it. */
const removalsOf = memoized(({ calls }: History) => {
  const removals = new Map<string, Id[]>();
  for (const call of calls) {
    if (call.type !== 'ok' || !call.zxid) continue;
    if (call.f === 'close' && call.session) append(removals, call.session, call.zxid);
    for (const step of isTreeWrite(call) ? stepsOf(call) : [])
      if (step.f === 'delete') append(removals, step.path, call.zxid);
  }
  return removals;
});

const unansweredDeletesOf = memoized(({ calls }: History) => {
  const steps = calls.flatMap((call) => (call.type === 'info' && isTreeWrite(call) ? stepsOf(call) : []));
  return new Set(steps.flatMap(({ f, path }) => (f === 'delete' ? path : [])));
});

/** A Stat names the last transaction of each kind, so a replica whose Stat is older lacks that of the newer one. */
function suspectsAt(history: History, round: Replica[], path: string): Suspect[] {
  const stats = round.map((replica) => statOf(entriesOf(replica).get(path)));
  const split = (zxid: Id, holds: (at: number) => boolean, isAmbiguous = false): Suspect[] => {
    const nodes = (wanted: boolean): NodeId[] =>
      round.filter((_, at) => holds(at) === wanted).map(({ value }) => value.node);
    const [lacking, holding] = [nodes(false), nodes(true)];
    return lacking.length > 0 && holding.length > 0
      ? [{ zxid, lacking, holding, seenAt: (round[0] as Replica).index, isAmbiguous }]
      : [];
  };
  const newest = (field: 'czxid' | 'mzxid' | 'pzxid'): Id =>
    stats
      .map((stat) => stat?.[field] ?? NO_ID)
      .sort(compareZxids)
      .at(-1) as Id;
  const made = newest('czxid');
  if (stats.every((stat) => stat?.czxid === made)) {
    return (['mzxid', 'pzxid'] as const).flatMap((field) =>
      split(newest(field), (at) => stats[at]?.[field] === newest(field), field === 'pzxid'),
    );
  }
  // The znode is missing where its create is, or present where its removal is missing.
  const owner = stats.find((stat) => stat?.czxid === made)?.ephemeralOwner ?? NO_ID;
  const removal = [path, owner]
    .flatMap((key) => removalsOf(history).get(key) ?? [])
    .find((zxid) => compareZxids(zxid, made) > 0);
  const wasRemoved = removal !== undefined && compareZxids(removal, round[0]?.value.barrier ?? NO_ID) <= 0;
  if (wasRemoved) return split(removal, (at) => stats[at]?.czxid !== made);
  const session = sessionsOf(history).get(owner);
  const mayHaveEnded = session !== undefined && (session.lastWrite?.invoked ?? 0) < (round[0] as Replica).index;
  const isAmbiguous = mayHaveEnded || unansweredDeletesOf(history).has(path);
  const holder = round.find((_, at) => stats[at]?.czxid === made) as Replica;
  const gap = isAmbiguous ? gapsSentTo(history, holder).find((zxid) => compareZxids(zxid, made) > 0) : undefined;
  if (gap) return split(gap, (at) => stats[at]?.czxid !== made);
  return split(made, (at) => stats[at]?.czxid === made, isAmbiguous);
}

/** The first zxid of each jump within an epoch, in the catch-ups that a node had before this reading. */
function gapsSentTo(history: History, { index, value: { node } }: Replica): Id[] {
  return notesOf(history, 'catch-up').flatMap((note) => {
    const runs = (note.index < index && note.value.node === node && note.value.proposals?.runs) || [];
    return runs.flatMap(([, last], at) =>
      epochOf(runs[at + 1]?.[0] ?? NO_ID) === epochOf(last) ? formatId(parseId(last) + 1n) : [],
    );
  });
}

/** Whether a finding is about a znode in which replicas differ. A session seems to have ended where one of its own is lost. */
export function isAboutDivergence(history: History, finding: Anomaly, { events, paths = [] }: Anomaly): boolean {
  if (finding.paths?.some((path) => paths.includes(path))) return true;
  const round = notesOf(history, 'replica').filter(({ index }) => events.includes(index));
  const owners = round.flatMap((replica) => paths.map((path) => statOf(entriesOf(replica).get(path))?.ephemeralOwner));
  return finding.cause === 'sibling-gone' && owners.includes(finding.sessions?.[0] ?? '');
}

/** One suspect for each set of nodes that lacks something, since a run may have met several faults. */
export function suspectsOfDivergence(history: History, { events, paths = [] }: Anomaly): Suspect[] {
  const round = notesOf(history, 'replica').filter(({ index }) => events.includes(index));
  const all = paths.flatMap((path) => suspectsAt(history, round, path));
  const surelyLacking = new Set(all.flatMap(({ isAmbiguous, lacking }) => (isAmbiguous ? [] : `${lacking}`)));
  const suspects = all.filter(({ isAmbiguous, holding }) => !(isAmbiguous && surelyLacking.has(`${holding}`)));
  return [...groupBy(suspects, ({ lacking }) => `${lacking}`).values()].flatMap((alike) => earliest(alike) ?? []);
}

/** The earliest proof shows the write, and the last shows a node without it. */
export function suspectOfLoss(history: History, finding: Anomaly): Suspect | undefined {
  const [path = ''] = finding.paths ?? [];
  const readings = notesOf(history, 'replica').filter(({ index }) => finding.events.includes(index));
  const indexOf = (witness: Witness): number => (witness.f === 'replica' ? witness.index : witness.completed);
  const proofs = [...callsOf(history, finding), ...readings].sort((a, b) => indexOf(a) - indexOf(b));
  // A third proof of a lost ephemeral node shows only that its session lived on, perhaps through another node.
  const owner = finding.type === 'lost-ephemeral' && proofs.length > 2 ? finding.sessions?.[0] : undefined;
  const witnesses = proofs.filter((proof) => !owner || proof !== sessionsOf(history).get(owner)?.lastWrite);
  // A write that was not answered has its zxid only in the Stat that showed it to have happened.
  const shown = witnesses.find((witness) => witness.f === 'replica' || witness.type !== 'info');
  const last = witnesses.at(-1);
  if (!shown || !last || shown === last) return undefined;
  const stat =
    shown.f === 'replica' ? statOf(entriesOf(shown).get(path)) : 'stat' in shown.value ? shown.value.stat : undefined;
  const isWrite = shown === witnesses[0] && shown.f !== 'replica' && (isTreeWrite(shown) || shown.f === 'close');
  const zxid = isWrite ? shown.zxid : shown.f === 'getChildren' ? stat?.pzxid : stat?.mzxid;
  const node = last.f === 'replica' ? last.value.node : last.node;
  return zxid ? { zxid, lacking: [node], holding: [], seenAt: indexOf(last) } : undefined;
}
