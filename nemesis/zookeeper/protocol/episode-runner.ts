import type { Cluster } from '../../../harness/cluster.js';
import type { Strike } from '../../../harness/nemesis.js';
import type { NodeId } from '../../../history/ids.js';
import { majorityOf } from '../../../history/ids.js';
import type { ZooKeeperRun } from '../../../systems/zookeeper/client/clients.js';
import { commitPastDiff, cutOff, depose, TOO_MANY_FOR_A_DIFF, whileUnheard } from '../../../systems/zookeeper/moves.js';
import { describeNodes, leaderFirst, MISSED } from '../../aim.js';
import type { Episode } from './episode.js';
import { arm, describeTrap, type Trap } from './traps.js';

const POLL_MS = 40;
/** Long enough for a leader to log what nobody else hears of. */
const ALONE_TICKS = 1.5;
const SNAPSHOT_PATIENCE_TICKS = 6;

/** Plays one episode. Every wait is bounded, and a trap that the recovery never comes to is passed over. */
export class EpisodeRunner {
  private readonly cluster: Cluster;
  private readonly tickMs: number;
  /** What really happened, in order. */
  private readonly story: string[] = [];
  private readonly struck = new Set<NodeId>();
  private leader!: NodeId;
  private victim!: NodeId;
  private bystander?: NodeId;
  private reconnect?: () => void;

  constructor(
    private readonly episode: Episode,
    private readonly run: ZooKeeperRun,
  ) {
    this.cluster = run.cluster;
    this.tickMs = run.cluster.timing.tickMs;
  }

  async play(): Promise<Strike> {
    const { episode, cluster, run } = this;
    const running = (await leaderFirst(episode.order, cluster, run.time)).filter(
      (node) => cluster.state(node) === 'running',
    );
    const [leader, follower, other] = running;
    if (leader === undefined) return MISSED;
    this.leader = leader;
    this.victim = episode.departure === 'deposed' ? leader : (follower ?? leader);
    this.bystander = episode.bystander === 'stays' || episode.departure === 'stays' ? undefined : other;
    this.struck.add(this.victim);

    if (episode.departure !== 'stays') await this.beAway();
    for (const trap of episode.traps) await this.meet(trap);
    await this.followUp();
    const nodes = [...this.struck];
    return {
      nodes,
      heal: async () => {
        await this.bringBack(nodes);
        return { landed: this.story.length > 0, evidence: this.story.join('; ') || `node ${this.victim} met no trap` };
      },
    };
  }

  private async beAway(): Promise<void> {
    const { episode, cluster, victim, leader } = this;
    const { time } = this.run;
    const bystanders = this.bystander === undefined ? [] : [this.bystander];
    if (episode.bystander === 'leaves-first') {
      await this.kill(bystanders);
      await time.sleep(episode.awayMs);
    }
    if (episode.departure === 'crash') await this.kill([victim]);
    else if (episode.departure === 'cut-off') {
      this.reconnect = cutOff(cluster, victim);
      this.story.push(`cut node ${victim} off`);
    } else {
      await this.killAfterSilence(leader, [], episode.departure === 'blackout' ? cluster.nodes : [leader]);
      const returning = [...this.struck].filter((node) => node !== victim && node !== this.bystander);
      await Promise.all(returning.map((node) => cluster.start(node)));
    }
    const others = cluster.nodes.filter((node) => node !== victim && cluster.state(node) === 'running');
    if (this.hasQuorum(others)) await this.moveOn(others);
    await time.sleep(episode.awayMs);
    if (episode.bystander === 'leaves-last') await this.kill(bystanders);
  }

  /** What a quorum does while the victim is away. */
  private async moveOn(others: NodeId[]): Promise<void> {
    const { episode, cluster, run } = this;
    if (episode.newEpoch && ['crash', 'cut-off'].includes(episode.departure)) {
      this.struck.add(this.leader);
      await depose(cluster, this.leader, (ask) => this.until(ask));
      this.story.push('forced an election');
    }
    await this.awaitServing(others);
    await this.findLeader();
    const client = run.clients.make('nemesis');
    if (!episode.farBehind || (await client.connect(this.leader)).type !== 'ok') return;
    if (await commitPastDiff(client)) this.story.push(`committed ${TOO_MANY_FOR_A_DIFF} writes`);
    await client.close();
  }

