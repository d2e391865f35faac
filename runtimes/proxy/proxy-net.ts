import { type Address, type Listener, LOOPBACK, type Network, type Socket } from '../../harness/env.js';
import type { Directions, Entry, Net, NetOptions, PacketRules, TraceLevel, Wire } from '../../harness/net.js';
import type { Decoder } from '../../harness/packets.js';
import { describeFilters, matcherOf, type Packet, type PacketFilters } from '../../harness/packets.js';
import type { NodeId } from '../../history/ids.js';
import type { Party, Port } from '../../history/notes.js';
import { Relay, type RelayHost, type Route } from './relay.js';
import { type Effect, Rule, Watch } from './rules.js';
import { socketPair } from './socket-pair.js';

const passBytes: Decoder = (bytes) => [{ content: { type: 'BYTES' }, bytes }];

const UNREAD_WIRE: Wire = {
  decoders: () => [passBytes, passBytes],
  packetOf: (direction, content) => ({ ...direction, ...content }),
  noteOf: ({ from, to, port, type }, fate) => (fate === 'passed' ? undefined : { from, to, port, packet: type, fate }),
};

interface ProxyOptions extends NetOptions {
  /** For a user's program that cannot reach our loopback. */
  listenForProgram?(node: NodeId, onAccept: (socket: Socket) => void): Promise<Listener>;
}

const REDIAL_EVERY_MS = 25;
const REDIAL_FOR_MS = 3000;

/** A net in which every link is a port of ours, which passes packets on as its rules allow. */
export class ProxyNet implements Net, PacketRules {
  readonly packets = this;
  trace: TraceLevel = 'moments';
  private programConnections = 0;
  private readonly addresses = new Map<NodeId, Partial<Record<Port, Address>> | undefined>();
  private readonly entries = new Map<NodeId, Entry | undefined>();
  private readonly listeners = new Map<string, Promise<Listener>>();
  private readonly relays = new Set<Relay>();
  private readonly rules = new Set<Rule>();
  private readonly watches = new Set<Watch>();
  private readonly hearers: ((packet: Packet) => void)[] = [];
  private readonly relayHost: RelayHost;

  /** `nodesNetwork` is the one that the nodes are on. Clients are on our own. */
  constructor(
    private readonly options: ProxyOptions,
    private readonly nodesNetwork: Network = options.env.network,
  ) {
    const { env, recorder, wire = UNREAD_WIRE } = options;
    this.relayHost = {
      clock: env.clock,
      wire,
      rules: this.rules,
      trace: (packet, fate) => {
        const note = wire.noteOf(packet, fate, this.trace);
        if (note) recorder.note('packet', note);
      },
      arrived: (packet) => {
        for (const hear of this.hearers) hear(packet);
        for (const watch of this.watches) watch.observe(packet);
      },
      reach: (route, isWanted) => this.reach(route, isWanted),
      forget: (relay) => this.relays.delete(relay),
    };
  }

  block(directions: Directions, how: 'drop' | 'reset'): Rule {
    return how === 'drop' ? this.hold(directions) : this.refuse(directions);
  }

  hold(filters: PacketFilters): Rule {
    return this.addRule(filters, { kind: 'hold' }, 'hold');
  }

  delay(filters: PacketFilters, ms: number): Rule {
    return this.addRule(filters, { kind: 'delay', ms }, `delay by ${ms} ms`);
  }

  cutAt(filters: PacketFilters, { times = 1, spare }: { times?: number; spare?: Party } = {}): Rule {
    return this.addRule(filters, { kind: 'cut', times, spare }, 'cut at');
  }

  refuse(filters: PacketFilters, { spare }: { spare?: Party } = {}): Rule {
    const rule = this.addRule(filters, { kind: 'cut', times: Infinity, spare }, 'refuse');
    const matches = matcherOf(filters);
    for (const relay of this.relays) {
      const packet = relay.pipes.map(({ direction }) => ({ ...direction, type: 'CLOSE' as const })).find(matches);
      if (!packet || relay.isHalfOpen) continue;
      rule.count(packet);
      this.relayHost.trace(packet, 'cut');
      relay.cut(spare);
    }
    return rule;
  }

