import type { Id } from '../../../history/ids.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { type Acl, OPEN_ACL } from '../../../systems/zookeeper/history/requests.js';
import type { TimedFinding } from '../../run/stalls.js';
import { type CreateStep, isFleeting } from '../calls.js';
import type { Witness } from '../proof.js';
import type { Session } from '../session-lives.js';
import { BEFORE_ALL, type Position } from '../timeline.js';
import type { ChangeLog } from './change-log.js';
import type { Draft } from './cursor.js';
import type { LooseStep } from './loose-writes.js';

/** A session as the owner of ephemeral nodes. */
export interface Owner {
  session: Session;
  nodes: Set<TreeNode>;
  /** Set once the replay knows that the session is over. */
  end: SessionEnd | undefined;
  /** Replies that showed one of its znodes, each with a write that was sent before that state arose. */
  sightings: { witness: Witness; at: Position; after: Call }[];
  hasOrphan: boolean;
  /** From earlier parts of the run: the last request that surely renewed it, and a sighting that came too late. */
  renewal?: Call;
  overstay?: TimedFinding;
}

export interface SessionEnd {
  at: Position;
  witness: Witness;
  /** The znode whose absence gave it away, if no reply told of it. */
  vanished?: { path: string; madeBy: Witness };
}

/** A path, whether or not a znode exists there at the moment. */
export class TreeNode {
  life: Life | undefined;
  /** The children that exist, by name. */
  children: Map<string, TreeNode> | undefined;
  /** What last made or removed the znode, or revealed that something had. */
  changedBy: Witness | undefined;
  /** That happened by this position. */
  changedAt: Position = BEFORE_ALL;
  /** The path was, or was not, in use at this position, as `life` has it. */
  confirmedAt: Position = BEFORE_ALL;
  /** Set while the znode is absent because its owner ended. */
  endedWith: Owner | undefined;
  /** The last reply that listed it. */
  listedBy: Witness | undefined;

  constructor(
    readonly path: string,
    readonly name: string,
    readonly parent: TreeNode | undefined,
    public log: ChangeLog | undefined,
  ) {}
}

type Lifetime = 'persistent' | 'ephemeral' | 'container' | 'ttl' | 'unknown';

/**
 * One incarnation of a znode, from its create to its removal. Loose writes can only raise its versions and counts, so
 * each of those is a lower bound, and a Stat that equals it proves that no loose write took effect.
 */
export class Life {
  lifetime: Lifetime = 'unknown';
  owner: Owner | undefined;
  /** Undefined where it is not known, like the fields below. */
  ephemeralOwner: Id | undefined;
  ctime: number | undefined;
  ttl: { ms: number; writes: Call[] } | undefined;

  /** The last write of the data that is known. */
  mzxid: Id | undefined;
  writtenBy: Witness;
  data: string | undefined;
  /** The version that that write made: exact once `mtime` is known, and a lower bound until then. */
  writtenVersion = 0;
  mtime: number | undefined;
  dataLength: number | undefined;
  version = 0;
  /** What last raised `version`. */
  raisedBy: Witness;
  /** The version before the last setData that was replayed, and what had raised it so far. */
  beforeWrite: { version: number; by: Witness } | undefined;
  /** The version in the last Stat, and its position. */
  seenVersion = 0;
  seenAt: Position;
  /** Whether a loose setData has come to light since. */
  hasGap = false;

  acl: Acl[] | undefined;
  aversion = 0;
  aclSetBy: Witness;

  /** Made when the first child is. */
  ledger: ChildLedger | undefined;
  /** A finding that is filed if this znode is seen again. Until then, loose writes may have put another in its place. */
  unlessReplaced: Draft | undefined;

  /** Without a czxid, it was made by a loose write, no earlier than `bornAt`. */
  constructor(
    readonly czxid: Id | undefined,
    readonly bornAt: Position,
    readonly madeBy: Witness,
  ) {
    this.mzxid = czxid;
    this.seenAt = bornAt;
    this.writtenBy = this.raisedBy = this.aclSetBy = madeBy;
  }
}

/** An incarnation that any of these creates may have made: it has only what they all agree on. */
export function uncertainLife(
  creates: LooseStep<CreateStep>[],
  czxid: Id | undefined,
  bornAt: Position,
  seenBy: Witness,
): Life {
  const life = new Life(czxid, bornAt, seenBy);
  if (!creates.some(({ step }) => isFleeting(step))) life.lifetime = 'persistent';
  if (!creates.some(({ step }) => step.acl)) life.acl = OPEN_ACL;
  return life;
}

/** Counts the children that one incarnation gained and lost. A Stat's cversion and numChildren give both counts. */
class ChildLedger {
  /** The changes whose child is known. */
  readonly named = { create: 0, delete: 0 };
  /** The fewest changes that there can have been: those in the last Stat, and those known to have come after it. */
  readonly least = { create: 0, delete: 0 };
  /** The pzxid that is expected if there were no more than that. */
  pzxid: Id | undefined;
  isPzxidCertain = true;
  changedBy: Witness;
  /** The last change was no earlier than this. */
  changedFrom: Position;
  /** The position of the last reply that gave a count. */
  countedAt: Position;
  /** The position of the last Stat, while every change since has a known zxid. */
  completeFrom: Position | undefined;
  fleetingChildren = 0;
  hadEphemeralChild = false;
  lastSequenceNumber = -1;

  constructor({ czxid, bornAt, madeBy }: Life) {
    this.pzxid = czxid;
    this.changedBy = madeBy;
    this.changedFrom = this.completeFrom = bornAt;
    this.countedAt = bornAt - 1;
  }

  /** `zxid` is certain if `isPlaced`, and otherwise the likeliest, if there is one. */
  record(kind: 'create' | 'delete', earliest: Position, by: Witness, zxid: Id | undefined, isPlaced: boolean): void {
    this.named[kind]++;
    this.changedFrom = Math.max(this.changedFrom, earliest);
    this.changedBy = by;
    if (!isPlaced) this.completeFrom = undefined;
    const mayBeCounted = !isPlaced && earliest <= this.countedAt && this.named[kind] <= this.least[kind];
    if (mayBeCounted) return;
    this.least[kind]++;
    this.pzxid = zxid;
    this.isPzxidCertain = isPlaced;
  }
}

export function ledgerOf(life: Life): ChildLedger {
  life.ledger ??= new ChildLedger(life);
  return life.ledger;
}
