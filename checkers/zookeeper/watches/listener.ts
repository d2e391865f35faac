import type { NoteEvent } from '../../../history/event.js';
import type { Anomaly } from '../../../history/result.js';
import type { WatchEventType } from '../../../systems/zookeeper/history/notes.js';
import { parentOf } from '../../../systems/zookeeper/history/paths.js';
import { type Call, KINDS_OF } from '../../../systems/zookeeper/history/requests.js';
import { append } from '../../collections.js';
import { eventsOf, tellsOfState } from '../calls.js';
import { proofOf } from '../proof.js';
import type { Change } from '../replay/change-log.js';
import { finding } from '../sentences.js';
import { AFTER_ALL, BEFORE_ALL, type Position, type Timeline } from '../timeline.js';
import type { Triggers } from './triggers.js';
import { Watch, type WatchKind } from './watch.js';

export type WatchEvent = NoteEvent<'watch'>;

/** Follows the watches of one connection through its replies and events, in their order of arrival. */
export class Listener {
  /** The first breach. What follows one cannot be judged, since it is no longer known which watches are set. */
  finding: Anomaly | undefined;
  private readonly watches = new Map<string, Watch[]>();
  /** The replies so far that moved the connection forward. */
  private replies: { call: Call; at: Position }[] = [];
  private shown: Position = BEFORE_ALL;
  private sameZxid = { zxid: '', events: [] as string[] };
  private lastEvent: { event: WatchEvent; change: Change } | undefined;

  constructor(
    private readonly triggers: Triggers,
    private readonly hasModes: boolean,
  ) {}

  private get timeline(): Timeline {
    return this.triggers.timeline;
  }

  /** At the end of a part: lets go of the time up to `floor` as far as its events are in, and gives the watches that are set. */
  settle(floor: Position): Watch[] {
    const heard = Math.min(floor, Math.max(this.shown, (this.lastEvent?.change.earliest ?? BEFORE_ALL) - 1));
    this.replies = this.replies.filter(({ at }) => at >= Math.min(heard, this.shown));
    const watches = [...this.watches.values()].flat();
    for (const watch of watches) watch.advanceTo(heard);
    return watches;
  }

  /** The watches of a setWatches can fire before its reply. */
  restore(call: Call<'setWatches'>): void {
    const since = this.timeline.positionOf(call.value.since);
    // A zxid from a server whose reads carry none may be ahead of the changes that the client has heard of.
    const earliest = call.zxid === undefined || this.timeline.isDated(call) ? since : BEFORE_ALL;
    for (const kind of ['data', 'exist', 'child'] as const) {
      for (const path of call.value[kind])
        append(this.watches, path, new Watch(this.triggers, kind, path, call, since, earliest));
    }
  }

  hearReply(call: Call): void {
    // Nothing is owed to a session that has ended.
    if (call.f === 'close' || !(tellsOfState(call) || (call.type === 'fail' && call.error === 'NoWatcher'))) return;
    if (this.timeline.at(call) > this.shown) {
      this.shown = this.timeline.at(call);
      this.replies.push({ call, at: this.shown });
    }
    if (call.f === 'setWatches') this.finishRestoring(call);
    else if (call.f === 'checkWatches' || call.f === 'removeWatches') this.lookUp(call);
    else if (call.f === 'addWatch') this.set(call.value.recursive ? 'recursive' : 'persistent', call.value.path, call);
    else if ((call.f === 'exists' || call.f === 'getData' || call.f === 'getChildren') && call.value.watch) {
      if (call.type === 'ok') this.set(call.f === 'getChildren' ? 'child' : 'data', call.value.path, call);
      else if (call.f === 'exists') this.set('exist', call.value.path, call);
    }
  }

