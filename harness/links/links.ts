import type { NodeId } from '../../history/ids.js';
import type { Party, Port } from '../../history/notes.js';
import { type Address, type Env, type Listener, LOOPBACK, type Socket } from '../env.js';
import type { Recorder } from '../recorder.js';
import type { Peer } from '../target.js';
import { type DecoderOptions, decodersFor } from './decoders.js';
import { describeFilters, matcherOf, type PacketFilters } from './packet.js';
import { Relay, type RelayHost, type Route } from './relay.js';
import { type Effect, Rule, Watch } from './rules.js';
import { socketPair } from './socket-pair.js';
import { type TraceLevel, tracePacket } from './trace.js';

export interface LinksOptions extends DecoderOptions {
  env: Env;
  recorder: Recorder;
  /** Where the nodes can reach us. */
  host: string;
  trace: TraceLevel;
}

const REDIAL_EVERY_MS = 25;
const REDIAL_FOR_MS = 3000;

/** The proxy, through which every connection to a node passes, and the rules that it applies. */
export class Links {
  trace: TraceLevel;
  /** How many connections clients that are not ours have made. */
  outsideConnections = 0;
  private readonly addresses = new Map<NodeId, Record<Port, Address> | undefined>();
  private readonly listeners = new Map<string, Promise<Listener>>();
  private readonly relays = new Set<Relay>();
  private readonly rules = new Set<Rule>();
  private readonly watches = new Set<Watch>();
  private readonly relayHost: RelayHost;

  constructor(private readonly options: LinksOptions) {
    this.trace = options.trace;
    this.relayHost = {
      clock: options.env.clock,
      rules: this.rules,
      trace: (packet, fate) => tracePacket(options.recorder, this.trace, packet, fate),
      arrived: (packet) => {
        for (const watch of this.watches) watch.observe(packet);
      },
      reach: (route, isWanted) => this.reach(route, isWanted),
      forget: (relay) => this.relays.delete(relay),
    };
  }

  /** Keeps matching packets back until they are released. Holding everything between two parties is a partition. */
  hold(filters: PacketFilters): Rule {
    return this.addRule(filters, { kind: 'hold' }, 'hold');
  }

  delay(filters: PacketFilters, ms: number): Rule {
    return this.addRule(filters, { kind: 'delay', ms }, `delay by ${ms} ms`);
  }

  /** Resets the connection that is about to carry a matching packet, in its place; once, unless `times` says more. */
  cutAt(filters: PacketFilters, { times = 1, spare }: { times?: number; spare?: Party } = {}): Rule {
    return this.addRule(filters, { kind: 'cut', times, spare }, 'cut at');
  }

  /** Resets the connections that match by `from`, `to` and `port`: those there now, and new ones until it is lifted. */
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

  /** Lifts every rule, and lets spared parties learn that they were cut off. */
  heal(): void {
    for (const rule of this.rules) rule.lift();
    for (const relay of this.relays) if (relay.isHalfOpen) relay.cut();
    this.watches.clear();
  }

  /** Says where a node listens in its present life, or that it is down. */
  route(node: NodeId, addresses: Record<Port, Address> | undefined): void {
    this.addresses.set(node, addresses);
  }

  /** The ports of ours that one node must dial to reach another. They stay the same for the whole run. */
  async entrances(from: NodeId, to: NodeId): Promise<Peer> {
    const { host } = this.options;
    const quorum = await this.entrance(host, { from, to, port: 'quorum' });
    return { id: to, quorum, election: await this.entrance(host, { from, to, port: 'election' }) };
  }

  /** A port of ours through which a client that is not ours can reach a node. */
  clientEntrance(to: NodeId): Promise<Address> {
    return this.entrance(LOOPBACK, { from: 'client', to, port: 'client' });
  }

  /** A connection for a client of our own, or undefined if the node is down. */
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

  private async entrance(host: string, route: Route): Promise<Address> {
    const key = `${route.from} ${route.to} ${route.port}`;
    const accept = (socket: Socket): void => {
      if (route.from === 'client') this.outsideConnections++;
      this.accept(route, socket);
    };
    const listener = this.listeners.get(key) ?? this.options.env.network.listen(host, accept);
    this.listeners.set(key, listener);
    return (await listener).address;
  }

  private accept(route: Route, socket: Socket): void {
    const relay = new Relay(route, decodersFor(route.port, this.options), this.relayHost);
    this.relays.add(relay);
    relay.accept(socket);
  }

  /**
   * A follower may dial a new leader before that listens. It would retry a refused connection, but not one that we
   * accepted and then closed, so we do its retrying for it.
   */
  private async reach({ to, port }: Route, isWanted: () => boolean): Promise<Socket | undefined> {
    const { clock, network } = this.options.env;
    const giveUpAt = clock.now() + (port === 'quorum' ? REDIAL_FOR_MS : 0);
    do {
      const address = this.addresses.get(to)?.[port];
      if (!address) return undefined;
      const socket = await network.dial(address).catch(() => undefined);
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
