import type { Event } from '../../history/event.js';
import type { Party } from '../../history/notes.js';

/** Long enough to tell "killed after NEWLEADER, then sent TRUNC" from its parts. */
const SEQUENCE_LENGTH = 4;

/** Gathers the short sequences of protocol states that the nodes of one run went through. Which node does not matter. */
export class StateSequences {
  readonly seen = new Set<string>();
  private readonly recent = new Map<Party, string[]>();

  observe(event: Event): void {
    if (event.kind !== 'note') return;
    const { f, value } = event;
    if (f === 'node') this.step(value.node, value.state);
    else if (f === 'role' && value.role === 'leader') this.step(value.node, value.role);
    else if (f === 'rule' && value.active && value.node !== undefined)
      this.step(value.node, value.description.replace(/\d+/g, ''));
    else if (f === 'packet' && value.port === 'quorum' && value.fate !== 'released') {
      const follower = ['FOLLOWERINFO', 'ACKEPOCH', 'ACK', 'OPEN'].includes(value.packet) ? value.from : value.to;
      this.step(follower, `${value.packet} ${value.fate}`);
    }
  }

  private step(node: Party, state: string): void {
    const earlier = this.recent.get(node) ?? [];
    if (earlier.at(-1) === state) return;
    const sequence = [...earlier, state].slice(-SEQUENCE_LENGTH);
    this.recent.set(node, sequence);
    this.seen.add(sequence.join(' > '));
  }
}
