import type { Cluster } from '../../../harness/cluster.js';
import type { Strike } from '../../../harness/nemesis.js';
import type { NetRule } from '../../../harness/net.js';
import type { Load } from '../../../harness/package.js';
import { noteIfStuck } from '../../../harness/serving.js';
import { plural } from '../../../history/format.js';
import type { NodeId } from '../../../history/ids.js';
import type { ZooKeeperRun } from '../../../systems/zookeeper/client/clients.js';
import { depose, TOO_MANY_FOR_A_DIFF } from '../../../systems/zookeeper/moves.js';
import { describeNodes } from '../../aim.js';
import { Backlog, type Change } from './backlog.js';
import { Ensemble } from './ensemble.js';
import type { Episode, Handicap, Leave, Move } from './episode.js';
import { arm, describeTrap, isAboutSnapshot, type Trap } from './traps.js';

const POLL_MS = 40;
/** A node writes its first log only after it begins to serve, and may be some way from its next snapshot. */
const LINGER_TICKS = { log: 1, snapshot: 8 };

const DEPARTURES: Record<Exclude<Leave['how'], 'stays'>, string> = {
  'cut-off': 'cut off',
  unaware: 'cut off, in silence,',
  crash: 'killed',
  'power-loss': 'cut the power of',
};

/** Plays one episode. A move that finds nobody in its role, and a trap that the node never reaches, are skipped. */
export class EpisodeRunner {
  private readonly cluster: Cluster;
  private readonly ensemble: Ensemble;
  private readonly backlog: Backlog;
  /** What really happened, in order. */
  private readonly story: string[] = [];
  private readonly struck = new Set<NodeId>();
  private hush?: NetRule;
  /** For the next trap that holds a node. */
  private changes: Change[] = [];

  constructor(
    private readonly episode: Episode,
    private readonly run: ZooKeeperRun,
    private readonly load: Load,
  ) {
    this.cluster = run.cluster;
    this.ensemble = new Ensemble(run, episode.order);
    // Seeded by nothing that shrinking takes out of an episode, so that a smaller one picks the same znodes.
    this.backlog = new Backlog(run, run.random.fork(`backlog/${episode.order}`), this.ensemble.patienceMs);
  }

  async play(timeIsUp: AbortSignal): Promise<Strike> {
    await this.ensemble.settle();
    for (const move of this.episode.moves) {
      await this.load.quietPoint;
      if (timeIsUp.aborted) break;
      await this.make(move);
    }
    return {
      nodes: [...this.struck],
      heal: async () => {
        await Promise.all(this.ensemble.away.map((node) => this.ensemble.letBack(node)));
        await this.make({ do: 'look' });
        await this.awaitStragglers();
        await this.backlog.remove();
        const landed = this.struck.size > 0;
        return { landed, evidence: landed ? this.story.join('; ') : 'no move found a node, and no trap was met' };
      },
    };
  }

  /** The next episode's election would take in a node that cannot join by itself, and so hide that. */
  private async awaitStragglers(): Promise<void> {
    const { cluster, load } = this;
    for (const node of this.ensemble.present) {
      if ((await cluster.role(node)) !== 'none' || load.faultsInForce > 1 || cluster.data.isDamaged(node)) continue;
      await load.holdBack(async () => void (await noteIfStuck(this.run, node)));
    }
  }

  private async make(move: Move): Promise<void> {
    const { ensemble, cluster } = this;
    switch (move.do) {
      case 'leave':
        return this.leave(move);
      case 'return': {
        const node = ensemble.away.at(move.which === 'first' ? 0 : -1);
        if (node === undefined) return;
        ensemble.recovered = node;
        this.story.push(`let node ${node} back`);
        return this.meet(node, move.trap, () => ensemble.letBack(node));
      }
      case 'elect': {
        if (!(await ensemble.settle()) || cluster.nodes.length === 1) return;
        const leader = ensemble.leader as NodeId;
        this.tell([leader], `deposed node ${leader}`);
        const elect = (): Promise<void> => depose(cluster, leader, (ask) => ensemble.until(ask));
        return this.meet(ensemble.nodeIn(move.who) ?? leader, move.trap, elect);
      }
      case 'trap': {
        const node = ensemble.nodeIn(move.who);
        if (node === undefined) return;
        return this.meet(node, move.trap, async () => {
          await ensemble.letBack(node);
          // The workload alone would take many seconds to make a snapshot due.
          if (isAboutSnapshot(move.trap) && this.changes.length > 0) this.backlog.idle(TOO_MANY_FOR_A_DIFF);
        });
      }
      case 'write':
        if (!(await this.connectBacklog()) || !(await this.backlog.write(move.count, move.bytes))) return;
        this.story.push(`committed ${plural(move.count, 'write')}`);
        this.changes = [...(move.changes ?? [])];
        return this.changes.includes('close') ? this.backlog.addEphemerals() : undefined;
      case 'hush':
        if (!this.hush) this.story.push('held the clients back');
        this.hush ??= cluster.links.hold({ from: 'client', port: 'client' });
        return;
      case 'wait':
        await ensemble.settle();
        return this.run.time.sleep(move.ms);
      case 'look':
        // Clients are let in only after the catch-ups, so that those happen in an epoch with no transaction.
        await ensemble.settle();
        this.endHush();
        return this.load.inspect();
    }
  }

