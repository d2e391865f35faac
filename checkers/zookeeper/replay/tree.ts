import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { History } from '../../../history/history.js';
import type { Id } from '../../../history/ids.js';
import { NO_ID } from '../../../systems/zookeeper/history/ids.js';
import { nameOf, parentOf } from '../../../systems/zookeeper/history/paths.js';
import type { Stat } from '../../../systems/zookeeper/history/requests.js';
import { conditionsOf } from '../../run/conditions.js';
import { type CreateStep, isEphemeral, isTreeRead, type TreeWrite } from '../calls.js';
import { forgottenSessionsOf } from '../forgotten-sessions.js';
import { earliestExpiry } from '../leases.js';
import { lastingPathsOf } from '../lifetimes.js';
import { timeOf, type Witness } from '../proof.js';
import type { FindingKind } from '../sentences.js';
import { sessionsOf } from '../session-lives.js';
import { settledOf } from '../settled.js';
import { AFTER_ALL, type Position, type Timeline, timelineOf } from '../timeline.js';
import { storedAcl } from './access.js';
import { ChangeLog, watchingOf } from './change-log.js';
import type { ReplayFacts } from './cursor.js';
import { Cursor } from './cursor.js';
import { fenceOf } from './fences.js';
import type { LooseStep, LooseWrites } from './loose-writes.js';
import { Life, ledgerOf, type Owner, type SessionEnd, TreeNode, uncertainLife } from './nodes.js';

/**
 * Which znodes exist, as the replay goes. It assumes that no loose write took effect and that no session expired, until
 * a reply shows otherwise. It then infers only what is true under every explanation, or reports that there is none.
 */
export class Tree {
  readonly cursor: Cursor;
  timeline!: Timeline;
  history!: History;
  loose!: LooseWrites;
  readonly owners = new Map<Id, Owner>();
  readonly logs = new Map<string, ChangeLog>();
  /** Each comes after its parent. */
  readonly nodes = new Map<string, TreeNode>();
  isLasting!: (path: string) => boolean;
  /** A path with no entry in `nodes` has had no znode past this position. */
  forgottenUpTo: Position = -Infinity;
  private isWatched!: (path: string) => boolean;
  private readonly tick: number;

  constructor(history: History, loose: LooseWrites) {
    this.cursor = new Cursor(timelineOf(history));
    this.tick = conditionsOf(history).tick;
    this.enter(history, loose);
  }

  /** Goes on to the next part of the run. */
  enter(history: History, loose: LooseWrites): this {
    this.isLasting = lastingPathsOf(history);
    if (this.loose)
      loose.resume(this.loose, (path) => this.nodes.has(path) && this.isLasting(parentOf(path) as string));
    this.history = history;
    this.loose = loose;
    this.timeline = this.cursor.timeline = timelineOf(history);
    this.isWatched = watchingOf(history).isWatched;
    const settled = settledOf(history);
    for (const node of this.nodes.values()) {
      if (node.log || !this.isWatched(node.path)) continue;
      node.log = new ChangeLog(settled?.at ?? -Infinity);
      this.logs.set(node.path, node.log);
    }
    const sessions = sessionsOf(history);
    for (const [id, owner] of this.owners) {
      if (sessions.get(id)?.isShared === false) continue;
      for (const { life } of owner.nodes) Object.assign(life as Life, { owner: undefined, lifetime: 'unknown' });
      this.owners.delete(id);
    }
    for (const session of sessions.values()) {
      const owner = this.owners.get(session.id);
      if (owner) owner.session = session;
      else if (!session.isShared) {
        const hasEnded = settled && forgottenSessionsOf(history).fateOf(session.id) === 'ended' && !session.death;
        const end = hasEnded ? { at: settled.at, witness: settled.reading } : undefined;
        this.owners.set(session.id, { session, nodes: new Set(), end, sightings: [], hasOrphan: false });
      }
    }
    return this;
  }

  node(path: string): TreeNode {
    let node = this.nodes.get(path);
    if (!node) {
      const parent = parentOf(path);
      const log = this.isWatched(path) ? new ChangeLog(this.forgottenUpTo) : undefined;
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

  /** Removes the znode at some position from `earliest` up to the cursor; `zxid` is as `ChildLedger.record` takes it. */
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

  /** The reply shows that there is a znode at the path. Returns undefined, with a finding, if there cannot be. */
  expectPresent(node: TreeNode): Life | undefined {
    const life = node.life ?? this.inferCreate(node);
    if (life) this.confirm(node, life);
    else this.reportPresence(node);
    return life;
  }

  /** `isIdentified` says that the reply shows this very incarnation, and not just some znode at its path. */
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

  /** The reply shows that there is no znode at the path. Returns false, with a finding, if there must be. */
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
      // What was last seen at the path may have been the znode of a loose create, with this one long gone.
      if (this.loose.has('create', node.path, end.at)) node.confirmedAt = (node.life as Life).bornAt;
      this.remove(node, end.witness, Math.min(node.confirmedAt + 1, end.at), likeliestZxid);
      node.endedWith = owner;
    }
  }

