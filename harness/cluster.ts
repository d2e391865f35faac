import type { NodeId } from '../history/ids.js';
import type { Exit, Notes, Role, Timing } from '../history/notes.js';
import { TAKEN_PORT } from '../history/server-log.js';
import type { Address, Env } from './env.js';
import type { Entry, Names, Net, PacketRules } from './net.js';
import { ANY_PEER } from './net.js';
import { askDirectly } from './probe.js';
import type { Recorder } from './recorder.js';
import type { Roster } from './roster.js';
import type { ActiveDiskRule, ClockSetting, DiskRule, Disks, RunningNode, Runtime } from './runtime.js';
import { WRITE_BACK_MS } from './runtime.js';
import { StoredData } from './stored-data.js';
import type { NodeLayout, Peer, Settings, Target } from './target.js';
import { threadDeathListener } from './thread-deaths.js';
import type { Time } from './time.js';
import { Trouble } from './trouble.js';

export type NodeState = 'down' | 'starting' | 'running' | 'paused' | 'ending';

/** What a node runs. It belongs to the node, and can change when the node restarts. */
export interface NodeSoftware {
  target: Target;
  settings: Settings;
}

interface Member extends NodeSoftware {
  state: NodeState;
  role: Role;
  /** Its release, its settings or its list of members has changed since it last started. */
  isOutdated?: boolean;
  /** The faults that keep it down. `start` waits until none does. */
  holds: Set<symbol>;
  /** The present life, or the last. */
  life?: RunningNode;
  /** Its client port. */
  address?: Address;
  enter?: Entry;
  /** Resolves when the present life has ended and that is recorded. */
  down: Promise<void>;
  endedBy?: 'killed' | 'stopped';
  exit?: Exit;
  /** A port that it could not bind in its last life, because another program held it. */
  takenPort?: number;
  /** The disk rules that can end it, each with the hits that it had when the present life began. */
  fatalRules: Map<ActiveDiskRule, { hitsBefore: number; effect: 'crash' | 'fail' }>;
}

export interface ClusterParts extends NodeSoftware {
  env: Env;
  time: Time;
  runtime: Runtime;
  net: Net;
  recorder: Recorder;
  roster: Roster;
  /** Whether members change by `reconfig`, so that nodes keep their own lists. */
  isDynamic: boolean;
}

const PROBE_PATIENCE_TICKS = 3;
/** In syncLimits: longer than any fault lasts. */
const FAULT_PATIENCE_LIMITS = 5;

/** The nodes of a run. Everything that is done to one goes through here, and into the history. */
export class Cluster {
  readonly net: Net;
  readonly timing: Timing;
  readonly roster: Roster;
  readonly data: StoredData;
  private writtenBackAt = -Infinity;
  private readonly members = new Map<NodeId, Member>();
  private readonly diskRules = new Set<ActiveDiskRule>();
  private readonly bentClocks = new Set<NodeId>();

  constructor(private readonly parts: ClusterParts) {
    const { target, settings } = parts;
    this.net = parts.net;
    this.roster = parts.roster;
    this.data = new StoredData(parts.runtime.data, parts.recorder);
    this.timing = target.timing(settings);
    for (const node of parts.roster.everyone) {
      const down = Promise.resolve();
      this.members.set(node, {
        target,
        settings,
        state: 'down',
        role: 'none',
        down,
        holds: new Set(),
        fatalRules: new Map(),
      });
    }
  }

  get links(): PacketRules {
    if (this.net.packets) return this.net.packets;
    throw new Trouble({ cause: "This runtime's network reads no packets.", nextStep: 'Choose another --runtime.' });
  }

  get names(): Names {
    return this.net.names ?? lacking('addresses');
  }

  /** The present members, observers included. */
  get nodes(): NodeId[] {
    return this.roster.members;
  }

  target(node: NodeId): Target {
    return this.member(node).target;
  }

  state(node: NodeId): NodeState {
    return this.member(node).state;
  }

  /** Whether the node is down by its own doing. */
  hasExited(node: NodeId): boolean {
    const { state, life, endedBy } = this.member(node);
    return state === 'down' && life !== undefined && endedBy === undefined;
  }

