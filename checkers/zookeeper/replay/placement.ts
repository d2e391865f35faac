import type { History } from '../../../history/history.js';
import type { Id } from '../../../history/ids.js';
import type { Call, Stat } from '../../../systems/zookeeper/history/requests.js';
import {
  ANY_VERSION,
  type CreateStep,
  forEachStat,
  isEphemeral,
  isSequential,
  stepsOf,
  type TreeWrite,
} from '../calls.js';
import type { Witness } from '../proof.js';
import { treesAtRest } from '../replicas.js';
import { replyOrderOf } from '../reply-order.js';
import { sessionsOf } from '../session-lives.js';
import { AFTER_ALL, type Position, timelineOf } from '../timeline.js';
import { type LooseStep, LooseWrites } from './loose-writes.js';

/** A Stat that names, as its czxid or mzxid, a transaction that nobody was told of. */
export interface Sighting {
  role: 'czxid' | 'mzxid';
  zxid: Id;
  path: string;
  stat: Stat;
  /** What that transaction wrote, if the reply shows it. */
  data: string | undefined;
  witness: Witness;
}

/** A transaction that is known from a sighting. Without `write`, it is a create that several writes could have been. */
export interface Placement {
  f: 'placement';
  sighting: Sighting;
  write: TreeWrite | undefined;
}

/**
 * Finds the zxids of the unanswered writes whose effects were seen. Every incarnation of a znode that any Stat shows
 * thus has its exact place in the replay, and what stays loose never shows in a czxid.
 */
export function placeUnanswered(
  history: History,
  isAnswered: (position: Position) => boolean,
  replayed: WeakSet<Call>,
): { placements: Placement[]; loose: LooseWrites } {
  const timeline = timelineOf(history);
  const unanswered = replyOrderOf(history)
    .undated.map((place) => history.calls[place] as TreeWrite)
    .filter((write) => write.type !== 'fail' && !replayed.has(write));
  const all = new LooseWrites(unanswered, timeline);
  const sightings = unanswered.length > 0 ? sightingsOf(history, all, isAnswered) : [];

  const placements: Placement[] = [];
  const placed = new Set<TreeWrite>();
  const taken = new Set<Id>();
  for (const sighting of sightings) {
    const fitting = (sighting.role === 'czxid' ? createsFitting : setsFitting)(history, all, sighting);
    const [write, other] = new Set(fitting.map((step) => step.write));
    if (!write || other || placed.has(write) || taken.has(sighting.zxid) || !hasKnownPaths(write)) continue;
    placed.add(write);
    taken.add(sighting.zxid);
    placements.push({ f: 'placement', sighting, write });
  }
  for (const sighting of sightings) {
    if (sighting.role === 'czxid' && !taken.has(sighting.zxid)) {
      placements.push({ f: 'placement', sighting, write: undefined });
    }
  }
  // Several znodes of one transaction: a parent before its children.
  placements.sort((a, b) => a.sighting.path.length - b.sighting.path.length);
  const stillLoose = unanswered.filter((write) => !placed.has(write));
  return { placements, loose: new LooseWrites(stillLoose, timeline) };
}

function sightingsOf(history: History, loose: LooseWrites, isAnswered: (position: Position) => boolean): Sighting[] {
  const timeline = timelineOf(history);
  const sightings = new Map<string, Sighting>();
  /** For each path, whether it has loose writes of each kind, and the czxid that was looked at last. */
  const paths = new Map<string, { created: boolean; set: boolean; czxid?: Id }>();
  const consider = (sighting: Sighting): void => {
    if (isAnswered(timeline.positionOf(sighting.zxid))) return;
    const key = `${sighting.role}${sighting.zxid}${sighting.path}`;
    if (!sightings.has(key) || (sightings.get(key)?.data === undefined && sighting.data !== undefined)) {
      sightings.set(key, sighting);
    }
  };
  const see = (witness: Witness, path: string, stat: Stat, data?: string): void => {
    let known = paths.get(path);
    if (!known) {
      known = { created: loose.has('create', path, AFTER_ALL), set: loose.has('setData', path, AFTER_ALL) };
      paths.set(path, known);
    }
    const isFresh = stat.version === 0;
    if (known.created && (isFresh || known.czxid !== stat.czxid)) {
      known.czxid = stat.czxid;
      consider({ role: 'czxid', zxid: stat.czxid, path, stat, data: isFresh ? data : undefined, witness });
    }
    if (known.set && !isFresh) {
      consider({ role: 'mzxid', zxid: stat.mzxid, path, stat, data, witness });
    }
  };
  for (const call of history.calls) forEachStat(call, see);
  for (const replica of treesAtRest(history)) {
    for (const entry of replica.value.entries) {
      if ('stat' in entry) see(replica, entry.path, entry.stat, entry.data);
      else if (entry.outline) see(replica, entry.path, entry.outline.stat);
    }
  }
  return [...sightings.values()];
}

/** The loose creates that fit all that the sighting of a czxid shows. */
export function createsFitting(
  history: History,
  loose: LooseWrites,
  { zxid, path, stat, data }: Sighting,
): LooseStep<CreateStep>[] {
  const isOwned = sessionsOf(history).has(stat.ephemeralOwner);
  return loose
    .creates(path, timelineOf(history).positionOf(zxid))
    .filter(({ step, write }) => (isEphemeral(step) ? write.session === stat.ephemeralOwner : !isOwned))
    .filter(({ step }) => data === undefined || step.data === data);
}

function setsFitting(history: History, loose: LooseWrites, { zxid, path, stat, data }: Sighting): LooseStep[] {
  return loose
    .sets(path, timelineOf(history).positionOf(zxid))
    .filter(({ step }) => step.version === ANY_VERSION || step.version === stat.version - 1)
    .filter(({ step }) => data === undefined || step.data === data);
}

/** A sighting gives the name of one sequential node at most. */
function hasKnownPaths(write: TreeWrite): boolean {
  const steps = stepsOf(write);
  return steps.length === 1 || !steps.some((step) => step.f === 'create' && isSequential(step));
}
