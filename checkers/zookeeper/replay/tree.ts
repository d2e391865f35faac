import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { History } from '../../../history/history.js';
import { type Id, NO_ID } from '../../../history/ids.js';
import { nameOf, parentOf } from '../../../history/paths.js';
import { type CreateStep, isEphemeral, isTreeRead, type TreeWrite } from '../calls.js';
import { conditionsOf } from '../conditions.js';
import type { AnomalyType } from '../guarantees.js';
import { earliestExpiry } from '../leases.js';
import { lastingPathsOf } from '../lifetimes.js';
import { sessionsOf } from '../session-lives.js';
import { AFTER_ALL, type Position, type Timeline, timelineOf } from '../timeline.js';
import { describeCall, duration } from '../wording.js';
import { storedAcl } from './access.js';
import { ChangeLog, watchingOf } from './change-log.js';
import { Cursor, describeWitness, timeOf, type Witness } from './cursor.js';
import { fenceOf } from './fences.js';
import type { LooseStep, LooseWrites } from './loose-writes.js';
import { Life, ledgerOf, type Owner, type SessionEnd, TreeNode, uncertainLife } from './nodes.js';

/**
 * Which nodes exist, as the replay goes. It assumes that no loose write took effect and that no session expired, until
 * a reply shows otherwise. It then infers only what is true under every explanation, or reports that there is none.
 */
export class Tree {
  readonly cursor: Cursor;
  readonly timeline: Timeline;
  readonly owners = new Map<Id, Owner>();
  readonly logs = new Map<string, ChangeLog>();
  readonly isLasting: (path: string) => boolean;
  private readonly nodes = new Map<string, TreeNode>();
  private readonly isWatched: (path: string) => boolean;
  private readonly tick: number;

  constructor(
    readonly history: History,
    readonly loose: LooseWrites,
  ) {
    this.timeline = timelineOf(history);
    this.cursor = new Cursor(this.timeline);
    this.isWatched = watchingOf(history).isWatched;
    this.isLasting = lastingPathsOf(history);
    this.tick = conditionsOf(history).tick;
    for (const session of sessionsOf(history).values()) {
      if (session.isShared) continue;
      this.owners.set(session.id, { session, nodes: new Set(), end: undefined, sightings: [], hasOrphan: false });
    }
  }

  node(path: string): TreeNode {
    let node = this.nodes.get(path);
    if (!node) {
      const parent = parentOf(path);
      const log = this.isWatched(path) ? new ChangeLog() : undefined;
      if (log) this.logs.set(path, log);
      node = new TreeNode(path, nameOf(path), parent === undefined ? undefined : this.node(parent), log);
      this.nodes.set(path, node);
    }
    return node;
  }

  /** The incarnation that a create makes. Without a zxid, it did so at some position from `bornAt` on. */
  lifeOf(write: TreeWrite, step: CreateStep, czxid: Id | undefined, bornAt: Position): Life {
    const life = new Life(czxid, bornAt, write);
    life.data = step.data;
    life.acl = storedAcl(step.acl);
    if (isEphemeral(step)) this.assign(life, write.session);
    else if (step.mode === 'container' || step.mode === 'ttl') life.lifetime = step.mode;
    else {
      life.lifetime = 'persistent';
      life.ephemeralOwner = NO_ID;
    }
    if (step.mode === 'ttl') life.ttl = { ms: step.ttlMs ?? 0, writes: [write] };
    return life;
  }

  assign(life: Life, session: Id | undefined): void {
    life.ephemeralOwner = session;
    life.owner = this.owners.get(session ?? NO_ID);
    life.lifetime = life.owner ? 'ephemeral' : 'unknown';
  }

  add(node: TreeNode, life: Life): void {
    if (node.life) this.remove(node, this.cursor.witness, this.cursor.at);
    node.life = life;
    node.endedWith = undefined;
    node.confirmedAt = this.cursor.at;
    life.owner?.nodes.add(node);
    if (node.parent) {
      node.parent.children ??= new Map();
      node.parent.children.set(node.name, node);
    }
    this.record(node, life, 'create', life.madeBy, life.bornAt, life.czxid, life.czxid !== undefined);
  }

  /** Removes the node at some position from `earliest` up to the cursor; `zxid` is as `ChildLedger.record` takes it. */
  remove(node: TreeNode, by: Witness, earliest: Position, zxid?: Id, isPlaced = false): void {
    const { life } = node;
    if (!life) return;
    for (const child of node.children?.values() ?? []) this.remove(child, by, child.confirmedAt + 1);
    this.logVanishing(node, life, this.cursor.at, isPlaced);
    node.life = undefined;
    life.owner?.nodes.delete(node);
    node.parent?.children?.delete(node.name);
    this.record(node, life, 'delete', by, earliest, zxid, isPlaced);
  }

  /** The reply shows that there is a node at the path. Returns undefined, with a finding, if there cannot be. */
  expectPresent(node: TreeNode): Life | undefined {
    const life = node.life ?? this.inferCreate(node);
    if (life) this.confirm(node, life);
    else this.reportPresence(node);
    return life;
  }