  /** How the node's last life ended, and whether another program had one of its ports. */
  lastEnd(node: NodeId): Pick<Member, 'exit' | 'takenPort'> {
    return this.member(node);
  }

  /** What the node printed in its present life, or in its last. */
  log(node: NodeId): string[] {
    return this.member(node).life?.log() ?? [];
  }

  /** Resolves when the node's present life has ended, whatever the cause. */
  ended(node: NodeId): Promise<void> {
    return this.member(node).down;
  }

  /** Launches a member that is down, and does not wait for it to serve. */
  async start(node: NodeId, changes: Partial<NodeSoftware> = {}): Promise<void> {
    const { runtime, recorder, time } = this.parts;
    const member = this.member(node);
    if (member.holds.size > 0) await time.poll({ everyMs: 5 }, () => member.holds.size === 0);
    time.signal.throwIfAborted();
    if (member.state !== 'down' || !this.nodes.includes(node)) return;
    Object.assign(member, changes, { state: 'starting', endedBy: undefined, isOutdated: false });
    const { target, settings } = member;
    for (const [rule, blame] of member.fatalRules) blame.hitsBefore = rule.hits();
    try {
      if (target.launch) {
        const launch = target.launch(await this.layoutOf(node));
        this.data.launched(node, launch);
        member.life = await runtime.start(node, launch);
      }
    } catch (error) {
      member.state = 'down';
      throw error;
    }
    const { life } = member;
    const ports = life?.dial ?? { client: target.running?.addresses[node - 1] };
    const enter = ports.client && target.access?.entryTo(ports.client, settings);
    Object.assign(member, { state: 'running', address: ports.client, enter });
    if (life) member.down = life.ended.then((exit) => this.recordEnd(node, exit));
    life?.follow?.(
      threadDeathListener(time.clock, (lines) =>
        recorder.note('exception', { node, lines, diskErrors: this.diskErrorsOf(node) }),
      ),
    );
    this.net.route(node, ports, enter);
    recorder.note('node', { node, state: 'started', release: target.subject.name });
  }

  /** Changes what a node runs from its next start on. With no changes, it just marks the node for `refresh`. */
  install(node: NodeId, changes: Partial<NodeSoftware> = {}): void {
    Object.assign(this.member(node), changes, { isOutdated: true });
  }

  /** Restarts a node to take up what was installed. One that a fault has paused or ended is left to that fault first. */
  async refresh(node: NodeId): Promise<void> {
    const member = this.member(node);
    const { tickMs, syncLimit } = this.timing;
    const patience = { everyMs: tickMs / 4, withinMs: FAULT_PATIENCE_LIMITS * syncLimit * tickMs };
    await this.parts.time.poll(patience, () => !member.isOutdated || member.state === 'running');
    if (!member.isOutdated) return;
    await this.stop(node);
    await this.start(node);
  }

  kill(node: NodeId): Promise<void> {
    return this.end(node, 'killed');
  }

  /** Kills the nodes at one moment, and keeps them down: `start` waits until the returned function is called. */
  async holdDown(nodes: readonly NodeId[]): Promise<() => void> {
    const hold = Symbol('hold');
    for (const node of nodes) this.member(node).holds.add(hold);
    await Promise.all(nodes.map((node) => this.kill(node)));
    return () => {
      for (const node of nodes) this.member(node).holds.delete(hold);
    };
  }

  /** Asks the node to end, as a service manager does. */
  stop(node: NodeId): Promise<void> {
    return this.end(node, 'stopped');
  }

  async pause(node: NodeId): Promise<void> {
    const member = this.member(node);
    if (member.state !== 'running') return;
    member.state = 'paused';
    this.parts.recorder.note('node', { node, state: 'paused' });
    await member.life?.pause();
  }

  async resume(node: NodeId): Promise<void> {
    const member = this.member(node);
    if (member.state !== 'paused') return;
    member.state = 'running';
    await member.life?.resume();
    this.parts.recorder.note('node', { node, state: 'resumed' });
  }

