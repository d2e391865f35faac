import type { FaultContext } from '../../../harness/nemesis.js';
import type { Random } from '../../../harness/random.js';
import { majorityOf } from '../../../history/ids.js';
import { BALLAST, TOO_MANY_FOR_A_DIFF } from '../../../systems/zookeeper/moves.js';
import { CHANGES, type Change } from './backlog.js';
import type { Episode, Handicap, Leave, Move } from './episode.js';
import { isAboutSnapshot, isFatal, planRecoveryTrap, planServingTrap, type Trap } from './traps.js';

/** A cut costs next to nothing and keeps what a node has in memory, where a crash costs the start of a JVM. */
const WAYS_TO_LEAVE = weighted<Leave['how']>({ 'cut-off': 13, unaware: 1, crash: 4, 'power-loss': 2 });
/** For a node that leaves only so that another is needed. How it leaves is tested in acts of its own. */
const WAYS_TO_STEP_ASIDE = weighted<Leave['how']>({ 'cut-off': 9, crash: 1 });
/** Each of these is more than a server buffers for a file, so a snapshot that is stalled stops among them. */
const PADDING = { count: 6, bytes: 9000 };

/** A run's episodes open with these in turn, so that a short one has every kind of catch-up. Later acts are drawn from them. */
const ACTS = ['absence', 'overrun', 'absence', 'stumble', 'absence', 'relay', 'absence'] as const;
type Act = (typeof ACTS)[number];

function weighted<Name extends string>(weights: Partial<Record<Name, number>>): Name[] {
  return Object.entries(weights).flatMap(([name, weight]) => Array<Name>(weight as number).fill(name as Name));
}

/**
 * Draws an episode as one to three acts. In each, a node misses something, recovers, and is then relied on. An act begins
 * with whoever the last one left away. It counts those nodes only to draw moves that are likely to do something.
 */
class Planner {
  readonly moves: Move[] = [];
  private away = 0;
  private readonly random: Random;
  private readonly tickMs: number;
  private readonly size: number;

  constructor({ random, timing, nodes }: FaultContext) {
    this.random = random;
    this.tickMs = timing.tickMs;
    this.size = nodes.length;
  }

  act(kind: Act): void {
    if (kind === 'stumble' && this.hasQuorum()) this.stumble();
    else if (kind === 'relay' && this.hasQuorum() && this.size > 1) this.relay();
    else if (kind === 'overrun' && this.hasQuorum(1)) this.overrun();
    else this.absence();
  }

  private absence(): void {
    const { random } = this;
    if (this.away === 0 || (this.hasQuorum() && random.chance(0.3))) this.depart();
    if (random.chance(0.2)) this.moves.push({ do: 'hush' });
    this.moveOn();
    // The node that returns is then needed for the quorum, and nobody else can make up for it.
    if (this.away > 0 && this.hasQuorum() && random.chance(0.4)) this.stepAside('follower');
    this.recover();
    this.relyOnIt();
  }

  private hasQuorum(without = 0): boolean {
    return this.size - this.away - without >= majorityOf(this.size);
  }

  private leave(
    who: Leave['who'],
    handicap?: Handicap,
    how = this.random.pick(WAYS_TO_LEAVE),
    writes = this.random.pick([0, 0, 3, 3, 3, 30, TOO_MANY_FOR_A_DIFF]),
  ): void {
    const { random, tickMs } = this;
    // A node that is alone has no links.
    if (this.size === 1) {
      handicap &&= 'unlogged';
      if (how === 'cut-off' || how === 'unaware') how = 'crash';
    }
    const bytes = random.pick([0, 20_000]);
    const ms = random.integer(tickMs / 2, 2 * tickMs) + writes;
    this.moves.push({ do: 'leave', who, how, ...(handicap && { after: { handicap, ms, writes, bytes } }) });
    if (how !== 'stays') this.away = who === 'all' ? this.size : Math.min(this.size, this.away + 1);
  }

  private stepAside(who: Leave['who'], handicap?: Handicap): void {
    this.leave(who, handicap, this.random.pick(WAYS_TO_STEP_ASIDE));
  }

  private depart(): void {
    const { random } = this;
    const who = random.pick(weighted<Leave['who']>({ follower: 6, leader: 5, all: 1 }));
    const handicaps = weighted<Handicap>({ unheard: who === 'follower' ? 1 : 4, deaf: 2, unlogged: 1 });
    const handicap = random.chance(who === 'follower' ? 0.4 : 0.8) ? random.pick(handicaps) : undefined;
    if (who === 'all') this.leave(who, handicap, random.pick(['crash', 'power-loss', 'cut-off']));
    else this.leave(who, handicap, handicap && random.chance(0.15) ? 'stays' : undefined);
  }

  /** Several nodes miss the same writes. One takes them in by a catch-up, and the others then have only it to learn from. */
  private relay(): void {
    const { random, tickMs } = this;
    while (this.hasQuorum(1)) this.stepAside('follower');
    this.leave('follower', 'deaf', random.pick(WAYS_TO_STEP_ASIDE), random.pick([3, TOO_MANY_FOR_A_DIFF]));
    const trap = random.chance(0.5) ? planRecoveryTrap(random, tickMs, { isNeeded: true }) : undefined;
    this.away--;
    this.push({ do: 'return', which: 'last', trap });
    if (this.hasQuorum()) this.moves.push({ do: 'write', count: random.pick([1, 10]), bytes: 0 });
    this.stepAside('leader');
    while (!this.hasQuorum()) this.back('first');
    this.moves.push({ do: 'look' });
  }

