import type { FaultContext, Nemesis } from '../../harness/nemesis.js';
import type { Random } from '../../harness/random.js';
import type { Episode } from '../../nemesis/zookeeper/protocol/episode.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { describeTrap, isFatal, killsItsNode } from '../../nemesis/zookeeper/protocol/traps.js';
import { TOO_MANY_FOR_A_DIFF } from '../../systems/zookeeper/moves.js';

const CHANCE_PER_BLAME = 0.4;
/** A new bug may lie behind the same moves as a known one. */
const LEAST_CHANCE = 0.1;

/**
 * Each trap that does harm, both by its sort and by its very moment, each kind of change that is made meanwhile, and each
 * handicap under which writes are sent.
 */
export function hazardsOf({ moves }: Episode): string[] {
  return moves.flatMap((move) => {
    if (move.do === 'write') return move.changes ?? [];
    if (move.do === 'leave') {
      const { handicap, writes = 0 } = move.after ?? {};
      return writes > 0 ? `${move.who} ${handicap} for ${writes < TOO_MANY_FOR_A_DIFF ? 'few' : 'many'} writes` : [];
    }
    const trap = 'trap' in move ? move.trap : undefined;
    if (!trap || !(isFatal(trap) || 'file' in trap)) return [];
    const sort = `${killsItsNode(trap) ? 'crash' : trap.effect} ${'file' in trap ? 'at a file' : 'at a packet'}`;
    return [sort, describeTrap({ ...trap, afterMs: 0, skip: 0 })];
  });
}

/** Learns which themes and traps lead this target into known bugs, and makes them rarer. It knows nothing of those bugs. */
export class KnownCauses {
  private readonly chances = new Map<string, number>();

  get isEmpty(): boolean {
    return this.chances.size === 0;
  }

  blame(causes: string[]): void {
    for (const cause of new Set(causes)) {
      this.chances.set(cause, Math.max(LEAST_CHANCE, (this.chances.get(cause) ?? 1) * CHANCE_PER_BLAME));
    }
  }

  admits(causes: string[], random: Random): boolean {
    return [...new Set(causes)].every(
      (cause) => !this.chances.has(cause) || random.chance(this.chances.get(cause) as number),
    );
  }

  /** The same nemesis, which draws again for an episode that is not admitted. */
  avoidedBy(nemesis: Nemesis): Nemesis {
    if (nemesis.name !== protocol.name) return nemesis;
    const plan = (context: FaultContext): Episode => {
      const episode = protocol.plan(context);
      return this.admits(hazardsOf(episode), context.random) ? episode : plan(context);
    };
    return { ...nemesis, plan };
  }
}
