import type { History } from '../../../history/history.js';
import type { WatchEventType } from '../../../systems/zookeeper/history/notes.js';
import { sequencePrefixOf } from '../../../systems/zookeeper/history/paths.js';
import type { MultiStep } from '../../../systems/zookeeper/history/requests.js';
import { countBelow, countLeading } from '../../collections.js';
import { isSequential, isTreeWrite, stepsOf } from '../calls.js';
import { isWorldReadable } from '../replay/access.js';
import type { Change } from '../replay/change-log.js';
import { type Replay, replayOf } from '../replay/index.js';
import { hiddenPathsOf, lingering, settledOf } from '../settled.js';
import { settlingOf } from '../settling.js';
import type { Position, Timeline } from '../timeline.js';
import { timelineOf } from '../timeline.js';

const NO_CHANGES: readonly Change[] = [];

const guardedPathsOf = lingering((history) => {
  const guarded = new Set<string>();
  for (const call of history.calls) {
    if (call.type === 'fail' || !isTreeWrite(call) || call.f === 'setData' || call.f === 'delete') continue;
    for (const step of stepsOf(call)) {
      if ((step.f !== 'create' && step.f !== 'setAcl') || isWorldReadable(step.acl)) continue;
      guarded.add(step.f === 'create' && isSequential(step) ? `${step.path}*` : step.path);
    }
  }
  return (path) => guarded.size > 0 && (guarded.has(path) || guarded.has(`${sequencePrefixOf(path)}*`));
});

/** What could have fired a watch: the changes that the replay is sure of, and where there may have been others. */
export class Triggers {
  timeline!: Timeline;
  private history!: History;
  private replay!: Replay;
  private wasGivenAcl!: (path: string) => boolean;
  private paths: string[] | undefined;

  /** Goes on to the next part of the run. */
  enter(history: History): void {
    this.history = history;
    this.timeline = timelineOf(history);
    this.replay = replayOf(history);
    this.wasGivenAcl = guardedPathsOf(history);
    this.paths = undefined;
    for (const [path, log] of this.replay.logs) log.wasGuarded ||= this.wasGivenAcl(path);
  }

  /** Whether the write at a position may be among the forgotten calls. */
  isEarly(position: Position): boolean {
    return position <= (settledOf(this.history)?.at ?? -Infinity);
  }

  /** The most steps on this znode that any one multi had. */
  mostStepsOn(path: string): number {
    const isOnPath = (step: MultiStep): boolean => step.path === path || step.path === sequencePrefixOf(path);
    return this.history.calls.reduce(
      (most, call) =>
        call.f === 'multi' && call.type !== 'fail' ? Math.max(most, call.value.steps.filter(isOnPath).length) : most,
      1,
    );
  }

  /** Newer servers use up a watch in silence if its session may not read the znode. */
  isGuarded(path: string): boolean {
    return this.replay.logs.get(path)?.wasGuarded ?? this.wasGivenAcl(path);
  }

  pathsUnder(root: string): string[] {
    this.paths ??= [...this.replay.logs.keys()].sort();
    if (root === '/') return this.paths;
    // The digit zero is the character after the slash.
    return [root, ...this.paths.slice(countBelow(this.paths, `${root}/`), countBelow(this.paths, `${root}0`))];
  }

  changes(path: string, type: WatchEventType): readonly Change[] {
    return this.replay.logs.get(path)?.changes[type] ?? NO_CHANGES;
  }

  /** How many of the `changes` had surely happened by a position. */
  countUpTo(path: string, type: WatchEventType, position: Position): number {
    return countLeading(this.changes(path, type), ({ latest }) => latest <= position);
  }

  /** The place in `changes` of the first change that surely came after a position, with so many places left out. */
  firstAfter(path: string, type: WatchEventType, position: Position, skipped = 0): number {
    const changes = this.changes(path, type);
    let place = this.countUpTo(path, type, position) + skipped;
    while (place < changes.length && (changes[place] as Change).earliest <= position) place++;
    return place;
  }

  /** Whether any change of this type may have come past `from` and up to `to`. */
  mayHaveChanged(path: string, type: WatchEventType, from: Position, to: Position): boolean {
    const changes = this.changes(path, type);
    for (let place = countLeading(changes, ({ latest }) => latest <= from); place < changes.length; place++) {
      if ((changes[place] as Change).earliest <= to) return true;
    }
    return this.mayHaveHidden(path, type, from, to);
  }

  /** The reading at the end of a part misses what it may not list, so the replay may learn only later that a znode went. */
  private mayHaveGoneUnseen(path: string, type: WatchEventType, to: Position): boolean {
    const [reading, node] = [settlingOf(this.history)?.reading, this.replay.tree.nodes.get(path)];
    if (!reading || !node || !hiddenPathsOf(reading)(`${path}/`)) return false;
    const suspects =
      type === 'NodeDeleted' ? [node] : type === 'NodeChildrenChanged' ? [...(node.children?.values() ?? [])] : [];
    return suspects.some(({ life, confirmedAt }) => life && life.lifetime !== 'persistent' && confirmedAt < to);
  }

  /** Whether a change whose position is not known may have come past `from` and up to `to`. */
  mayHaveHidden(path: string, type: WatchEventType, from: Position, to: Position): boolean {
    const { logs, loose, tree } = this.replay;
    const log = logs.get(path);
    if (from < (log?.since ?? tree.forgottenUpTo)) return true;
    if (log?.isComplete(type === 'NodeChildrenChanged' ? 'children' : 'node', from, to)) return false;
    if (this.mayHaveGoneUnseen(path, type, to)) return true;
    switch (type) {
      case 'NodeCreated':
        return loose.has('create', path, to);
      case 'NodeDataChanged':
        return loose.has('setData', path, to);
      case 'NodeDeleted':
        return log?.mayHaveVanished('node', from, to) || loose.has('delete', path, to) || loose.has('create', path, to);
      case 'NodeChildrenChanged':
        return (
          log?.mayHaveVanished('children', from, to) ||
          loose.countUnder('create', path, to) + loose.countUnder('delete', path, to) > 0
        );
    }
  }
}
