import type { Period } from '../../../history/event.js';
import { type History, notesOf } from '../../../history/history.js';
import type { NodeId } from '../../../history/ids.js';
import { majorityOf } from '../../../history/ids.js';
import { membersAt } from '../../run/members.js';

/** When each node was running and clear of faults, as far as the harness knows. A bent clock is no excuse. */
export class Health {
  private readonly nodeChanges;
  private readonly faults;
  private readonly turningPoints: number[];

  constructor(private readonly history: History) {
    this.nodeChanges = notesOf(history, 'node');
    this.faults = history.faults.filter(({ disturbs }) => disturbs !== 'clocks');
    this.turningPoints = [
      ...[...this.nodeChanges, ...notesOf(history, 'members')].map(({ time }) => time),
      ...this.faults.flatMap(({ invokedAt, completedAt }) => [invokedAt, completedAt]),
    ].sort((a, b) => a - b);
  }

  /** The longest part of a period throughout which one and the same quorum was healthy. */
  longestWithQuorum({ from, to }: Period): (Period & { quorum: NodeId[] }) | undefined {
    const points = [from, ...this.turningPoints.filter((time) => from < time && time < to)];
    const states = points.map((time) => ({ healthy: this.healthyAt(time), voters: this.votersAt(time) }));
    let longest: (Period & { quorum: NodeId[] }) | undefined;
    for (const [first, start] of points.entries()) {
      let quorum = states[first]?.healthy ?? [];
      for (const [offset, { healthy, voters }] of states.slice(first).entries()) {
        quorum = quorum.filter((node) => healthy.includes(node));
        if (quorum.length < majorityOf(voters.length)) break;
        const end = points[first + offset + 1] ?? to;
        if (!longest || end - start > longest.to - longest.from) longest = { from: start, to: end, quorum };
      }
    }
    return longest;
  }

  private votersAt(time: number): NodeId[] {
    return membersAt(this.history, time).voters;
  }

  private healthyAt(time: number): NodeId[] {
    const inForce = this.faults.filter(({ invokedAt, completedAt }) => invokedAt <= time && time < completedAt);
    return this.votersAt(time).filter((node) => {
      const state = this.nodeChanges.findLast((note) => note.time <= time && note.value.node === node)?.value.state;
      // A node that ended by itself is the ensemble's own failure, and no excuse. A fault that was cut short names nobody.
      const isUp = state === 'started' || state === 'resumed' || state === 'exited';
      return isUp && !inForce.some(({ nodes }) => nodes?.includes(node) ?? true);
    });
  }
}
