// Follows a lost or extra transaction through the catch-ups, to the one that should have carried or removed it.
// This comes after the verdict, and never changes it.

import type { NoteEvent } from '../../../history/event.js';
import type { History } from '../../../history/history.js';
import { notesOf } from '../../../history/history.js';
import type { Id, NodeId } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import { compareZxids, epochOf, NO_ID } from '../../../systems/zookeeper/history/ids.js';
import type { CatchUp } from '../../../systems/zookeeper/history/notes.js';
import { carries } from '../../../systems/zookeeper/history/notes.js';
import { memoized } from '../../collections.js';
import { isTreeWrite } from '../calls.js';
import type { Suspect } from './suspect.js';
import { callsOf, isAboutDivergence, suspectOfLoss, suspectsOfDivergence } from './suspect.js';

export type CatchUpNote = NoteEvent<'catch-up'>;

/** How `node` came to lack the transaction `zxid`, or to have it alone. */
export type Origin = { node: NodeId; zxid: Id } & Mishap;

type Mishap =
  /** A catch-up went past it without sending it. `leaderCatchUp` is how that leader had got it, if not by following. */
  | { kind: 'skipped'; catchUp: CatchUpNote; leaderCatchUp?: CatchUpNote }
  /** It was in flight as a catch-up ended, and was sent neither in that nor after it. */
  | { kind: 'in-flight'; catchUp: CatchUpNote; next: Id }
  /** A catch-up broke off before it, and at the next one, `claim`, the node said that it was past it. */
  | { kind: 'broken-off'; catchUp: CatchUpNote; claim: CatchUpNote }
  /** A catch-up carried it, and at `claim` the node said that it was past it. */
  | { kind: 'forgotten'; catchUp: CatchUpNote; claim: CatchUpNote }
  /** The node was elected without it, and began `epoch`. `catchUp` is one that had sent it to that node. */
  | { kind: 'elected-without'; epoch: number; catchUp?: CatchUpNote }
  /** No catch-up had to carry it: the node was following when it was proposed. */
  | { kind: 'unlogged' }
  /** The node has it alone. `catchUp` is the first that should have removed it. */
  | { kind: 'kept'; catchUp?: CatchUpNote };

const isBefore = (a: Id, b: Id): boolean => compareZxids(a, b) < 0;

/** Where a catch-up leaves the node's history before its proposals. */
const baseOf = ({ from, truncatedTo, snapshotAt }: CatchUp): Id => truncatedTo ?? snapshotAt ?? from;

const delivers = (catchUp: CatchUp, zxid: Id): boolean =>
  carries(catchUp, zxid) || (catchUp.snapshotAt !== undefined && !isBefore(catchUp.snapshotAt, zxid));

/** Whether a catch-up brought the node to a later zxid or epoch, from before this transaction. */
function spans(catchUp: CatchUp, zxid: Id): boolean {
  const { from, truncatedTo = from, proposals, snapshotAt, newLeader = NO_ID } = catchUp;
  return (
    isBefore(truncatedTo, zxid) && [proposals?.last, snapshotAt, newLeader].some((end) => end && !isBefore(end, zxid))
  );
}

export function leaderOfEpoch(history: History, epoch: number): NodeId | undefined {
  return notesOf(history, 'catch-up').find(({ value }) => epochOf(value.newLeader ?? NO_ID) === epoch)?.value.leader;
}

/** The first later epoch whose leader lacked the transaction, as the catch-ups that it gave show. */
function electionWithout(history: History, { zxid, holding, seenAt }: Suspect): (Origin & { at: number }) | undefined {
  const catchUps = notesOf(history, 'catch-up').filter(({ index }) => index < seenAt);
  const first = catchUps.find(({ value }) => {
    if (epochOf(value.newLeader ?? NO_ID) <= epochOf(zxid) || holding.includes(value.leader)) return false;
    return isBefore(baseOf(value), zxid) && !delivers(value, zxid);
  });
  if (!first) return undefined;
  const { leader: node, newLeader } = first.value;
  const catchUp = catchUps.findLast(
    ({ index, value }) => index < first.index && value.node === node && delivers(value, zxid),
  );
  return { kind: 'elected-without', node, zxid, epoch: epochOf(newLeader as Id), catchUp, at: first.index };
}

function originOfLack(history: History, suspect: Suspect, node: NodeId): Origin {
  const { zxid, seenAt } = suspect;
  const all = notesOf(history, 'catch-up').filter(({ index }) => index < seenAt);
  const own = all.filter(({ value }) => value.node === node);
  const gap = notesOf(history, 'proposal-gap').find(
    ({ value }) => value.node === node && isBefore(value.after, zxid) && isBefore(zxid, value.next),
  );
  const beforeGap = gap && own.findLast(({ index }) => index < gap.index);
  if (gap && beforeGap) return { kind: 'in-flight', node, zxid, catchUp: beforeGap, next: gap.value.next };
  const isPast = ({ value }: CatchUpNote): boolean => !isBefore(value.from, zxid) && !isBefore(baseOf(value), zxid);
  // A catch-up that broke off is to blame only if no whole one came between it and the node's claim.
  const brokeOff = (note: CatchUpNote, at: number): boolean => {
    const next = own.slice(at + 1).find((later) => isPast(later) || later.value.reached !== 'opening');
    return note.value.reached === 'opening' && !isPast(note) && (!next || isPast(next));
  };
  const place = own.findLastIndex((note, at) => spans(note.value, zxid) || brokeOff(note, at));
  const [catchUp, claim] = [own[place], own.slice(place + 1).find(isPast)];
  if (!catchUp) return { kind: 'unlogged', node, zxid };
  if (delivers(catchUp.value, zxid))
    return claim ? { kind: 'forgotten', node, zxid, catchUp, claim } : { kind: 'unlogged', node, zxid };
  if (!spans(catchUp.value, zxid))
    return claim ? { kind: 'broken-off', node, zxid, catchUp, claim } : { kind: 'unlogged', node, zxid };
  const leaderCatchUp = all.findLast(
    ({ index, value }) => index < catchUp.index && value.node === catchUp.value.leader && delivers(value, zxid),
  );
  return { kind: 'skipped', node, zxid, catchUp, leaderCatchUp };
}