  /** Asks the node itself, around the net's rules. A node can claim a role before it takes writes, and after. */
  async role(node: NodeId): Promise<Role> {
    const member = this.member(node);
    const { life, address, enter, target } = member;
    if (!address || member.state === 'down' || member.state === 'starting') return 'none';
    const patienceMs = PROBE_PATIENCE_TICKS * this.timing.tickMs;
    const { env, runtime } = this.parts;
    const network = runtime.dial ? { ...env.network, dial: runtime.dial } : env.network;
    const role = await target.probe((text) => askDirectly({ ...env, network }, address, text, patienceMs, enter));
    if (member.life !== life || this.state(node) === 'down') return 'none';
    this.recordRole(node, role);
    return role;
  }

  /** The node that claims to lead, if there is exactly one. */
  async leader(): Promise<NodeId | undefined> {
    const running = this.nodes.filter((node) => this.state(node) === 'running');
    const roles = await Promise.all(running.map((node) => this.role(node)));
    const leaders = running.filter((_, at) => roles[at] === 'leader' || roles[at] === 'standalone');
    return leaders.length === 1 ? leaders[0] : undefined;
  }

  /** Whether some node had a role when it was last asked. This asks none. */
  get seemsToServe(): boolean {
    return this.nodes.some((node) => this.member(node).role !== 'none');
  }

  setClock(node: NodeId, setting: ClockSetting): void {
    (this.parts.runtime.clocks ?? lacking('clocks')).set(node, setting);
    if (setting.offsetMs !== 0 || setting.driftRate || setting.strobe) this.bentClocks.add(node);
    else this.bentClocks.delete(node);
    this.parts.recorder.note('clock', { node, ...setting });
  }

  addDiskRule(node: NodeId, rule: DiskRule): ActiveDiskRule {
    const active = this.disks().add(node, rule);
    const recordLift = this.parts.recorder.rule({ on: 'disk', node, description: describeDiskRule(rule) });
    const { fatalRules } = this.member(node);
    const handle: ActiveDiskRule = {
      hits: () => active.hits(),
      lift: (failBlockedWith) => {
        if (!this.diskRules.delete(handle)) return;
        if (failBlockedWith) fatalRules.set(handle, { hitsBefore: 0, effect: 'fail' });
        active.lift(failBlockedWith);
        recordLift();
      },
    };
    this.diskRules.add(handle);
    const { kind: effect } = rule.effect;
    if (effect === 'crash' || effect === 'fail') fatalRules.set(handle, { hitsBefore: 0, effect });
    return handle;
  }

  /** Counts all writes so far as safe from a power loss, as they would be in an ensemble that has run for long. */
  writeBack(): void {
    this.writtenBackAt = this.parts.time.now();
  }

  /** Kills the nodes at one moment, and undoes what they had not synced. Gives the bytes that were lost. */
  async cutPower(nodes: readonly NodeId[]): Promise<number> {
    const { time, recorder } = this.parts;
    const disks = this.disks();
    const release = await this.holdDown(nodes);
    let lostBytes = 0;
    try {
      for (const node of nodes) {
        const bytes = await disks.loseUnsynced(node, Math.min(WRITE_BACK_MS, time.now() - this.writtenBackAt));
        recorder.rule({ on: 'disk', node, description: `power loss: ${bytes} unsynced bytes lost` })();
        lostBytes += bytes;
      }
    } finally {
      release();
    }
    return lostBytes;
  }

  /** Lifts every fault that is in force, and starts every node that is down. */
  async heal(): Promise<void> {
    for (const rule of this.diskRules) rule.lift();
    for (const node of this.bentClocks) this.setClock(node, { offsetMs: 0 });
    this.net.heal();
    // A fault that ran into trouble never came to release its nodes.
    for (const { holds } of this.members.values()) holds.clear();
    await Promise.all(this.nodes.map((node) => this.resume(node)));
    await Promise.all(this.nodes.map((node) => this.start(node)));
  }

  private member(node: NodeId): Member {
    const member = this.members.get(node);
    if (!member) throw new RangeError(`There is no node ${node}; the nodes are ${this.nodes.join(', ')}`);
    return member;
  }

