import type { Packet, PacketType } from '../../harness/packets.js';
import type { Recorder } from '../../harness/recorder.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Party } from '../../history/notes.js';
import { compareZxids, NO_ID, parseId } from './history/ids.js';
import type { CatchUp } from './history/notes.js';

/** Follows the quorum packets that pass, and notes each catch-up as a whole. Its proposals are too many to note singly. */
export class CatchUpLog {
  private readonly open = new Map<Party, Partial<CatchUp>>();

  /** For each node that has been sent no proposal since it caught up: the last zxid that it has. */
  private readonly caughtUpTo = new Map<Party, Id>();

  constructor(private readonly recorder: Recorder) {}

  passed({ from, to, type, zxid }: Packet): void {
    if (type === 'FOLLOWERINFO' || type === 'OBSERVERINFO') {
      this.end(from);
      this.caughtUpTo.delete(from);
      this.open.set(from, { node: from as NodeId, leader: to as NodeId, from: zxid, reached: 'opening' });
    }
    if (type === 'PROPOSAL' || type === 'INFORM') this.expectNext(to, zxid as Id);
    if (this.open.size === 0) return;
    const [ofSender, ofReceiver] = [this.open.get(from), this.open.get(to)];
    if (ofSender?.leader === to) this.fromNode(ofSender, type, zxid);
    else if (ofReceiver?.leader === from) this.fromLeader(ofReceiver, type, zxid);
  }

  /** The connection between these two has ended. */
  broke({ from, to }: Packet): void {
    if (this.open.get(from)?.leader === to) this.end(from);
    if (this.open.get(to)?.leader === from) this.end(to);
  }

  private fromNode(catchUp: Partial<CatchUp>, type: PacketType, zxid: Id | undefined): void {
    // From 3.4, FOLLOWERINFO has only an epoch.
    if (type === 'ACKEPOCH') catchUp.from = zxid;
    else if (type === 'ACK' && zxid === catchUp.newLeader && catchUp.how) catchUp.reached = 'ACK';
  }

  private fromLeader(catchUp: Partial<CatchUp>, type: PacketType, zxid: Id = NO_ID): void {
    if (type === 'DIFF' || type === 'TRUNC' || type === 'SNAP') {
      Object.assign(catchUp, { how: type, startedAt: this.recorder.now() });
      if (type !== 'DIFF') catchUp[type === 'TRUNC' ? 'truncatedTo' : 'snapshotAt'] = zxid;
    } else if (type === 'NEWLEADER') Object.assign(catchUp, { newLeader: zxid, reached: type });
    else if (type === 'PROPOSAL' || type === 'INFORM') {
      catchUp.proposals ??= { first: zxid, last: zxid, count: 0, runs: [] };
      const { proposals } = catchUp;
      const run = proposals.runs.at(-1);
      if (run && parseId(zxid) === parseId(run[1]) + 1n) run[1] = zxid;
      else proposals.runs.push([zxid, zxid]);
      Object.assign(proposals, { last: zxid, count: proposals.count + 1 });
    } else if (type === 'UPTODATE') {
      catchUp.reached = type;
      const { node = 0, proposals, snapshotAt, truncatedTo, from = NO_ID, newLeader = NO_ID } = catchUp;
      const last = proposals?.last ?? snapshotAt ?? truncatedTo ?? from;
      this.caughtUpTo.set(node, compareZxids(last, newLeader) > 0 ? last : newLeader);
      this.end(node);
    }
  }

  private expectNext(node: Party, next: Id): void {
    const after = this.caughtUpTo.get(node);
    if (after === undefined) return;
    this.caughtUpTo.delete(node);
    if (parseId(next) > parseId(after) + 1n) this.recorder.note('proposal-gap', { node: node as NodeId, after, next });
  }

  private end(node: Party): void {
    const catchUp = this.open.get(node);
    this.open.delete(node);
    if (catchUp?.how) this.recorder.note('catch-up', catchUp as CatchUp);
  }
}