  /** A leader logs what nobody hears, and is back before its successor has written. Only then is it told to truncate. */
  private overrun(): void {
    const { random, tickMs } = this;
    const how = random.pick(['cut-off', 'cut-off', 'crash'] as const);
    this.leave('leader', 'unheard', how, random.pick([1, 3, 30, TOO_MANY_FOR_A_DIFF]));
    this.moves.push({ do: 'hush' }, { do: 'wait', ms: 0 });
    this.away--;
    this.push({
      do: 'return',
      which: 'last',
      trap: random.chance(0.25) ? planRecoveryTrap(random, tickMs) : undefined,
    });
    this.moves.push({ do: 'look' });
    this.relyOnIt();
  }

  /** What the others do while a node is away. */
  private moveOn(): void {
    const { random, tickMs } = this;
    for (let count = random.pick([0, 1, 1, 1, 2, 3]); count > 0 && this.hasQuorum(); count--) {
      const kind = random.pick(weighted({ wait: 4, write: 3, elect: 3 }));
      if (kind === 'wait') this.moves.push({ do: 'wait', ms: random.integer(tickMs / 2, 3 * tickMs) });
      else if (kind === 'elect') {
        const trap = random.chance(0.25) ? planRecoveryTrap(random, tickMs) : undefined;
        this.push({ do: 'elect', who: random.pick(['leader', 'follower']), trap });
      } else {
        const count = random.pick([1, 2, 10, 100, TOO_MANY_FOR_A_DIFF, TOO_MANY_FOR_A_DIFF]);
        this.moves.push({ do: 'write', count, bytes: random.pick([0, 0, 5000, count < 10 ? 900_000 : 20_000]) });
      }
    }
  }

  /** Brings back one node, and as many more as a quorum needs. */
  private recover(): void {
    const { random, tickMs } = this;
    for (let isFirst = true; this.away > 0 && (isFirst || !this.hasQuorum()); isFirst = false) {
      const couldWrite = this.hasQuorum();
      this.away--;
      // A recovery that makes the quorum is the one that nobody else can make up for, so it is the more often broken.
      const trap =
        this.hasQuorum() && random.chance(couldWrite ? 0.55 : 0.75)
          ? planRecoveryTrap(random, tickMs, { isNeeded: !couldWrite })
          : undefined;
      if (trap && isAboutSnapshot(trap) && couldWrite) {
        this.moves.push({ do: 'write', count: TOO_MANY_FOR_A_DIFF, bytes: 0 });
        if (trap.effect === 'hold') this.moves.push({ do: 'write', ...BALLAST, changes: this.changes() });
      }
      this.push({ do: 'return', which: random.chance(0.75) ? 'first' : 'last', trap });
      if (trap && random.chance(0.15))
        this.push({ do: 'trap', who: 'recovered', trap: planRecoveryTrap(random, tickMs) });
      // What a broken recovery left behind matters most if the leader is lost before it can mend that.
      if (trap && isFatal(trap) && !this.hasQuorum() && random.chance(0.8)) this.stepAside('leader');
    }
    if (random.chance(0.6)) this.moves.push({ do: 'look' });
  }

  /** Tests what the recovered node took in: by a restart from its disk, by its vote, or by making it the leader. */
  private relyOnIt(): void {
    const { random, tickMs } = this;
    const test = random.pick(weighted({ none: 8, restart: 3, lead: 6, vote: 3 }));
    if (test === 'none') return;
    if (random.chance(0.6)) this.moves.push({ do: 'wait', ms: random.magnitude(tickMs / 20, 2 * tickMs) });
    if (test === 'restart') this.restart();
    else {
      this.stepAside('leader', test === 'lead' ? 'heard-by-one' : undefined);
      while (!this.hasQuorum()) this.back('first');
      this.moves.push({ do: 'look' });
    }
  }

  /** A node that is serving meets a trap at its disk. What it wrote must be enough to start from. */
  private stumble(): void {
    const { random, tickMs } = this;
    const trap = planServingTrap(random, tickMs);
    if (isAboutSnapshot(trap)) this.moves.push({ do: 'write', ...PADDING, changes: this.changes() });
    this.moves.push({ do: 'trap', who: random.pick(['leader', 'follower', 'follower']), trap });
    if (!isFatal(trap)) this.moves.push({ do: 'wait', ms: random.magnitude(tickMs / 10, tickMs) });
    this.restart();
  }

  /** Of a few kinds only, so that a kind which meets a known bug does not hide what the others do. */
  private changes(): Change[] {
    const kinds = this.random.shuffled(CHANGES).slice(0, 3);
    return Array.from({ length: 8 }, () => this.random.pick(kinds));
  }

  private restart(): void {
    this.leave('recovered', undefined, this.random.pick(['crash', 'crash', 'power-loss']));
    this.back('last');
    this.moves.push({ do: 'look' });
  }

  private back(which: 'first' | 'last'): void {
    this.moves.push({ do: 'return', which });
    this.away--;
  }

  private push(move: Move & { trap?: Trap }): void {
    const { trap, ...rest } = move;
    this.moves.push(trap ? move : (rest as Move));
    if (trap && isFatal(trap)) this.away = Math.min(this.size, this.away + 1);
  }
}

export function planEpisode(context: FaultContext): Episode {
  const planner = new Planner(context);
  const acts = context.nodes.length === 1 ? 1 : context.random.pick([1, 1, 1, 1, 2, 3]);
  planner.act(ACTS[context.turn % ACTS.length] as Act);
  for (let act = 1; act < acts; act++) planner.act(context.random.pick(ACTS));
  // An episode lasts as long as its moves do.
  return { order: context.random.shuffled(context.nodes), moves: planner.moves, durationMs: 0 };
}
