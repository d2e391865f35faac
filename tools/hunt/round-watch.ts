import type { Event } from '../../history/event.js';
import type { NodeId } from '../../history/ids.js';
import type { Notes } from '../../history/notes.js';
import type { Episode } from '../../nemesis/zookeeper/protocol/episode.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { isSameTree } from '../../systems/zookeeper/history/equality.js';

/**
 * Follows a round for a sign that it has met a bug: a node that is stuck or exits twice with no role in between, or replicas that differ
 * at rest. More faults would then search nothing, and only blur the trace. Checkers give the verdict all the same.
 */
export class RoundWatch {
  /** The last two episodes that began before the sign, or before the end. */
  suspects: Episode[] = [];
  readonly spoilt: Promise<void>;
  private isSpoilt = false;
  private announce = (): void => {};
  private readonly exited = new Set<NodeId>();
  private reading?: Notes['replica'];

  constructor() {
    this.spoilt = new Promise((resolve) => {
      this.announce = resolve;
    });
  }

  observe(event: Event): void {
    if (this.isSpoilt) return;
    if (event.kind === 'fault' && event.type === 'invoke' && event.f === protocol.name)
      this.suspects = [...this.suspects.slice(-1), event.value as Episode];
    if (event.kind !== 'note') return;
    const { f, value } = event;
    if (f === 'role' && value.role !== 'none') this.exited.delete(value.node);
    else if (f === 'recovery') this.isSpoilt = !value.serving;
    else if (f === 'node' && value.state === 'exited') {
      this.isSpoilt = this.exited.has(value.node);
      this.exited.add(value.node);
    } else if (f === 'replica' && value.atRest) {
      this.isSpoilt = this.reading?.round === value.round && !isSameTree(this.reading.entries, value.entries);
      this.reading = value;
    }
    if (this.isSpoilt) this.announce();
  }
}