  hearEvent(event: WatchEvent): void {
    const { path, event: type } = event.value;
    const onPath = this.watchesOver(path);
    if (onPath.some(({ types }) => types.includes(type))) this.judgeZxid(event);
    const fired = onPath.filter(({ types }) => types.includes(type));
    const restoring = fired.filter(({ isCatchingUp }) => isCatchingUp);
    const restored = restoring.find(({ kind }) => (kind === 'exist') === (type === 'NodeCreated')) ?? restoring[0];
    if (fired.length === 0) this.reportUnfounded(event, onPath);
    else if (restored) this.catchUp(event, restored);
    else {
      if (this.isOneTooMany(event)) {
        const facts = { path, event: type, watch: describeKind(fired[0] as Watch) };
        this.finding ??= finding('extra-watch-event/no-change', facts, [...eventsOf(fired[0]?.setBy), event.index]);
      } else if (this.triggers.isGuarded(path)) this.judgeGuarded(event, fired);
      else this.judge(event, fired);

      for (const watch of fired) {
        if (watch.firesOnce) this.clear(watch);
        else watch.accountFor(path, type);
      }
    }
  }

  /** At the end of the connection or of a part, no change that a reply showed may still be owed its event. */
  finish(): void {
    for (const watch of [...this.watches.values()].flat()) if (!watch.isCatchingUp) this.expectNoneOwed(watch);
  }

  private expectNoneOwed(watch: Watch): void {
    for (const path of watch.kind === 'recursive' ? this.triggers.pathsUnder(watch.path) : [watch.path]) {
      if (!this.triggers.isGuarded(path)) this.expectInTime(watch, path);
    }
  }

  /** Events come before later replies, so the server must know of just those watches that have not fired here. */
  private lookUp(call: Call<'checkWatches' | 'removeWatches'>): void {
    const { path, type } = call.value;
    const onPath = this.watches.get(path) ?? [];
    const meant = onPath.filter(({ kind }) => KINDS_OF[type].includes(kind));
    for (const watch of meant) this.expectNoneOwed(watch);
    // Before 3.9, a persistent watch counts as one on data and on children.
    const isPlain = this.hasModes || type === 'any' || onPath.every(({ firesOnce }) => firesOnce);
    const isClear = isPlain && !this.triggers.isGuarded(path);
    if (isClear && meant.length > 0 !== (call.type === 'ok')) {
      const facts = call.type === 'ok' ? { outcome: 'succeeded', had: 'no' } : { outcome: 'got NoWatcher', had: 'one' };
      this.finding ??= finding('wrong-reply/watcher', { call, path, ...facts }, eventsOf(meant[0]?.setBy, call));
    }
    if (call.f === 'removeWatches') for (const watch of meant) this.clear(watch);
  }

  private set(kind: WatchKind, path: string, call: Call): void {
    const { timeline } = this;
    const isSame = (other: WatchKind): boolean =>
      (other === 'exist' ? 'data' : other) === (kind === 'exist' ? 'data' : kind);
    if (this.watches.get(path)?.some((watch) => isSame(watch.kind))) return;
    // A Stat dates the state that it shows, even where the reply's header does not.
    const start = 'stat' in call.value ? timeline.at(call) : timeline.atMost(call);
    append(this.watches, path, new Watch(this.triggers, kind, path, call, start, timeline.at(call)));
  }

  private clear(watch: Watch): void {
    const others = this.watches.get(watch.path)?.filter((other) => other !== watch) ?? [];
    if (others.length > 0) this.watches.set(watch.path, others);
    else this.watches.delete(watch.path);
  }

  private watchesOver(path: string): Watch[] {
    const watches = [...(this.watches.get(path) ?? [])];
    for (let above = parentOf(path); above !== undefined; above = parentOf(above)) {
      for (const watch of this.watches.get(above) ?? []) if (watch.kind === 'recursive') watches.push(watch);
    }
    return watches;
  }

  private finishRestoring(call: Call<'setWatches'>): void {
    for (const watch of [...this.watches.values()].flat()) {
      if (watch.setBy !== call) continue;
      watch.isCatchingUp = false;
      if (watch.kind === 'exist') this.forgiveBriefLives(watch, call);
    }
    // A persistent watch is told nothing of the time without a connection.
    for (const path of call.value.persistent) this.set('persistent', path, call);
    for (const path of call.value.recursive) this.set('recursive', path, call);
  }

