import type { Cluster } from '../../harness/cluster.js';
import type { PacketRules } from '../../harness/net.js';
import { form } from '../../harness/serving.js';
import type { Launch, NodeLayout, Target } from '../../harness/target.js';
import type { Time } from '../../harness/time.js';
import { Trouble } from '../../harness/trouble.js';
import { duration } from '../../history/format.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Notes, Role, Timing } from '../../history/notes.js';
import { addVoter, removeVoter } from '../../nemesis/zookeeper/voters.js';
import type { Client, ConnectOptions } from '../../systems/zookeeper/client/client.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';

export interface Roles {
  leader: NodeId;
  /** In order of id. An ensemble of three has just the first two. */
  followers: [NodeId, NodeId, ...NodeId[]];
}

const STEP_PATIENCE_MS = 15_000;
const HANDSHAKES_IN_A_STEP = 4;
const POLL_MS = 50;
/** An ensemble that takes longer than this to form is on a slow or busy machine. */
const BRISK_FORMATION_MS = 3000;
/** Long enough to outlast any staging, so that no expiry gets in between. */
const LONG_SESSION_MS = 120_000;

/** What a scenario acts through. Its waits have no end of their own: the step around them has. */
export class Stage {
  readonly cluster: Cluster;
  readonly links: PacketRules;
  readonly timing: Timing;
  private clients = 0;

  constructor(
    readonly run: ZooKeeperRun,
    private readonly time: Time,
    /** Whether this run is a control that takes the harmless variant of the steps. */
    readonly harmless: boolean,
    private readonly upgradeTarget?: Target,
  ) {
    this.cluster = run.cluster;
    this.links = run.cluster.links;
    this.timing = run.cluster.timing;
  }

  /** Something that must happen. If it fails or takes too long, the scenario ends and the run is unknown. */
  async step<T>(name: string, work: () => T | Promise<T>, withinMs = this.patienceMs()): Promise<T> {
    const done = await this.perform(name, withinMs, work, 'not-reached');
    if (done) return done.value;
    throw notReached(name, `it did not happen within ${duration(withinMs)}`);
  }

  /**
   * Something that may not happen, as on a release with the fix. Gives undefined if it has not in time. A slow machine
   * is given longer, so that slowness does not pass for a fix.
   */
  async attempt<T>(name: string, withinMs: number, work: () => T | Promise<T>): Promise<T | undefined> {
    return (await this.perform(name, this.stretched(withinMs), work, 'timed-out'))?.value;
  }

  /** The first step of every scenario: starts these nodes and waits until they take writes. */
  async form(nodes: readonly NodeId[] = this.cluster.nodes): Promise<Roles> {
    await form(this.run, nodes);
    return this.step('the ensemble forms', () => this.roles());
  }

  /** Restarts a node on the release of the scenario's `upgradeTo`, and waits until it serves. */
  async upgrade(node: NodeId): Promise<void> {
    if (!this.upgradeTarget) throw new Error('the scenario has no `upgradeTo`');
    this.cluster.install(node, { target: this.upgradeTarget });
    await this.cluster.stop(node);
    await this.cluster.start(node);
    await this.serving(node);
  }

  /** Adds a voter with no data, and gives its id. The scenario needs `membership`. */
  async addVoter(): Promise<NodeId> {
    const { node, isConfirmed } = await addVoter(this.run);
    if (!isConfirmed) throw new Error(`the ensemble did not take node ${node} in`);
    return node;
  }

  async removeVoter(node: NodeId): Promise<void> {
    if (!(await removeVoter(this.run, node))) throw new Error(`the ensemble did not let node ${node} go`);
  }

