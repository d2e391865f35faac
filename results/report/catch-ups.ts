import { cheapest, groupBy } from '../../history/collections.js';
import { secondsOf } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Notes } from '../../history/notes.js';

/** The packets with which a follower catches up, where most lost data is lost. */
export const SYNC_PACKETS = ['DIFF', 'TRUNC', 'SNAP'];
export interface CatchUp {
  node: NodeId;
  leader: NodeId;
  how: string;
  /** Of the packet that began it. */
  seconds: number;
  /** The last zxid that the node said it had. */
  from?: Id;
  /** With DIFF, the leader's last commit; with TRUNC, where to cut; with SNAP, the snapshot's zxid. */
  to?: Id;
  /** What it carried, and how far it got. Older histories do not say. */
  course?: Pick<Notes['catch-up'], 'proposals' | 'reached'>;
}

function openingsOf(history: History): CatchUp[] {
  const lastZxids = new Map<NodeId, Id | undefined>();
  return notesOf(history, 'packet').flatMap(({ time, value: { from, to, packet, fate, zxid } }) => {
    if (from === 'client' || to === 'client' || fate === 'held' || fate === 'cut') return [];
    // Where there is an ACKEPOCH, the packet before it held an epoch in place of the last zxid.
    if (['FOLLOWERINFO', 'OBSERVERINFO', 'ACKEPOCH'].includes(packet)) lastZxids.set(from, zxid);
    if (!SYNC_PACKETS.includes(packet)) return [];
    return { node: to, leader: from, how: packet, seconds: secondsOf(time), from: lastZxids.get(to), to: zxid };
  });
}

/** Every history has the packets that open catch-ups. A note on one's course goes with the opening nearest to its start. */
export function catchUpsOf(history: History): CatchUp[] {
  const catchUps = openingsOf(history);
  const keyOf = ({ leader, node, how }: Pick<CatchUp, 'leader' | 'node' | 'how'>): string => `${leader} ${node} ${how}`;
  const alike = groupBy(catchUps, keyOf);
  for (const { value } of notesOf(history, 'catch-up')) {
    const distance = ({ seconds }: CatchUp): number => Math.abs(seconds - secondsOf(value.startedAt));
    const [opening] = cheapest(alike.get(keyOf(value)) ?? [], 1, distance);
    if (opening) opening.course = value;
  }
  return catchUps;
}