  private async layoutOf(id: NodeId): Promise<NodeLayout> {
    const { everyone, members, observers, joiner } = this.roster;
    const { settings, life, target } = this.member(id);
    const from = target.sharesAddresses ? ANY_PEER : id;
    const peerOf = async (to: NodeId): Promise<Peer> => ({
      id: to,
      quorum: await this.net.address(from, to, 'quorum'),
      election: await this.net.address(from, to, 'election'),
    });
    const entrances = (nodes: readonly NodeId[]): Promise<Peer[]> =>
      Promise.all(nodes.filter((other) => other !== id).map(peerOf));
    const layout = {
      id,
      peers: await entrances(members),
      advertised: target.sharesAddresses || this.net.names ? await peerOf(id) : undefined,
      observers,
      settings,
      ...(await this.parts.runtime.place(id)),
    };
    if (!this.parts.isDynamic) return layout;
    // Until it is admitted, the list that a joiner hears of and stores lacks itself, and would stop it from starting.
    const keepsItsList = life !== undefined && id !== joiner;
    const spares = await entrances(everyone.filter((node) => !members.includes(node)));
    return { ...layout, dynamic: { spares, keepsItsList } };
  }

  private disks(): Disks {
    return this.parts.runtime.disks ?? lacking('disks');
  }

  private async end(node: NodeId, how: 'killed' | 'stopped'): Promise<void> {
    const member = this.member(node);
    if (member.state === 'starting') await this.parts.time.poll({ everyMs: 5 }, () => this.state(node) !== 'starting');
    if (member.state === 'running' || member.state === 'paused') {
      member.state = 'ending';
      member.endedBy = how;
      await (how === 'killed' ? member.life?.kill() : member.life?.stop());
    }
    await member.down;
  }

  private diskErrorsOf(node: NodeId): number {
    return this.hitsInThisLife(node, 'fail') + Number(this.data.isDamaged(node));
  }

  private hitsInThisLife(node: NodeId, wanted: 'crash' | 'fail'): number {
    return [...this.member(node).fatalRules].reduce(
      (sum, [rule, { hitsBefore, effect }]) => sum + (effect === wanted ? rule.hits() - hitsBefore : 0),
      0,
    );
  }

  private async recordEnd(node: NodeId, exit: Exit | undefined): Promise<void> {
    const { runtime, recorder } = this.parts;
    const member = this.member(node);
    const log = this.log(node);
    const takenPort = log.some((line) => TAKEN_PORT.test(line)) ? await runtime.takenPort?.(node) : undefined;
    // A node that our SIGKILL did not end had ended a moment before.
    const wasForestalled = member.endedBy === 'killed' && exit !== undefined && exit !== 'SIGKILL';
    let state: Notes['node']['state'] = wasForestalled ? 'exited' : (member.endedBy ?? 'exited');
    if (this.hitsInThisLife(node, 'crash') > 0) state = 'crashed';
    Object.assign(member, { state: 'down', exit, takenPort });
    this.net.route(node, undefined);
    const circumstances = state === 'exited' && { log, diskErrors: this.diskErrorsOf(node) };
    recorder.note('node', { node, state, exit, takenPort, ...circumstances });
    this.recordRole(node, 'none');
  }

  private recordRole(node: NodeId, role: Role): void {
    const member = this.member(node);
    if (member.role !== role) this.parts.recorder.note('role', { node, role });
    member.role = role;
  }
}

function lacking(ability: string): never {
  throw new Trouble({
    cause: `A fault needs control of the nodes' ${ability}, which this run did not ask its runtime for.`,
    nextStep: `Add "${ability}" to the \`needs\` of the scenario or nemesis.`,
  });
}

function describeDiskRule({ effect, operations, roles, namePrefix }: DiskRule): string {
  const what = `${operations.join(' or ')} of ${namePrefix ?? `the ${roles.join(' or ')}`}`;
  switch (effect.kind) {
    case 'delay':
      return `delay each ${what} by ${effect.ms} ms`;
    case 'block':
      return `block the ${what}`;
    case 'fail':
      return `fail the ${what} with ${effect.error}`;
    case 'crash':
      return `crash ${effect.when} the ${what}`;
  }
}