  watch(filters: PacketFilters): Watch {
    const watch: Watch = new Watch(filters, () => this.watches.delete(watch));
    this.watches.add(watch);
    return watch;
  }

  listen(listener: (packet: Packet) => void): void {
    this.hearers.push(listener);
  }

  /** Spared parties now learn that they were cut off. */
  heal(): void {
    for (const rule of this.rules) rule.lift();
    for (const relay of this.relays) if (relay.isHalfOpen) relay.cut();
    this.watches.clear();
  }

  route(node: NodeId, addresses: Partial<Record<Port, Address>> | undefined, enter?: Entry): void {
    this.addresses.set(node, addresses);
    if (addresses) this.entries.set(node, enter);
  }

  async address(from: Party, to: NodeId, port: Port, copy?: number): Promise<Address> {
    const key = `${from} ${to} ${port} ${copy}`;
    const accept = (socket: Socket): void => {
      const program = copy === undefined ? undefined : { copy, connection: ++this.programConnections };
      this.accept({ from, to, port, ...(program && { program }) }, socket);
    };
    const network = from === 'client' ? this.options.env.network : this.nodesNetwork;
    const listener =
      this.listeners.get(key) ??
      (copy === undefined ? undefined : this.options.listenForProgram?.(to, accept)) ??
      network.listen(LOOPBACK, accept);
    this.listeners.set(key, listener);
    return (await listener).address;
  }

  connectClient(to: NodeId): Socket | undefined {
    if (!this.addresses.get(to)) return undefined;
    const [clientEnd, proxyEnd] = socketPair();
    this.accept({ from: 'client', to, port: 'client' }, proxyEnd);
    return clientEnd;
  }

  async close(): Promise<void> {
    this.addresses.clear();
    for (const listener of await Promise.allSettled(this.listeners.values())) {
      if (listener.status === 'fulfilled') listener.value.close();
    }
    for (const relay of this.relays) relay.cut();
  }

  private accept(route: Route, socket: Socket): void {
    const isClients = route.port === 'client';
    const { dialler = socket, enter } = (isClients ? undefined : this.options.intercept?.(socket)) ?? {};
    const onward: Entry = (reached) => (isClients ? this.entries.get(route.to) : enter)?.(reached) ?? reached;
    const relay = new Relay(route, this.relayHost.wire.decoders(route.port), this.relayHost, onward);
    this.relays.add(relay);
    relay.accept(dialler);
  }

  /**
   * A follower may dial a new leader before that listens. It would retry a refused connection, but not one that we
   * accepted and then closed, so we do its retrying for it.
   */
  private async reach({ to, port }: Route, isWanted: () => boolean): Promise<Socket | undefined> {
    const { clock } = this.options.env;
    const giveUpAt = clock.now() + (port === 'quorum' ? REDIAL_FOR_MS : 0);
    do {
      const address = this.addresses.get(to)?.[port];
      if (!address) return undefined;
      const socket = await this.nodesNetwork.dial(address).catch(() => undefined);
      if (socket || clock.now() >= giveUpAt) return socket;
      await new Promise<void>((resolve) => clock.after(REDIAL_EVERY_MS, resolve));
    } while (isWanted());
    return undefined;
  }

  private addRule(filters: PacketFilters, effect: Effect, verb: string): Rule {
    const recordLift = this.options.recorder.rule({ on: 'links', description: `${verb} ${describeFilters(filters)}` });
    const changed = (): void => {
      for (const relay of this.relays) for (const pipe of relay.pipes) pipe.pump();
    };
    const remove = (lifted: Rule): void => {
      if (!this.rules.delete(lifted)) return;
      recordLift();
      changed();
    };
    const rule = new Rule(filters, effect, { changed, remove });
    this.rules.add(rule);
    changed();
    return rule;
  }
}