  /** A znode that came and went while the client was away leaves the server no trace to fire an exists watch by. */
  private forgiveBriefLives(watch: Watch, call: Call): void {
    const { path } = watch;
    const restoredBy = this.timeline.atMost(call);
    const deletion = watch.next(path, 'NodeDeleted');
    const creation = this.triggers.changes(path, 'NodeCreated').findLast(({ latest }) => latest <= this.shown);
    const stayed =
      creation !== undefined &&
      creation.earliest > watch.start &&
      !watch.isUnsure(path, 'NodeDeleted', restoredBy) &&
      !(
        deletion &&
        this.triggers
          .changes(path, 'NodeDeleted')
          .some(({ earliest, latest }) => latest >= creation.earliest && earliest <= restoredBy)
      );
    watch.start = stayed ? creation.earliest - 1 : restoredBy;
  }

  /**
   * Events that make up for lost time come in any order, and go by the znode's present state alone: NodeCreated for a
   * watch on an absent znode, and for any other NodeDeleted if the znode is gone and a change if it is there.
   */
  private catchUp(event: WatchEvent, watch: Watch): void {
    const { path, event: type } = event.value;
    const latest = this.timeline.ceiling(event.index);
    const hasHappened = (cause: WatchEventType): boolean =>
      (watch.next(path, cause)?.earliest ?? Infinity) <= latest || watch.isUnsure(path, cause, latest);
    const causes: readonly WatchEventType[] = type === 'NodeCreated' || type === 'NodeDeleted' ? [type] : watch.types;
    const isThere = this.isThereAtRestoring(watch);
    const ofPresent = watch.kind === 'child' ? 'NodeChildrenChanged' : 'NodeDataChanged';
    const due =
      watch.kind === 'exist'
        ? ['NodeCreated']
        : isThere === undefined
          ? [ofPresent, 'NodeDeleted']
          : [isThere ? ofPresent : 'NodeDeleted'];
    if (!due.includes(type) && watch.types.some(hasHappened)) {
      const facts = { path, event: type, watch: describeKind(watch), expected: due.join(' or ') };
      this.finding ??= finding('mistyped-watch-event/after-reconnect', facts, [...eventsOf(watch.setBy), event.index]);
    } else if (!causes.some(hasHappened)) this.reportUnfounded(event, [watch]);
    this.clear(watch);
  }

  /** For a watch on a znode that was there when the client left. Undefined unless every change since has its zxid. */
  private isThereAtRestoring(watch: Watch): boolean | undefined {
    const { path, setBy, start } = watch;
    if (!this.timeline.isDated(setBy) || this.triggers.isGuarded(path)) return undefined;
    const at = this.timeline.at(setBy);
    const [made, removed] = (['NodeCreated', 'NodeDeleted'] as const).map((type) => {
      const changes = this.triggers
        .changes(path, type)
        .filter(({ earliest, latest }) => latest > start && earliest <= at);
      const isSure =
        !watch.isUnsure(path, type, at) && changes.every(({ earliest, latest }) => earliest > start && latest <= at);
      return isSure ? changes.length : undefined;
    });
    return made === undefined || removed === undefined ? undefined : made >= removed;
  }

  /** An event with a zxid names its transaction, and only a multi can change one znode more than once. */
  private isOneTooMany({ value: { path, event: type, zxid } }: WatchEvent): boolean {
    if (zxid === undefined || type === 'NodeChildrenChanged' || this.triggers.isEarly(this.timeline.positionOf(zxid)))
      return false;
    if (zxid !== this.sameZxid.zxid) this.sameZxid = { zxid, events: [] };
    const key = `${type} ${path}`;
    this.sameZxid.events.push(key);
    const count = this.sameZxid.events.filter((each) => each === key).length;
    return count > 1 && count > this.triggers.mostStepsOn(path);
  }