  /** `isIdentified` says that the reply shows this very incarnation, and not just some node at its path. */
  confirm(node: TreeNode, { owner }: Life, isIdentified = false): void {
    const { at, from, witness, lastSent } = this.cursor;
    node.confirmedAt = from;
    if (!owner) return;
    const last = owner.sightings.at(-1);
    const isNews = lastSent && (!last || lastSent.invokedAt - last.after.invokedAt > this.tick);
    if (!(owner.end || isNews) || (!isIdentified && this.mayBeReplaced(node))) return;
    if (owner.end) this.reportOrphan(node, owner);
    else if (lastSent) owner.sightings.push({ witness, at, after: lastSent });
  }

  /** The reply shows that there is no node at the path. Returns false, with a finding, if there must be. */
  expectAbsent(node: TreeNode): boolean {
    const { life } = node;
    if (life) {
      if (!this.inferRemoval(node, life)) return false;
      for (const child of node.children?.values() ?? []) this.expectAbsent(child);
      this.remove(node, this.cursor.witness, node.confirmedAt + 1);
      this.cursor.isExact = false;
    }
    node.confirmedAt = Math.max(node.confirmedAt, this.cursor.from);
    return true;
  }

  endSession(owner: Owner, end: SessionEnd, likeliestZxid?: Id): void {
    if (owner.end) return;
    owner.end = end;
    for (const node of owner.nodes) {
      // What was last seen at the path may have been the node of a loose create, with this one long gone.
      if (this.loose.has('create', node.path, end.at)) node.confirmedAt = (node.life as Life).bornAt;
      this.remove(node, end.witness, Math.min(node.confirmedAt + 1, end.at), likeliestZxid);
      node.endedWith = owner;
    }
  }

  /** Whether loose writes may have put another node in this one's place. */
  mayBeReplaced(node: TreeNode): boolean {
    const { life, path } = node;
    if (!life || life.unlessReplaced) return true;
    const { at } = this.cursor;
    return this.loose.canCreate(path, at) && (this.mayGoByItself(life) || this.loose.canDelete(path, at));
  }

  /** Reports a reply that does not fit the node. If that may have been replaced, the finding waits until it shows again. */
  refute(node: TreeNode, type: AnomalyType, what: string, cause: Witness | undefined): void {
    const draft = this.cursor.draft(type, node.path, what, [cause]);
    this.cursor.isExact = false;
    if (!this.mayBeReplaced(node)) this.cursor.file(draft);
    else if (node.life) node.life.unlessReplaced ??= draft;
  }

  /** One of these unanswered writes took effect past position `since`. Reports it if none of them still could. */
  expectUnfenced({ path }: TreeNode, candidates: Pick<LooseStep, 'write'>[], since: Position): void {
    const isFenced = ({ write }: Pick<LooseStep, 'write'>): boolean => {
      const fence = fenceOf(this.history, write);
      return fence !== undefined && this.timeline.at(fence) <= since;
    };
    const write = candidates.at(-1)?.write;
    const fence = write && candidates.every(isFenced) && fenceOf(this.history, write);
    if (!fence) return;
    const what = `showed that ${describeCall(write)} took effect after ${describeCall(fence)}, which its session had sent later and through another server`;
    this.cursor.report('reordered-request', path, what, [write, fence]);
  }

  /** Reports a node that no write explains. */
  reportPresence(node: TreeNode): void {
    const { path, changedBy, endedWith } = node;
    const creator = this.loose.creates(path, this.cursor.at).findLast(({ step }) => isEphemeral(step))?.write.session;
    const owner = endedWith ?? this.owners.get(creator ?? NO_ID);
    if (owner?.end) this.reportOrphan(node, owner);
    else if (!changedBy) {
      const what = `found ${path}, although no write that could have made it was committed by then`;
      this.cursor.report(this.isReading() ? 'dirty-read' : 'wrong-reply', path, what, []);
    } else {
      const what = `found ${path}, although it was gone as of ${describeWitness(changedBy)} and nothing could have made it again`;
      this.cursor.report(this.isReading() ? 'lost-write' : 'wrong-reply', path, what, [changedBy]);
    }
  }

  reportOrphan(node: TreeNode, owner: Owner): void {
    const { witness, vanished } = owner.end as SessionEnd;
    const { id, death } = owner.session;
    owner.hasOrphan = true;
    const ended = vanished
      ? `had ended: ${describeWitness(witness)} had found its node ${vanished.path} gone`
      : `had ${witness.f === 'close' ? 'been closed' : 'expired, as the leader had said'}`;
    const what = `found the ephemeral node ${node.path}, although its session ${id} ${ended}`;
    const causes = [node.life?.madeBy, witness, vanished ? vanished.madeBy : death?.confirmed];
    this.cursor.report('orphaned-ephemeral', node.path, what, causes, id);
  }

