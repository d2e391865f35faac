// Lays replicas that differ side by side, in the order of transactions. Their trees say which they have applied.

import { cheapest, distinct } from '../../history/collections.js';
import type { NoteEvent } from '../../history/event.js';
import { type History, notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import { compareZxids, epochOf, NO_ID } from '../../systems/zookeeper/history/ids.js';
import { parentOf } from '../../systems/zookeeper/history/paths.js';
import type { Stat } from '../../systems/zookeeper/history/requests.js';
import { type CatchUp, catchUpsOf } from './catch-ups.js';

const MOST_CATCH_UPS = 16;
const MOST_ROWS = 60;
const ROWS_BEFORE = 20;

/** Transactions in a row, of one epoch, that the same replicas lack. `count` is of those that a tree still shows. */
export interface Transactions {
  kind: 'transactions';
  epoch: number;
  first: Id;
  last: Id;
  count: number;
  lacking: NodeId[];
}

export type PartingRow = Transactions | { kind: 'catch-up'; epoch: number; catchUp: CatchUp };

export interface Parting {
  nodes: NodeId[];
  rows: PartingRow[];
  /** The first of the rows on which they differ. */
  place: Transactions;
  leftOut: number;
}

type Tree = Map<string, Stat>;

/** The zxids of the known removals, by the znode's path and by its owner's session. */
function removalsOf(history: History): Map<string, Id> {
  const removals = new Map<string, Id>();
  for (const { value } of notesOf(history, 'packet')) {
    if (value.detail === 'closeSession' && value.session && value.zxid && value.packet === 'PROPOSAL')
      removals.set(value.session, value.zxid);
  }
  for (const call of history.calls) {
    if (call.type !== 'ok' || !call.zxid) continue;
    if (call.f === 'close' && call.session) removals.set(call.session, call.zxid);
    if (call.f === 'delete') removals.set(call.value.path, call.zxid);
    if (call.f !== 'multi') continue;
    for (const step of call.value.steps) if (step.f === 'delete') removals.set(step.path, call.zxid);
  }
  return removals;
}

/** Each transaction that a tree shows, with the replicas whose trees show that they lack it. */
function compare(trees: Map<NodeId, Tree>, removals: Map<string, Id>): Map<Id, Set<NodeId>> {
  const lacking = new Map<Id, Set<NodeId>>();
  const add = (zxid: Id, nodes: NodeId[]): unknown =>
    lacking.set(zxid, new Set([...(lacking.get(zxid) ?? []), ...nodes]));
  const nodes = [...trees.keys()];
  for (const path of distinct([...trees.values()].flatMap((tree) => [...tree.keys()]))) {
    const statOn = (node: NodeId, of = path): Stat | undefined => trees.get(node)?.get(of);
    const holders = nodes.filter((node) => statOn(node));
    const others = nodes.filter((node) => !statOn(node));
    for (const stat of holders.map((node) => statOn(node) as Stat)) {
      for (const field of ['czxid', 'mzxid', 'pzxid'] as const) {
        add(
          stat[field],
          holders.filter((node) => compareZxids((statOn(node) as Stat)[field], stat[field]) < 0),
        );
      }
      if (others.length === 0) continue;
      // The others never made it, or its holders never removed it.
      const removal = [removals.get(path), removals.get(stat.ephemeralOwner)].find(
        (zxid) => zxid !== undefined && compareZxids(zxid, stat.czxid) > 0,
      );
      const isUnborn = (node: NodeId): boolean =>
        compareZxids(statOn(node, parentOf(path))?.pzxid ?? NO_ID, stat.czxid) < 0;
      if (removal) add(removal, holders);
      // An ephemeral can go with no write that we know of.
      else add(stat.czxid, stat.ephemeralOwner === NO_ID ? others : others.filter(isUnborn));
    }
  }
  lacking.delete(NO_ID);
  return lacking;
}

function rowsOf(lacking: Map<Id, Set<NodeId>>, catchUps: CatchUp[]): PartingRow[] {
  // A catch-up stands after the last transaction that its node had, and the sort is stable.
  const items = [
    ...[...lacking.keys()].map((zxid) => ({ zxid, catchUp: undefined })),
    ...catchUps.map((catchUp) => ({ zxid: catchUp.from ?? catchUp.to ?? NO_ID, catchUp })),
  ].sort((a, b) => compareZxids(a.zxid, b.zxid));
  const rows: PartingRow[] = [];
  for (const { zxid, catchUp } of items) {
    const epoch = epochOf(zxid);
    const nodes = [...(lacking.get(zxid) ?? [])].sort((a, b) => a - b);
    const last = rows.at(-1);
    if (catchUp) rows.push({ kind: 'catch-up', epoch, catchUp });
    else if (last?.kind === 'transactions' && last.epoch === epoch && `${last.lacking}` === `${nodes}`) {
      Object.assign(last, { last: zxid, count: last.count + 1 });
    } else rows.push({ kind: 'transactions', epoch, first: zxid, last: zxid, count: 1, lacking: nodes });
  }
  return rows;
}

/** Undefined if no zxid tells the readings apart, as when only an ACL or a count differs. */
export function findParting(readings: NoteEvent<'replica'>[], history: History): Parting | undefined {
  const treeOf = ({ value }: NoteEvent<'replica'>): Tree =>
    new Map(
      value.entries.flatMap((entry): [string, Stat][] => {
        const stat = 'stat' in entry ? entry.stat : entry.outline?.stat;
        return stat ? [[entry.path, stat]] : [];
      }),
    );
  const trees = new Map(readings.map((reading) => [reading.value.node, treeOf(reading)]));
  const readAt = Math.min(...readings.map(({ index }) => index));
  const before = {
    ...history,
    calls: history.calls.filter(({ completed }) => completed < readAt),
    notes: history.notes.filter(({ index }) => index < readAt),
  };
  const lacking = compare(trees, removalsOf(before));
  const [firstApart] = [...lacking].flatMap(([zxid, nodes]) => (nodes.size > 0 ? zxid : [])).sort(compareZxids);
  if (!firstApart) return undefined;

  // Catch-ups that tell nothing are left out: those of the ensemble's forming, and empty DIFFs to replicas that agree.
  const odd = new Set([...lacking.values()].flatMap((nodes) => [...nodes]));
  const isIdle = ({ node, how, course }: CatchUp): boolean =>
    how === 'DIFF' &&
    course?.reached === 'UPTODATE' &&
    !course.proposals &&
    !odd.has(node) &&
    2 * odd.size < trees.size;
  const catchUps = catchUpsOf(before).filter(
    (each) => trees.has(each.node) && (each.from !== NO_ID || each.to !== NO_ID) && !isIdle(each),
  );
  const distance = ({ from = NO_ID }: CatchUp): number => Math.abs(Number(BigInt(from) - BigInt(firstApart)));
  const nearest = cheapest(catchUps, MOST_CATCH_UPS, distance);
  const all = rowsOf(lacking, nearest);
  const place = all.find((row) => row.kind === 'transactions' && row.first === firstApart) as Transactions;
  const start = Math.max(0, all.indexOf(place) - ROWS_BEFORE);
  const rows = all.slice(start, start + MOST_ROWS);
  const leftOut = all.length - rows.length + catchUps.length - nearest.length;
  return { nodes: [...trees.keys()].sort((a, b) => a - b), rows, place, leftOut };
}
