import { secondsOf } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';

/** The packets with which a follower catches up, where most lost data is lost. */
export const SYNC_PACKETS = ['DIFF', 'TRUNC', 'SNAP'];

export interface CatchUp {
  node: NodeId;
  leader: NodeId;
  how: string;
  /** Of the packet that began it. */
  index: number;
  seconds: number;
  /** The last zxid that the node said it had. */
  from?: Id;
  /** With DIFF, the leader's last commit; with TRUNC, where to cut; with SNAP, the snapshot's zxid. */
  to?: Id;
}

export function catchUpsOf(history: History): CatchUp[] {
  const lastZxids = new Map<NodeId, Id | undefined>();
  return notesOf(history, 'packet').flatMap(({ index, time, value: { from, to, packet, fate, zxid } }) => {
    if (from === 'client' || to === 'client' || fate === 'held' || fate === 'cut') return [];
    // Where there is an ACKEPOCH, the packet before it held an epoch in place of the last zxid.
    if (['FOLLOWERINFO', 'OBSERVERINFO', 'ACKEPOCH'].includes(packet)) lastZxids.set(from, zxid);
    if (!SYNC_PACKETS.includes(packet)) return [];
    return { node: to, leader: from, how: packet, index, seconds: secondsOf(time), from: lastZxids.get(to), to: zxid };
  });
}
