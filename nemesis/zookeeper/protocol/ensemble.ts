import type { Cluster } from '../../../harness/cluster.js';
import type { NodeId } from '../../../history/ids.js';
import { majorityOf } from '../../../history/ids.js';
import type { ZooKeeperRun } from '../../../systems/zookeeper/client/clients.js';
import { cutOff } from '../../../systems/zookeeper/moves.js';
import { inOrder } from '../../aim.js';
import type { Leave, Role } from './episode.js';

/** The ensemble as an episode sees it: who is away, and who fills each role. Every wait is bounded. */
export class Ensemble {
  /** As last seen. */
  leader?: NodeId;
  /** The node that last returned or met a trap. */
  recovered?: NodeId;
  /** The nodes that are away, in the order of leaving, each with the function that reconnects it. */
  private readonly absences = new Map<NodeId, () => void>();
  private readonly cluster: Cluster;

  constructor(
    private readonly run: ZooKeeperRun,
    private readonly order: NodeId[],
  ) {
    this.cluster = run.cluster;
  }

  get away(): NodeId[] {
    return [...this.absences.keys()];
  }

  get present(): NodeId[] {
    const { cluster } = this;
    return inOrder(this.order, cluster).filter((node) => !this.absences.has(node) && cluster.state(node) === 'running');
  }

  get patienceMs(): number {
    return this.cluster.timing.initLimit * this.cluster.timing.tickMs + (this.run.formationMs ?? 0);
  }

  /** Where nobody leads, a node that is present stands in. */
  nodeIn(role: Role): NodeId | undefined {
    const { present, leader, recovered } = this;
    if (role === 'recovered' && recovered !== undefined) return recovered;
    if (role === 'leader') return present.find((node) => node === leader) ?? present[0];
    const followers = present.filter((node) => node !== leader);
    return followers.find((node) => node !== recovered) ?? followers[0] ?? present[0];
  }

  /** Without one, nobody will come to serve, and there is nothing to wait for. */
  hasQuorum(): boolean {
    const { voters } = this.cluster.roster;
    return this.present.filter((node) => voters.includes(node)).length >= majorityOf(voters.length);
  }

  async sendAway(nodes: NodeId[], how: Exclude<Leave['how'], 'stays'>): Promise<void> {
    const { cluster } = this;
    for (const node of nodes) {
      const isCut = how === 'cut-off' || how === 'unaware';
      const reconnect = this.absences.get(node) ?? (isCut && cutOff(cluster, node, { unaware: how === 'unaware' }));
      this.absences.set(node, reconnect || (() => {}));
    }
    if (how === 'power-loss') await cluster.cutPower(nodes);
    else if (how === 'crash') await Promise.all(nodes.map((node) => cluster.kill(node)));
  }

  /** It does not wait for the node to serve. */
  async letBack(node: NodeId): Promise<void> {
    this.absences.get(node)?.();
    this.absences.delete(node);
    // A server may purge its older files as it starts, and no real one has three snapshots that are seconds old.
    if (this.cluster.state(node) === 'down') this.cluster.writeBack();
    await this.cluster.start(node);
  }

  /** Waits until all who are present serve under one leader. Gives whether they do. */
  async settle(): Promise<boolean> {
    let isSettled = false;
    await this.until(async () => {
      if (!this.hasQuorum()) return true;
      const { present } = this;
      const roles = await Promise.all(present.map((node) => this.cluster.role(node)));
      const leaders = present.filter((_, at) => roles[at] === 'leader' || roles[at] === 'standalone');
      if (leaders.length === 1) this.leader = leaders[0];
      isSettled = leaders.length === 1 && !roles.includes('none');
      return isSettled;
    });
    return isSettled;
  }

  async until(ask: () => Promise<boolean>): Promise<void> {
    await this.run.time.poll({ everyMs: this.cluster.timing.tickMs / 2, withinMs: this.patienceMs }, ask);
  }
}
