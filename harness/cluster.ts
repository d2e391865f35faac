import type { NodeId } from '../history/ids.js';
import type { Notes, Role, Timing } from '../history/notes.js';
import type { Env } from './env.js';
import type { Links } from './links/links.js';
import { askDirectly } from './probe.js';
import type { Recorder } from './recorder.js';
import type { ActiveDiskRule, ClockSetting, DiskRule, Disks, RunningNode, Runtime } from './runtime.js';
import type { Settings, Target } from './target.js';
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
  /** The present life, or the last. */
  life?: RunningNode;
  /** Resolves when the present life has ended and that is recorded. */
  down: Promise<void>;
  endedBy?: 'killed' | 'stopped';
  /** The disk rules that could crash it, with how often each has been blamed for an end. */
  crashRules: Map<ActiveDiskRule, number>;
}

export interface ClusterParts extends NodeSoftware {
  env: Env;
  time: Time;
  runtime: Runtime;
  links: Links;
  recorder: Recorder;
  nodes: readonly NodeId[];
}

const PROBE_PATIENCE_TICKS = 3;

/** The nodes of a run. Everything that is done to one goes through here, and into the history. */
export class Cluster {
  readonly links: Links;
  readonly timing: Timing;
  private readonly members = new Map<NodeId, Member>();
  private readonly diskRules = new Set<ActiveDiskRule>();
  private readonly bentClocks = new Set<NodeId>();

  constructor(private readonly parts: ClusterParts) {
    const { target, settings } = parts;
    this.links = parts.links;
    this.timing = target.timing(settings);
    for (const node of parts.nodes) {
      const down = Promise.resolve();
      this.members.set(node, { target, settings, state: 'down', role: 'none', down, crashRules: new Map() });
    }
  }

  get nodes(): NodeId[] {
    return [...this.members.keys()];
  }

  state(node: NodeId): NodeState {
    return this.member(node).state;
  }

  /** What the node printed in its present life, or in its last. */
  log(node: NodeId): string[] {
    return this.member(node).life?.log() ?? [];
  }

  /** Resolves when the node's present life has ended, whatever the cause. */
  ended(node: NodeId): Promise<void> {
    return this.member(node).down;
  }

  /** Launches a node that is down, and does not wait for it to serve. */
  async start(node: NodeId, changes: Partial<NodeSoftware> = {}): Promise<void> {
    const { runtime, recorder, time } = this.parts;
    const member = this.member(node);
    time.signal.throwIfAborted();
    if (member.state !== 'down') return;
    Object.assign(member, changes, { state: 'starting', endedBy: undefined });
    try {
      const others = this.nodes.filter((other) => other !== node);
      const peers = await Promise.all(others.map((peer) => this.links.entrances(node, peer)));
      const layout = { id: node, ...(await runtime.place(node)), peers, settings: member.settings };
      member.life = await runtime.start(node, member.target.launch(layout));
    } catch (error) {
      member.state = 'down';
      throw error;
    }
    member.state = 'running';
    member.down = member.life.ended.then(() => this.recordEnd(node));
    this.links.route(node, member.life.dial);
    recorder.note('node', { node, state: 'started', release: member.target.subject.name });
  }

  kill(node: NodeId): Promise<void> {
    return this.end(node, 'killed');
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

  /** Asks the node itself, around the proxy. A node can claim a role before it takes writes, and after. */
  async role(node: NodeId): Promise<Role> {
    const member = this.member(node);
    const { life, target } = member;
    if (!life || member.state === 'down' || member.state === 'starting') return 'none';
    const patienceMs = PROBE_PATIENCE_TICKS * this.timing.tickMs;
    const role = await target.probe((text) => askDirectly(this.parts.env, life.dial.client, text, patienceMs));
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

  setClock(node: NodeId, setting: ClockSetting): void {
    (this.parts.runtime.clocks ?? lacking('clocks')).set(node, setting);
    if (setting.offsetMs !== 0 || setting.driftRate || setting.strobe) this.bentClocks.add(node);
    else this.bentClocks.delete(node);
    this.parts.recorder.note('clock', { node, ...setting });
  }

  addDiskRule(node: NodeId, rule: DiskRule): ActiveDiskRule {
    const active = this.disks().add(node, rule);
    const recordLift = this.parts.recorder.rule({ on: 'disk', node, description: describeDiskRule(rule) });
    const handle: ActiveDiskRule = {
      hits: () => active.hits(),
      lift: (failBlockedWith) => {
        if (!this.diskRules.delete(handle)) return;
        active.lift(failBlockedWith);
        recordLift();
      },
    };
    this.diskRules.add(handle);
    if (rule.effect.kind === 'crash') this.member(node).crashRules.set(handle, 0);
    return handle;
  }

  /** Kills the nodes at one moment, and takes their logs back to the last sync. Gives the bytes that were lost. */
  async cutPower(nodes: readonly NodeId[]): Promise<number> {
    const disks = this.disks();
    await Promise.all(nodes.map((node) => this.kill(node)));
    let lostBytes = 0;
    for (const node of nodes) {
      const bytes = await disks.loseUnsynced(node);
      this.parts.recorder.rule({ on: 'disk', node, description: `power loss: ${bytes} unsynced bytes lost` })();
      lostBytes += bytes;
    }
    return lostBytes;
  }

  /** Lifts every fault that is in force, and starts every node that is down. */
  async heal(): Promise<void> {
    for (const rule of this.diskRules) rule.lift();
    for (const node of this.bentClocks) this.setClock(node, { offsetMs: 0 });
    this.links.heal();
    await Promise.all(this.nodes.map((node) => this.resume(node)));
    await Promise.all(this.nodes.map((node) => this.start(node)));
  }

  private member(node: NodeId): Member {
    const member = this.members.get(node);
    if (!member) throw new RangeError(`There is no node ${node}; the nodes are ${this.nodes.join(', ')}`);
    return member;
  }

  private disks(): Disks {
    return this.parts.runtime.disks ?? lacking('disks');
  }

  private async end(node: NodeId, how: 'killed' | 'stopped'): Promise<void> {
    const member = this.member(node);
    if (member.state === 'running' || member.state === 'paused') {
      member.state = 'ending';
      member.endedBy = how;
      await (how === 'killed' ? member.life?.kill() : member.life?.stop());
    }
    await member.down;
  }

  private recordEnd(node: NodeId): void {
    const member = this.member(node);
    let state: Notes['node']['state'] = member.endedBy ?? 'exited';
    for (const [rule, blamed] of member.crashRules) {
      if (rule.hits() > blamed) state = 'crashed';
      member.crashRules.set(rule, rule.hits());
    }
    member.state = 'down';
    this.links.route(node, undefined);
    this.parts.recorder.note('node', { node, state, log: state === 'exited' ? this.log(node) : undefined });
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