  /** Ends the replay. What is still there may have gone since it was last seen. */
  finish(): void {
    for (const node of this.nodes.values()) if (node.life) this.logVanishing(node, node.life, AFTER_ALL, false);
  }

  private logVanishing(node: TreeNode, life: Life, by: Position, wasDeleted: boolean): void {
    if (life.lifetime === 'persistent' || !(node.log || node.parent?.log)) return;
    const lastSeen = wasDeleted ? by : node.confirmedAt;
    const from = this.loose.has('create', node.path, by) ? life.bornAt : lastSeen;
    const lastWrite = life.owner?.session.lastWrite;
    const alive = lastWrite ? this.timeline.at(lastWrite) : from;
    node.log?.markVanishing('node', Math.max(from, alive), by);
    node.parent?.log?.markVanishing('children', Math.max(from, alive), by);
  }

  private record(
    node: TreeNode,
    life: Life,
    kind: 'create' | 'delete',
    by: Witness,
    earliest: Position,
    zxid: Id | undefined,
    isPlaced: boolean,
  ): void {
    const { at: latest } = this.cursor;
    node.changedBy = by;
    node.changedAt = latest;
    node.log?.add({ type: kind === 'create' ? 'NodeCreated' : 'NodeDeleted', earliest, latest, by });
    node.parent?.log?.add({ type: 'NodeChildrenChanged', earliest, latest, by });
    if (!node.parent?.life) return;
    const ledger = ledgerOf(node.parent.life);
    ledger.record(kind, earliest, by, zxid, isPlaced);
    if (life.lifetime !== 'persistent') ledger.fleetingChildren += kind === 'create' ? 1 : -1;
    if (life.lifetime === 'ephemeral' || life.lifetime === 'unknown') ledger.hadEphemeralChild = true;
  }

  private inferCreate(node: TreeNode): Life | undefined {
    const { path, parent } = node;
    const { at, witness } = this.cursor;
    if (!this.loose.canCreate(path, at)) return undefined;
    const creates = this.loose.creates(path, at);
    const lasting = creates.filter(
      ({ write, step }) => !isEphemeral(step) || !this.owners.get(write.session ?? NO_ID)?.end,
    );
    const [first, second] = lasting;
    if (!first || (parent && !this.expectPresent(parent))) return undefined;
    const bornAt = Math.min(Math.max(node.confirmedAt, first.after) + 1, at);
    const life = second
      ? uncertainLife(lasting, undefined, bornAt, witness)
      : this.lifeOf(first.write, first.step, undefined, bornAt);
    this.expectUnfenced(node, lasting, node.confirmedAt);
    this.loose.spendCreate(path);
    this.add(node, life);
    this.cursor.isExact = false;
    return life;
  }

  private inferRemoval(node: TreeNode, life: Life): boolean {
    const { path } = node;
    const { at, witness } = this.cursor;
    const { owner, madeBy } = life;
    const canDelete = this.loose.canDelete(path, at);
    if (this.mayGoByItself(life)) {
      if (canDelete) return true;
      if (life.ttl) this.checkTimeToLive(node, life.ttl);
      // The node itself is removed by the caller, who knows that it was still there when it was last seen.
      owner?.nodes.delete(node);
      if (owner) this.endSession(owner, { at, witness, vanished: { path, madeBy } });
      return true;
    }
    if (canDelete) {
      this.expectUnfenced(node, this.loose.deletes(path, at), node.confirmedAt);
      this.loose.spendDelete(path);
      return true;
    }
    const missing = `found no ${path}, although it was there as of ${describeWitness(madeBy)} and nothing could have deleted it`;
    if (owner) {
      const { id, lastWrite } = owner.session;
      const what = `${missing}. Its session ${id} was still alive at zxid ${lastWrite?.zxid}`;
      this.cursor.report('lost-ephemeral', path, what, [madeBy, lastWrite], id);
    } else this.cursor.report(this.isReading() ? 'lost-write' : 'wrong-reply', path, missing, [madeBy]);
    return false;
  }

  private mayGoByItself({ lifetime, owner }: Life): boolean {
    const lastWrite = owner?.session.lastWrite;
    return lastWrite ? this.timeline.at(lastWrite) < this.cursor.at : lifetime !== 'persistent';
  }

  private checkTimeToLive({ path }: TreeNode, { ms, writes }: NonNullable<Life['ttl']>): void {
    const goneBy = timeOf(this.cursor.witness);
    const length =
      ms * NANOSECONDS_PER_MS -
      conditionsOf(this.history).clockSpread({ from: (writes[0] as TreeWrite).invokedAt, to: goneBy });
    const { time, renewal } = earliestExpiry(writes[0] as TreeWrite, writes, length);
    if (goneBy >= time) return;
    const what = `found ${path} gone ${duration(goneBy - renewal.invokedAt)} after it was written, with a time to live of ${ms} ms`;
    this.cursor.report('ttl-expired-early', path, what, [renewal]);
  }

  private isReading(): boolean {
    const { witness } = this.cursor;
    return witness.f === 'replica' || isTreeRead(witness);
  }
}