  private async leave({ who, how, after }: Leave): Promise<void> {
    const { ensemble } = this;
    // A node may be lost again before it has recovered. Other roles mean nothing until an election is over.
    if (who !== 'recovered') await ensemble.settle();
    const node = ensemble.nodeIn(who === 'all' ? 'leader' : who);
    if (node === undefined) return;
    let relieve: ((isGone: boolean) => void) | undefined;
    if (after && ensemble.hasQuorum()) {
      const writes = after.writes > 0 && (await this.connectBacklog()) ? after.writes : 0;
      relieve = this.hamper(node, after.handicap);
      void this.backlog.write(writes, after.bytes);
      await this.run.time.sleep(after.ms);
    }
    if (how !== 'stays') {
      const nodes = who === 'all' ? ensemble.present : [node];
      await ensemble.sendAway(nodes, how);
      this.tell(nodes, `${DEPARTURES[how]} ${describeNodes(nodes)}`);
    }
    relieve?.(how !== 'stays');
  }

  /** Gives a function that ends the handicap. Packets held for a node that has gone die with its connections. */
  private hamper(node: NodeId, handicap: Handicap): (isGone: boolean) => void {
    const { cluster, ensemble } = this;
    if (handicap === 'unlogged') {
      const rule = cluster.addDiskRule(node, { roles: ['log'], operations: ['sync'], effect: { kind: 'block' } });
      this.tell([node], `blocked the log of node ${node}`);
      return () => rule.lift();
    }
    const hearer = handicap === 'heard-by-one' ? ensemble.nodeIn('recovered') : undefined;
    const others = cluster.nodes.filter((other) => other !== node && other !== hearer);
    const ends = handicap === 'deaf' ? { from: others, to: node } : { from: node, to: others };
    const packets = { ...ends, port: 'quorum' } as const;
    const rule = cluster.links.hold(packets);
    const exception = hearer === undefined ? '' : `, but for those to node ${hearer}`;
    this.tell([node], `held the packets ${handicap === 'deaf' ? 'to' : 'from'} node ${node}${exception}`);
    return (isGone) => {
      if (isGone) cluster.links.refuse(packets).lift();
      rule.lift();
    };
  }

  /** Arms the trap and calls `begin`, which starts a recovery. Waits until the trap springs, or the node is past it. */
  private async meet(node: NodeId, trap: Trap | undefined, begin: () => Promise<void>): Promise<void> {
    if (!trap) return begin();
    const { cluster, ensemble } = this;
    const { time } = this.run;
    ensemble.recovered = node;
    const greetings = cluster.links.watch({ type: ['LEADERINFO', 'NEWLEADER'] });
    const armed = arm(trap, node, cluster);
    const beginning = begin();
    const lingerMs = LINGER_TICKS[isAboutSnapshot(trap) && 'file' in trap ? 'snapshot' : 'log'] * cluster.timing.tickMs;
    let servingSince: number | undefined;
    await time.scope(async (waiting) => {
      const passes = beginning.then(() =>
        waiting.poll({ everyMs: POLL_MS, withinMs: ensemble.patienceMs }, async () => {
          if (armed.isSprung() || cluster.state(node) === 'down' || !ensemble.hasQuorum()) return true;
          if (servingSince === undefined && (await cluster.role(node)) !== 'none') servingSince = time.now();
          return time.now() - (servingSince ?? Infinity) > lingerMs;
        }),
      );
      await Promise.race([waiting.untilStopped(passes), armed.sprung ?? new Promise(() => {})]);
    });
    greetings.stop();
    ensemble.leader = (greetings.seen.at(-1)?.from as NodeId | undefined) ?? ensemble.leader;
    if (armed.isSprung()) await this.strike(node, trap);
    armed.disarm();
    await beginning;
    // A node that survives the failed fsync needs a moment to leave the ensemble, and the next move must come after that.
    if (armed.isSprung() && trap.effect === 'stall-and-fail') await time.sleep(cluster.timing.tickMs);
  }

  private async strike(node: NodeId, trap: Trap): Promise<void> {
    const { cluster, ensemble } = this;
    const { time } = this.run;
    const changes = this.changes.splice(0);
    if (changes.length > 0) this.story.push(`sent ${changes.join(', ')}`);
    // A node that is held may be what these wait for.
    void time.untilStopped(this.backlog.change(changes));
    if (trap.afterMs > 0) await time.sleep(trap.afterMs);
    const crashes = trap.effect.startsWith('crash');
    if (crashes) await time.within(ensemble.patienceMs, cluster.ended(node));
    if (crashes || trap.blow === 'kill') await ensemble.sendAway([node], 'crash');
    const leaders = trap.blow.endsWith('leader') && ensemble.leader !== undefined ? [ensemble.leader] : [];
    await ensemble.sendAway(leaders, trap.blow === 'kill-leader' ? 'crash' : 'cut-off');
    this.tell([node, ...leaders], `node ${node} ${describeTrap(trap)}`);
  }

  private async connectBacklog(): Promise<boolean> {
    const isSettled = await this.ensemble.settle();
    this.endHush();
    return isSettled && this.backlog.connect(this.ensemble.leader as NodeId);
  }

  private endHush(): void {
    this.hush?.lift();
    this.hush = undefined;
  }

  private tell(nodes: NodeId[], deed: string): void {
    for (const node of nodes) this.struck.add(node);
    this.story.push(deed);
  }
}