  /** Whether loose writes may have put another znode in this one's place. */
  mayBeReplaced(node: TreeNode): boolean {
    const { life, path } = node;
    if (!life || life.unlessReplaced) return true;
    const { at } = this.cursor;
    return this.loose.canCreate(path, at) && (this.mayGoByItself(life) || this.loose.canDelete(path, at));
  }

  /** Reports a reply that does not fit the znode. If that may have been replaced, the finding waits until it shows again. */
  refute<Kind extends FindingKind>(node: TreeNode, kind: Kind, facts: ReplayFacts<Kind>): void {
    const draft = this.cursor.draft(kind, node.path, facts);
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
    this.cursor.report('reordered-request/other-server', path, { call: write, other: fence }, [write, fence]);
  }

  /** Reports a znode that no write explains. */
  reportPresence(node: TreeNode, stat?: Stat): void {
    const { path, endedWith } = node;
    const reading = settledOf(this.history)?.reading;
    // What removed a znode long ago is forgotten, but its czxid shows that it was there then.
    const isOld = stat !== undefined && this.timeline.positionOf(stat.czxid) <= this.forgottenUpTo;
    const changedBy = node.changedBy ?? (isOld ? reading : undefined);
    const creator = this.loose.creates(path, this.cursor.at).findLast(({ step }) => isEphemeral(step))?.write.session;
    const owner = endedWith ?? this.owners.get(creator ?? NO_ID);
    if (owner?.end) this.reportOrphan(node, owner);
    else if (stat && forgottenSessionsOf(this.history).fateOf(stat.ephemeralOwner) === 'ended') {
      this.cursor.report('orphaned-ephemeral/long-ended', path, { session: stat.ephemeralOwner, by: reading });
    } else if (!changedBy && reading && this.isReading())
      this.cursor.report('dirty-read/since-quiet-point', path, { by: reading });
    else if (!changedBy)
      this.cursor.report(this.isReading() ? 'dirty-read/no-create' : 'wrong-reply/never-made', path, {});
    else this.cursor.report(this.isReading() ? 'lost-write/delete' : 'wrong-reply/revived', path, { by: changedBy });
  }

  reportOrphan(node: TreeNode, owner: Owner): void {
    const { witness, vanished } = owner.end as SessionEnd;
    const { id, death } = owner.session;
    owner.hasOrphan = true;
    const ended = vanished ? 'sibling-gone' : witness.f === 'close' ? 'closed' : 'expired';
    const causes = [node.life?.madeBy, witness, vanished ? vanished.madeBy : death?.confirmed];
    this.cursor.report(
      `orphaned-ephemeral/${ended}`,
      node.path,
      { session: id, by: witness, sibling: vanished?.path },
      causes,
    );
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
      // The znode itself is removed by the caller, which knows that it was still there when it was last seen.
      owner?.nodes.delete(node);
      if (owner)
        this.endSession(owner, { at, witness, vanished: { path, madeBy: this.cursor.seenBy.get(madeBy) ?? madeBy } });
      return true;
    }
    if (canDelete) {
      this.expectUnfenced(node, this.loose.deletes(path, at), node.confirmedAt);
      this.loose.spendDelete(path);
      return true;
    }
    if (owner) {
      const { id: session, lastWrite } = owner.session;
      this.cursor.report('lost-ephemeral', path, { session, by: madeBy, aliveAt: lastWrite?.zxid }, [
        madeBy,
        lastWrite,
      ]);
    } else this.cursor.report(this.isReading() ? 'lost-write/create' : 'wrong-reply/missing', path, { by: madeBy });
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
    const facts = { livedTime: goneBy - renewal.invokedAt, limitTime: ms * NANOSECONDS_PER_MS, by: renewal };
    this.cursor.report('ttl-expired-early', path, facts);
  }

  private isReading(): boolean {
    const { witness } = this.cursor;
    return witness.f === 'replica' || isTreeRead(witness);
  }
}