  /** From their next starts on, the observer gets its transactions from this follower, and not from the leader. */
  observeThrough(observer: NodeId, follower: NodeId): void {
    // A follower does not use its quorum port, so it serves observers there, and the link passes the proxy like any other.
    const portIn = (layout: NodeLayout): number | undefined =>
      (layout.id === follower ? layout.listen : layout.peers.find(({ id }) => id === follower))?.quorum.port;
    for (const node of [observer, follower]) {
      const target = this.cluster.target(node);
      const launch = (layout: NodeLayout): Launch => {
        const usual = target.launch?.(layout) as Launch;
        return {
          ...usual,
          files: { ...usual.files, 'zoo.cfg': `${usual.files['zoo.cfg']}observerMasterPort=${portIn(layout)}\n` },
        };
      };
      this.cluster.install(node, { target: { ...target, launch } });
    }
  }

  /** Waits for one node to lead. All the other voters count as followers, running or not. */
  async roles(): Promise<Roles> {
    const leader = await this.until(() => this.cluster.leader());
    return {
      leader,
      followers: this.cluster.nodes.filter(
        (node) => node !== leader && this.cluster.roster.voters.includes(node),
      ) as Roles['followers'],
    };
  }

  /** Waits until a node says that it serves, without the write that opening a session would be. */
  serving(node: NodeId): Promise<Role> {
    return this.until(async () => {
      const role = await this.cluster.role(node);
      return role !== 'none' && role;
    });
  }

  /** A client with no session yet, whose requests wait as long as a step does. */
  client(name = `client-${++this.clients}`): Client {
    const client = this.run.clients.make(name);
    client.patienceMs = this.patienceMs();
    return client;
  }

  /** A node that is losing its role can leave a handshake unanswered for good, so a step must have time for more. */
  get handshakeMs(): number {
    return this.patienceMs() / HANDSHAKES_IN_A_STEP;
  }

  /** A client with a new session on this node; by default one too long to expire. */
  async session(node: NodeId, options: ConnectOptions & { name?: string } = {}): Promise<Client> {
    const client = this.client(options.name);
    await this.until(
      async () =>
        (await client.connect(node, { timeoutMs: LONG_SESSION_MS, patienceMs: this.handshakeMs, ...options })).type ===
        'ok',
    );
    return client;
  }

  /** Gives the outcome of a request that the staging cannot do without, and fails the step if it did not succeed. */
  async must<O extends { type: string; error?: string }>(request: Promise<O>): Promise<Extract<O, { type: 'ok' }>> {
    const outcome = await request;
    if (outcome.type !== 'ok') throw new Error(`a request ended in ${outcome.error}`);
    return outcome as Extract<O, { type: 'ok' }>;
  }

  /** Asks again and again, until the answer is neither false nor undefined. */
  async until<T>(ask: () => T | false | undefined | Promise<T | false | undefined>): Promise<T> {
    return (await this.time.poll({ everyMs: POLL_MS }, ask)) as T;
  }

  sleep(ms: number): Promise<void> {
    return this.time.sleep(ms);
  }

  /** Leaves the servers time for work of which they give no sign; more of it on a slow machine. */
  allow(ms: number): Promise<void> {
    return this.sleep(this.stretched(ms));
  }

  private stretched(ms: number): number {
    return ms * Math.max(1, (this.run.formationMs ?? 0) / BRISK_FORMATION_MS);
  }

  private patienceMs(): number {
    return STEP_PATIENCE_MS + 3 * (this.run.formationMs ?? 0);
  }

  private async perform<T>(
    name: string,
    withinMs: number,
    work: () => T | Promise<T>,
    ifLate: Notes['step']['outcome'],
  ): Promise<{ value: T } | undefined> {
    const { recorder } = this.run;
    const startedAt = recorder.now();
    try {
      const done = await this.time.within(withinMs, (async () => ({ value: await work() }))());
      recorder.note('step', { name, startedAt, outcome: done ? 'done' : ifLate });
      return done;
    } catch (error) {
      if (this.time.signal.aborted || error instanceof InputError) throw error;
      recorder.note('step', { name, startedAt, outcome: 'not-reached' });
      throw error instanceof Trouble ? error : notReached(name, error instanceof Error ? error.message : `${error}`);
    }
  }
}

function notReached(step: string, why: string): Trouble {
  return new Trouble({
    cause: `The step "${step}" was not reached: ${why}.`,
    nextStep: "See the steps and packets in the report, and the nodes' logs.",
  });
}