  /** Lets the victim recover with a trap in its way. */
  private async meet(trap: Trap): Promise<void> {
    const { cluster, victim } = this;
    const { time } = this.run;
    const armed = arm(trap, victim, cluster);
    await this.letBack([victim]);
    // A node writes its first log only after it begins to serve. One that stays may be some way from its next snapshot.
    const lingerMs = (this.episode.departure === 'stays' ? SNAPSHOT_PATIENCE_TICKS : 1) * this.tickMs;
    let servingSince: number | undefined;
    await time.scope(async (waiting) => {
      const passes = waiting.poll({ everyMs: POLL_MS, withinMs: this.patienceMs() }, async () => {
        if (armed.isSprung() || cluster.state(victim) === 'down' || !this.hasQuorum()) return true;
        if ((await cluster.role(victim)) !== 'none') servingSince ??= time.now();
        return time.now() - (servingSince ?? Infinity) > lingerMs;
      });
      await Promise.race([waiting.untilStopped(passes), armed.sprung ?? new Promise(() => {})]);
    });
    if (armed.isSprung()) {
      if (trap.afterMs > 0) await time.sleep(trap.afterMs);
      if (trap.effect.startsWith('crash')) await time.within(this.patienceMs(), cluster.ended(victim));
      if (trap.blow === 'kill') await cluster.kill(victim);
      if (trap.blow === 'kill-leader') await cluster.kill(this.leader);
      this.story.push(`node ${victim} ${describeTrap(trap)}`);
    }
    armed.disarm();
    // A node that goes on after a failed write leaves the ensemble first, and what it does then is what matters.
    if (armed.isSprung() && trap.effect === 'stall-and-fail') await time.sleep(this.tickMs);
    if (trap.blow !== 'kill-leader') return;
    this.struck.add(this.leader);
    // Without it there may be no quorum for the victim to recover into.
    if (this.episode.sequel !== 'lose-the-leader') await cluster.start(this.leader);
  }

  private async followUp(): Promise<void> {
    const { episode, cluster, victim } = this;
    const { sequel } = episode;
    if (sequel === 'none' || this.story.length === 0) return;
    const isDown = (node: NodeId): boolean => cluster.state(node) === 'down';
    if (sequel !== 'lose-the-leader' || !(isDown(victim) || isDown(this.leader))) {
      await this.bringBack([victim]);
      await this.run.time.sleep(episode.sequelAfterMs);
      await this.findLeader();
    }
    const { leader } = this;
    if (sequel === 'crash-again') return this.kill([victim]);
    if (leader === victim) return;
    // The node that heard the most wins the election.
    if (sequel === 'take-the-lead') await this.killAfterSilence(leader, [victim], [leader]);
    else await this.kill([leader, victim]);
    await this.bringBack(cluster.nodes.filter((node) => node !== leader && (this.struck.has(node) || !isDown(node))));
  }

  /** For a while only `hearers` get what the leader sends. */
  private async killAfterSilence(leader: NodeId, hearers: NodeId[], killed: NodeId[]): Promise<void> {
    const to = this.cluster.nodes.filter((node) => !hearers.includes(node));
    await whileUnheard(this.cluster, leader, to, async () => {
      await this.run.time.sleep(ALONE_TICKS * this.tickMs);
      const deaf = hearers.length > 0 ? `all but ${describeNodes(hearers)}` : 'all';
      this.story.push(`kept the packets of node ${leader} from ${deaf}`);
      await this.kill(killed);
    });
  }

  private async kill(nodes: NodeId[]): Promise<void> {
    const alive = nodes.filter((node) => this.cluster.state(node) !== 'down');
    for (const node of alive) this.struck.add(node);
    await Promise.all(alive.map((node) => this.cluster.kill(node)));
    if (alive.length > 0) this.story.push(`killed ${describeNodes(alive)}`);
  }

  private async letBack(nodes: NodeId[]): Promise<void> {
    this.reconnect?.();
    await Promise.all(nodes.map((node) => this.cluster.start(node)));
  }

  private async bringBack(nodes: NodeId[]): Promise<void> {
    await this.letBack(nodes);
    await this.awaitServing(nodes);
  }

  private async awaitServing(nodes: NodeId[]): Promise<void> {
    const { cluster } = this;
    const isSettled = async (node: NodeId): Promise<boolean> =>
      cluster.state(node) === 'down' || (await cluster.role(node)) !== 'none';
    await this.until(async () => !this.hasQuorum() || (await Promise.all(nodes.map(isSettled))).every(Boolean));
  }

  /** Without one, nobody will come to serve, and there is nothing to wait for. */
  private hasQuorum(nodes: NodeId[] = this.cluster.nodes): boolean {
    const { voters } = this.cluster.roster;
    const up = nodes.filter((node) => voters.includes(node) && this.cluster.state(node) !== 'down');
    return up.length >= majorityOf(voters.length);
  }

  private async findLeader(): Promise<void> {
    this.leader = (await this.cluster.leader()) ?? this.leader;
  }

  private async until(ask: () => Promise<boolean>): Promise<void> {
    await this.run.time.poll({ everyMs: POLL_MS, withinMs: this.patienceMs() }, ask);
  }

  private patienceMs(): number {
    return this.cluster.timing.initLimit * this.tickMs + (this.run.formationMs ?? 0);
  }
}