  /** A server may have used up an earlier watch in silence. But an event still needs a change. */
  private judgeGuarded(event: WatchEvent, fired: Watch[]): void {
    const { path, event: type } = event.value;
    const from = Math.min(...fired.map(({ earliestStart }) => earliestStart));
    if (!this.triggers.mayHaveChanged(path, type, from, this.timeline.ceiling(event.index)))
      this.reportUnfounded(event, fired);
  }

  /** From 3.9, an event has the zxid of the change that fired it. */
  private judgeZxid(event: WatchEvent): void {
    const { path, event: type, zxid } = event.value;
    const at = zxid === undefined ? undefined : this.timeline.positionOf(zxid);
    if (
      at === undefined ||
      (at <= this.timeline.ceiling(event.index) && this.triggers.mayHaveChanged(path, type, at - 1, at))
    )
      return;
    this.finding ??= finding('mistyped-watch-event/zxid', { path, event: type, zxid }, [event.index]);
  }

  private judge(event: WatchEvent, fired: Watch[]): void {
    const { path, event: type } = event.value;
    for (const watch of fired) this.expectInTime(watch, path);
    const latest = this.timeline.ceiling(event.index);
    const watch = fired.find((candidate) => this.explains(candidate, path, type, latest));
    if (!watch) {
      this.reportUnfounded(event, fired);
      return;
    }
    const change = watch.next(path, type);
    if (!change) return;
    const last = this.lastEvent;
    if (last && change.latest < last.change.earliest) {
      const [otherZxid, zxid] = [last.change.earliest, change.latest].map((at) => this.timeline.zxidAt(at));
      const earlier = `${last.event.value.event} for ${last.event.value.path}`;
      const events = [...proofOf(change.by, last.change.by), last.event.index, event.index];
      this.finding ??= finding('reordered-watch-event', { earlier, path, event: type, zxid, otherZxid }, events);
    }
    if (!watch.isUnsure(path, type, change.latest)) this.lastEvent = { event, change };
  }

  private explains(watch: Watch, path: string, type: WatchEventType, latest: Position): boolean {
    // A watch that fires once is used up by the first change, whatever its type.
    const limit = Math.min(latest, (watch.firesOnce ? watch.firstOwed(path)?.latest : undefined) ?? AFTER_ALL);
    return (watch.next(path, type)?.earliest ?? Infinity) <= limit || watch.isUnsure(path, type, limit);
  }

  private expectInTime(watch: Watch, path: string): void {
    const change = watch.firstOwed(path);
    if (!change || change.latest > this.shown) return;
    const reply = this.replies.find(
      ({ call, at }) => at >= change.latest && call.completed >= watch.setBy.completed,
    )?.call;
    const zxid = this.timeline.zxidAt(change.latest);
    const facts = { call: watch.setBy, watch: describeKind(watch), event: change.type, path, zxid, by: change.by };
    this.finding ??= finding('missed-watch-event', facts, proofOf(watch.setBy, change.by, reply));
  }

  private reportUnfounded(event: WatchEvent, watches: Watch[]): void {
    const { path } = event.value;
    const latest = this.timeline.ceiling(event.index);
    const [watch] = watches;
    const owed = watches
      .map((candidate) => candidate.firstOwed(path))
      .find((change) => change && change.earliest <= latest);
    const events = [...eventsOf(watch?.setBy), event.index];
    const facts = { path, event: event.value.event, watch: watch && describeKind(watch) };
    this.finding ??= owed
      ? finding('mistyped-watch-event/type', { ...facts, by: owed.by, expected: owed.type }, [
          ...events,
          ...proofOf(owed.by),
        ])
      : finding(watch ? 'extra-watch-event/no-change' : 'extra-watch-event/no-watch', facts, events);
  }
}

function describeKind({ kind, path }: Watch): string {
  return `${kind === 'exist' ? 'data' : kind} watch on ${path}`;
}
