import type { Address, Socket } from '../../harness/env.js';
import type { Directions, Entry, Names, Net, NetOptions, NetRule, PacketRules } from '../../harness/net.js';
import { describeFilters, listOf, matcherOf } from '../../harness/packets.js';
import type { NodeId } from '../../history/ids.js';
import type { Party, Port } from '../../history/notes.js';
import { ProxyNet } from '../proxy/proxy-net.js';
import { FirewallRule } from './firewall.js';
import { type Hosts, nameOf } from './hosts.js';

/** Every node has a machine to itself, so all use the same ports. */
export const PORTS: Record<Port, number> = { client: 2181, quorum: 2888, election: 3888 };

/**
 * A net in which nodes dial each other directly, by name, and the kernel carries out the rules between them. Clients
 * come in through the proxy. For a user's program it listens on the node's own machine, and so moves with the node.
 */
export class BridgeNet implements Net {
  /** On the links of clients alone. */
  readonly packets: PacketRules;
  private readonly proxy: ProxyNet;
  private readonly nodes = new Set<NodeId>();
  private readonly rules = new Set<NetRule>();
  /** For each rule of `block` in force, how to extend it to a node whose machine is made later. */
  private readonly extensions = new Set<(newcomer: NodeId) => void>();
  private tables = 0;

  constructor(
    private readonly options: NetOptions,
    private readonly hosts: Hosts,
  ) {
    const { env } = options;
    const network = { listen: env.network.listen, dial: (address: Address) => hosts.hub.dial(address) };
    const listenForProgram = hosts.listen.bind(hosts);
    this.proxy = new ProxyNet({ ...options, env: { ...env, network }, listenForProgram });
    this.packets = this.proxy;
  }

  readonly names: Names = {
    resolve: (node) => this.hosts.hub.resolve(nameOf(node)),
    move: (node) => {
      this.join(node);
      this.hosts.move(node);
      const description = `${nameOf(node)} moves to ${this.hosts.addressOf(node)}`;
      this.options.recorder.rule({ on: 'links', description })();
    },
    hide: (node) => {
      const publish = this.hosts.hide(node);
      const description = `the name ${nameOf(node)} does not resolve`;
      const recordLift = this.options.recorder.rule({ on: 'links', description });
      return this.track([{ hits: 0, lift: publish }], recordLift);
    },
  };

  programEntry(): string[] {
    return this.hosts.entry(process.cwd());
  }

  async address(from: Party, to: NodeId, port: Port, copy?: number): Promise<Address> {
    this.join(to);
    return from === 'client' ? this.proxy.address(from, to, port, copy) : { host: nameOf(to), port: PORTS[port] };
  }

  connectClient(to: NodeId): Socket | undefined {
    return this.proxy.connectClient(to);
  }

  route(node: NodeId, addresses: Partial<Record<Port, Address>> | undefined, enter?: Entry): void {
    this.proxy.route(node, addresses, enter);
  }

  block(directions: Directions, how: 'drop' | 'reset'): NetRule {
    const matches = matcherOf(directions);
    // The proxy's rule puts the whole of it into the history.
    const parts: NetRule[] = [this.proxy.block(directions, how)];
    const cover = (newcomer?: NodeId): void => {
      const links = [...this.nodes]
        .flatMap((from) => [...this.nodes].map((to): [NodeId, NodeId] => [from, to]))
        .filter(([from, to]) => from !== to && matches({ from, to, port: 'client', type: 'OPEN' }))
        .filter((link) => newcomer === undefined || link.includes(newcomer));
      if (links.length > 0) parts.push(new FirewallRule(this.hosts, `rule${this.tables++}`, links, how));
    };
    cover();
    this.extensions.add(cover);
    return this.track(parts, () => this.extensions.delete(cover));
  }

  delay(directions: Directions, ms: number): NetRule {
    if (listOf(directions).some(({ from, to }) => from !== 'client' && to !== 'client')) {
      throw new RangeError(`To delay ${describeFilters(directions)}, a fault must have "proxy" among its needs`);
    }
    return this.proxy.delay(directions, ms);
  }

  heal(): void {
    for (const rule of this.rules) rule.lift();
    this.proxy.heal();
  }

  close(): Promise<void> {
    return this.proxy.close();
  }

  private join(node: NodeId): void {
    if (this.nodes.has(node)) return;
    this.nodes.add(node);
    this.hosts.add(node);
    for (const extend of this.extensions) extend(node);
  }

  /** One rule of several parts. They are lifted last to first, so that the history ends it after the kernel has. */
  private track(parts: NetRule[], afterLift: () => void): NetRule {
    const rule: NetRule = {
      get hits() {
        return parts.reduce((sum, { hits }) => sum + hits, 0);
      },
      lift: () => {
        if (!this.rules.delete(rule)) return;
        for (const part of parts.toReversed()) part.lift();
        afterLift();
      },
    };
    this.rules.add(rule);
    return rule;
  }
}
