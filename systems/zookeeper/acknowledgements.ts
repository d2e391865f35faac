import type { Packet } from '../../harness/packets.js';
import type { Recorder } from '../../harness/recorder.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Party } from '../../history/notes.js';

const NOTABLE_MS = 1000;

/**
 * Notes a link that ends after its follower has long owed an ACK. A follower with a slow disk still answers its clients at
 * once, so nothing else would show why its leader dropped it.
 */
export class Acknowledgements {
  /** By follower: the last proposal that it owes an ACK for, and since when it has sent none. */
  private readonly owed = new Map<Party, { leader: Party; zxid: Id | undefined; since: number }>();

  constructor(private readonly recorder: Recorder) {}

  passed({ from, to, type, zxid }: Packet): void {
    if (type === 'PROPOSAL') {
      this.owed.set(to, { leader: from, zxid, since: this.owed.get(to)?.since ?? this.recorder.now() });
    } else if (type === 'ACK') {
      const owed = this.owed.get(from);
      if (owed && owed.zxid !== zxid) owed.since = this.recorder.now();
      else this.owed.delete(from);
    }
    // The proposals of a catch-up get no ACKs of their own.
    else if (type === 'UPTODATE') this.owed.delete(to);
  }

  broke({ from, to }: Packet): void {
    for (const [node, { leader, since }] of this.owed) {
      if (![from, to].every((end) => end === node || end === leader)) continue;
      this.owed.delete(node);
      const waitedMs = Math.round((this.recorder.now() - since) / NANOSECONDS_PER_MS);
      if (waitedMs >= NOTABLE_MS) this.recorder.note('unacknowledged', { node: node as NodeId, waitedMs });
    }
  }
}