const isAcknowledged = ({ calls }: History, zxid: Id): boolean =>
  calls.some((call) => call.zxid === zxid && call.type === 'ok' && isTreeWrite(call));

/** A Stat among the proofs names a transaction that its node had been told to cut, so the others have lost nothing. */
function keptPastCut(history: History, finding: Anomaly): Origin | undefined {
  for (const { node, invoked, value } of callsOf(history, finding)) {
    for (const zxid of 'stat' in value && value.stat ? [value.stat.mzxid, value.stat.pzxid] : []) {
      const cuts = ({ truncatedTo, from }: CatchUp): boolean =>
        truncatedTo !== undefined && isBefore(truncatedTo, zxid) && !isBefore(from, zxid);
      const own = notesOf(history, 'catch-up').filter((note) => note.index < invoked && note.value.node === node);
      const catchUp = own.findLast((note) => cuts(note.value));
      if (!catchUp || isAcknowledged(history, zxid)) continue;
      if (!own.some((note) => note.index >= catchUp.index && carries(note.value, zxid)))
        return { kind: 'kept', node, zxid, catchUp };
    }
  }
  return undefined;
}

function originOf(history: History, suspect: Suspect): Origin {
  const { zxid, lacking, holding } = suspect;
  const election = electionWithout(history, suspect);
  const [holder] = holding;
  if (election && holder !== undefined && !isAcknowledged(history, zxid) && holding.length <= lacking.length) {
    const catchUp = notesOf(history, 'catch-up').find(
      ({ value }) =>
        value.node === holder && epochOf(value.newLeader ?? NO_ID) > epochOf(zxid) && !holding.includes(value.leader),
    );
    return { kind: 'kept', node: holder, zxid, catchUp };
  }
  const ofNode = originOfLack(history, suspect, lacking[0] as NodeId);
  // A leader that lacked it only passed on its own loss.
  const giver = ofNode.kind === 'skipped' ? ofNode.catchUp.value.leader : undefined;
  const isSpread = giver !== undefined && lacking.includes(giver);
  const ofGiver = isSpread
    ? originOfLack(history, { ...suspect, seenAt: (ofNode as { catchUp: CatchUpNote }).catchUp.index }, giver)
    : ofNode;
  return election && ofGiver.kind === 'unlogged' && election.node === ofGiver.node ? election : ofGiver;
}

const divergencesOf = memoized(() => new WeakMap<Anomaly, Origin[]>());

/** Where the data of a finding went wrong. Empty for other findings, and where no catch-up was recorded. */
export function originsOf(history: History, finding: Anomaly, all: readonly Anomaly[]): Origin[] {
  if (notesOf(history, 'catch-up').length === 0) return [];
  const known = divergencesOf(history);
  if (finding.type === 'diverged-replica') {
    if (!known.has(finding))
      known.set(
        finding,
        suspectsOfDivergence(history, finding).map((suspect) => originOf(history, suspect)),
      );
    return known.get(finding) as Origin[];
  }
  if (!['lost-write', 'orphaned-ephemeral', 'lost-ephemeral'].includes(finding.type)) return [];
  // Replicas that were compared tell more than one reply does.
  const divergences = all.filter(({ type }) => type === 'diverged-replica');
  const divergence = divergences.find((other) => isAboutDivergence(history, finding, other));
  if (divergence) return originsOf(history, divergence, all);
  const kept = keptPastCut(history, finding);
  if (kept) return [kept];
  const suspect = finding.type === 'orphaned-ephemeral' ? undefined : suspectOfLoss(history, finding);
  if (!suspect) return [];
  // A catch-up that is known to have left something out needs no leader that lacked it.
  const own = originOfLack(history, suspect, suspect.lacking[0] as NodeId);
  const isSameGap = (other: Origin): boolean =>
    own.kind === 'skipped' && other.kind === 'skipped' && other.catchUp === own.catchUp;
  if (divergences.some((other) => originsOf(history, other, all).some(isSameGap))) return [own];
  // No replica was found to differ, so a later leader that did not pass the transaction on did not have it.
  const election = electionWithout(history, suspect);
  const before = election && originOfLack(history, { ...suspect, seenAt: election.at }, election.node);
  return [
    before && !['unlogged', 'forgotten'].includes(before.kind) ? before : (election ?? originOf(history, suspect)),
  ];
}
