import type { NetRule } from '../../harness/net.js';
import type { NodeId } from '../../history/ids.js';
import { type Hosts, subnetOf } from './hosts.js';

type Action = 'drop' | 'reset';

/** One way of one connection. The set of those that a rule has met is its evidence. */
const NOTE_STREAM = 'add @streams { ip saddr . th sport . th dport }';

function statementsFor(action: Action, sender: NodeId): string[] {
  const from = `ip saddr ${subnetOf(sender)}`;
  if (action === 'drop') return [`${from} ${NOTE_STREAM}`, `${from} drop`];
  // The resets of the rule in the other direction must get through.
  return [`${from} tcp flags rst accept`, `${from} ${NOTE_STREAM}`, `${from} reject with tcp reset`, `${from} drop`];
}

/** An nftables table on each receiver's machine. It strikes packets as they arrive, so a sender is told nothing. */
export class FirewallRule implements NetRule {
  private readonly receivers: NodeId[];
  /** Connections that were open when a rule of resets came into force. */
  private readonly destroyed: number;
  private lastHits?: number;

  constructor(
    private readonly hosts: Hosts,
    private readonly table: string,
    links: [from: NodeId, to: NodeId][],
    action: Action,
  ) {
    this.receivers = [...new Set(links.map(([, to]) => to))];
    const sendersTo = (receiver: NodeId): NodeId[] => links.flatMap(([from, to]) => (to === receiver ? from : []));
    const install = (receiver: NodeId): string => `nft 'table ip ${table} {
      set streams { type ipv4_addr . inet_service . inet_service; flags dynamic; size 65535; }
      chain input {
        type filter hook input priority 0
        ${sendersTo(receiver)
          .flatMap((sender) => statementsFor(action, sender))
          .join('\n')}
      }
    }'`;
    // Where the kernel cannot destroy sockets, a connection is reset at its next packet.
    const destroy = (receiver: NodeId): string => {
      const senders = sendersTo(receiver).map((sender) => `dst ${subnetOf(sender)}`);
      return `ss --kill --tcp --numeric --no-header state established '( ${senders.join(' or ')} )' || true`;
    };
    const steps = action === 'reset' ? [install, destroy] : [install];
    const output = hosts.run(steps.flatMap((step) => this.receivers.map((to): [NodeId, string] => [to, step(to)])));
    this.destroyed = output.split('\n').filter(Boolean).length;
  }

  get hits(): number {
    return this.lastHits ?? this.count('');
  }

  lift(): void {
    this.lastHits ??= this.count(`nft delete table ip ${this.table}`);
  }

  private count(afterwards: string): number {
    const script = `nft --json list set ip ${this.table} streams\n${afterwards}`;
    const sets = this.hosts.run(this.receivers.map((to) => [to, script]));
    const sizes = sets.split('\n').flatMap((line) => {
      const { nftables }: { nftables: { set?: { elem?: unknown[] } }[] } = JSON.parse(line || '{"nftables":[]}');
      return nftables.map(({ set }) => set?.elem?.length ?? 0);
    });
    return sizes.reduce((sum, size) => sum + size, this.destroyed);
  }
}
