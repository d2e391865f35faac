import type { NodeId } from '../history/ids.js';
import type { PacketNote, Party, Port } from '../history/notes.js';
import type { Address, Env, Socket } from './env.js';
import type { Decoder, Direction, OneOrMore, Packet, PacketContent, PacketFilter, PacketFilters } from './packets.js';
import type { Recorder } from './recorder.js';

/** The one that dials, where the net cannot tell which node that is. */
export const ANY_PEER: NodeId = 0;

/** Traffic from any of some parties to any of some others. */
export type Directions = OneOrMore<Pick<PacketFilter, 'from' | 'to'>>;

export interface NetRule {
  /** How many packets or connections it has struck. */
  readonly hits: number;
  /** Ends the rule. What it held or delayed goes on its way. */
  lift(): void;
}

/** Which packets go into the history, besides those that are held or cut. Under load there are too many for all. */
export type TraceLevel = 'all' | 'moments';

/** Takes a new connection to a node through what guards its port, such as TLS and a login. Plain bytes go in and out. */
export type Entry = (socket: Socket) => Socket;

/** Stands between two nodes that may encrypt their link: gives the dialler's plain side, and the way on to the other. */
export type Interception = (dialler: Socket) => { dialler: Socket; enter: Entry };

export interface NetOptions {
  env: Env;
  recorder: Recorder;
  wire?: Wire;
  intercept?: Interception;
}

/** A runtime's network, which every connection to a node passes through. */
export interface Net {
  /** What one party must dial to reach a node. It stays the same for the whole run. Each `copy` of a program has its own. */
  address(from: Party, to: NodeId, port: Port, copy?: number): Promise<Address>;
  /** A connection for a client of our own, or undefined if the node is down. */
  connectClient(to: NodeId): Socket | undefined;
  /** Says where a node listens in its present life, and how clients get in; or that it is down. */
  route(node: NodeId, addresses: Partial<Record<Port, Address>> | undefined, enter?: Entry): void;
  /** `drop` is silent, and the traffic arrives once it is lifted. `reset` breaks connections, old and new. */
  block(directions: Directions, how: 'drop' | 'reset'): NetRule;
  delay(directions: Directions, ms: number): NetRule;
  /** Present if the net reads packets. Without the ability `proxy`, it reads only those of clients. */
  readonly packets?: PacketRules;
  /** Present if nodes have addresses of their own, and dial each other by name. */
  readonly names?: Names;
  /** Present if a user's program must run inside the net: the words before a command that put it there. */
  programEntry?(): string[];
  /** Lifts every rule. */
  heal(): void;
  close(): Promise<void>;
}

/** The host names of nodes, and the addresses behind them. */
export interface Names {
  /** The address that the other nodes would now be given for this node's name. */
  resolve(node: NodeId): Promise<string | undefined>;
  /** Gives a node that is down another address, to which its name leads from now on. Nothing answers at the old one. */
  move(node: NodeId): void;
  /** Until it is lifted, the node's name resolves nowhere, not even on the node itself. */
  hide(node: NodeId): Pick<NetRule, 'lift'>;
}

/** An effect on matching packets. A packet that waits keeps all behind it waiting, as in TCP. */
export interface PacketRule extends NetRule {
  /** The first packet that it strikes. */
  readonly struck: Promise<Packet>;
  /** From now on, lets these packets through, and goes on striking the rest. */
  release(filters: PacketFilters): void;
}

/** Remembers matching packets as they reach the net, even those that a rule then holds. */
export interface PacketWatch {
  readonly seen: Packet[];
  /** The first such packet since the watch began, whether it has come already or is still to come. */
  first(filter?: PacketFilter): Promise<Packet>;
  stop(): void;
}

/** Rules on single packets. A party that is spared is not told of a cut: its end stays open and silent. */
export interface PacketRules {
  trace: TraceLevel;
  /** Keeps matching packets back until they are released. */
  hold(filters: PacketFilters): PacketRule;
  delay(filters: PacketFilters, ms: number): PacketRule;
  /** Resets the connection that is about to carry a matching packet, in its place; once, unless `times` says more. */
  cutAt(filters: PacketFilters, options?: { times?: number; spare?: Party }): PacketRule;
  /** Resets the connections that match by `from`, `to` and `port`: those there now, and new ones until it is lifted. */
  refuse(filters: PacketFilters, options?: { spare?: Party }): PacketRule;
  watch(filters: PacketFilters): PacketWatch;
  /** Has `listener` hear every packet as it reaches the net, before any rule does, until the run ends. */
  listen(listener: (packet: Packet) => void): void;
}

/** How a system's traffic is read. Without one, all of it is BYTES. */
export interface Wire {
  /** For a new connection: the decoder of what the dialling side sends, and that of what it gets. */
  decoders(port: Port): [Decoder, Decoder];
  packetOf(direction: Direction, content: PacketContent): Packet;
  /** What the history keeps of a packet, if anything. */
  noteOf(packet: Packet, fate: PacketNote['fate'], level: TraceLevel): PacketNote | undefined;
}
