// One loss of data spoils every later reply about what was lost. This keeps the loss, and leaves out the rest.

import type { History } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { parentOf } from '../../systems/zookeeper/history/paths.js';
import { carried } from '../collections.js';
import { isTreeWrite } from './calls.js';

const CONSEQUENCES = new Set([
  'wrong-reply',
  'wrong-stat',
  'wrong-sequence-number',
  'dirty-read',
  'non-linearizable',
  'missed-watch-event',
  'extra-watch-event',
  'mistyped-watch-event',
]);

/** A test of whether a finding is only about the paths of these findings, what lies below them, or their parents. */
export function aboutAnyOf(findings: Anomaly[]): (finding: Anomaly) => boolean {
  const paths = new Set(findings.flatMap((finding) => finding.paths ?? []));
  const parents = new Set([...paths].map(parentOf));
  const isWithin = (path: string | undefined): boolean =>
    path !== undefined && (paths.has(path) || isWithin(parentOf(path)));
  return (finding) => finding.paths?.every((path) => parents.has(path) || isWithin(path)) ?? false;
}

/** A write that nobody acknowledged and that only some replicas have is those replicas' fault, and no loss on the rest. */
function withoutPhantoms(anomalies: Anomaly[], { calls }: History): Anomaly[] {
  const diverged = new Set(anomalies.flatMap(({ type, paths = [] }) => (type === 'diverged-replica' ? paths : [])));
  if (diverged.size === 0) return anomalies;
  const acknowledged = new Set(
    calls.filter((call) => call.type === 'ok' && isTreeWrite(call)).map(({ completed }) => completed),
  );
  const lostAcknowledged = new Set(
    anomalies.flatMap(({ type, paths = [], events }) =>
      type === 'lost-write' && events.some((event) => acknowledged.has(event)) ? paths : [],
    ),
  );
  const isPhantom = ({ type, paths }: Anomaly): boolean =>
    type === 'lost-write' && (paths?.every((path) => diverged.has(path) && !lostAcknowledged.has(path)) ?? false);
  const followsPhantom = aboutAnyOf(anomalies.filter(isPhantom));
  return anomalies.filter(
    (finding) => !isPhantom(finding) && !(CONSEQUENCES.has(finding.type) && followsPhantom(finding)),
  );
}

const earlierCausesOf = carried((): Anomaly[] => []);

/** A loss in an earlier part of the run has its consequences in this one too, but does not stand for a later loss. */
export function foldLosses(found: Anomaly[], history: History): Anomaly[] {
  if (found.length === 0) return found;
  const earlier = earlierCausesOf(history);
  const unexplained = new Set(fold([...earlier, ...found], history));
  const own = fold([...earlier.filter(({ type }) => type !== 'lost-write'), ...found], history).filter(
    (finding) => !earlier.includes(finding) && (finding.type === 'lost-write' || unexplained.has(finding)),
  );
  for (const finding of found)
    if (finding.type === 'lost-write' || finding.type === 'diverged-replica') earlier.push(finding);
  return own;
}

function fold(all: Anomaly[], history: History): Anomaly[] {
  const anomalies = withoutPhantoms(all, history);
  const losses = anomalies.filter(({ type, paths }) => type === 'lost-write' && paths);
  const [first] = losses;
  if (!first) return anomalies;
  const paths = [...new Set(losses.flatMap((loss) => loss.paths ?? []))];
  const message = paths.length > 1 ? `${first.message} In all, ${paths.length} paths lost writes.` : first.message;
  const isAboutLoss = aboutAnyOf(losses);
  // What was seen no later than the loss may be its cause.
  const seenAt = losses.reduce((earliest, { events }) => Math.min(earliest, Math.max(...events)), Infinity);
  return anomalies.flatMap((finding) => {
    if (finding === first) return { ...first, message, paths };
    const follows = CONSEQUENCES.has(finding.type) && Math.max(...finding.events) > seenAt && isAboutLoss(finding);
    return follows || (finding.type === 'lost-write' && finding.paths) ? [] : finding;
  });
}
