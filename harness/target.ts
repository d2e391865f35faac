import type { NodeId } from '../history/ids.js';
import type { Capability, FileRole, Notes, Port, Role, Timing } from '../history/notes.js';
import type { Plan } from '../history/plan.js';
import type { Address } from './env.js';
import type { Entry, Interception } from './net.js';

/** Keys and values of a server's configuration. */
export type Settings = Record<string, string>;

/** Where one node must dial another. With the proxy these differ from node to node, unless the target shares them. */
export interface Peer {
  id: NodeId;
  quorum: Address;
  election: Address;
}

/** Where and how one node is to run. It is made anew for every start. */
export interface NodeLayout {
  id: NodeId;
  /** The node's own folder, as its process sees it. Its data belongs in `data/` below it, which outlives a restart. */
  folder: string;
  /** Where it must listen. */
  listen: Record<Port, Address>;
  /** Where the others dial this node, if all use one address: with `sharesAddresses`, or where nodes have names. */
  advertised?: Peer;
  /** The other members. */
  peers: Peer[];
  /** The members that do not vote, which may include this one. */
  observers?: readonly NodeId[];
  /** In an upgrade: the version that other members may be running. */
  otherVersion?: string;
  /** Given when members will change by `reconfig`. */
  dynamic?: {
    /** Nodes that may become members during this life. */
    spares: Peer[];
    /** The node has stored a list of its own, which must be left alone. */
    keepsItsList: boolean;
  };
  settings: Settings;
}

/** How to start one node. */
export interface Launch {
  /** Text to write before each start, by path relative to the node's folder. */
  files: Record<string, string>;
  /** It runs in the node's folder. */
  command: string;
  args: string[];
  /** Over the environment that it inherits; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** For containers: the image, and the files or folders of this machine that the command reads. */
  container?: { image: string; mounts: string[] };
  /** For disk faults: how the name of a file in `data/` begins, by its role. */
  filePrefixes?: Partial<Record<FileRole, string[]>>;
  /** It ignores the addresses in `listen` and binds every interface, so it must not run unless it is confined. */
  bindsEveryInterface?: boolean;
  /** Stand-in ports: when it binds or dials one of them, on any host, it gets the real address instead. */
  redirects?: { port: number; to: Address }[];
  /** Where its wall clock stands, relative to the true time, when no fault is in force. */
  clockOffsetMs?: number;
}

/** The keys and logins with which the harness gets into secured nodes. */
export interface Access {
  /** For the client port of a node that has these settings. */
  entryTo(address: Address, settings: Settings): Entry;
  intercept?: Interception;
}

/** A kind of server. The harness knows nothing of it beyond this and what goes over its links. */
export interface Target {
  subject: Plan['subject'];
  capabilities: Capability[];
  /** All nodes must know a member by one address. The proxy then cannot tell who dials, and cannot partition them. */
  sharesAddresses?: boolean;
  /** Set if its nodes are somebody else's: their client ports, and the part of their data that a run may use. */
  running?: { addresses: Address[]; subtree: string };
  access?: Access;
  timing(settings: Settings): Timing;
  /** Needed unless it is `running`. */
  launch?(layout: NodeLayout): Launch;
  /**
   * Asks a node for its role, without opening a session. `ask` sends text to the node's client port, and gives what
   * came back before the connection closed: the empty string if the node cannot be reached.
   */
  probe(ask: (text: string) => Promise<string>): Promise<Role>;
  /** With the `reconfig` capability: who may send that request, and how it spells a list of members. */
  reconfig?: { identity: { scheme: string; credentials: string }; listOf(members: Notes['members']): string };
}
