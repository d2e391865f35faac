import type { Package } from '../../harness/package.js';
import type { NoteEvent } from '../../history/event.js';
import { instant, secondsOf } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import { contrastOf } from '../../systems/zookeeper/history/equality.js';
import type { ReplicaEntry } from '../../systems/zookeeper/history/notes.js';

type Entry = ReplicaEntry | null | undefined;

const isSame = (one: Entry, other: Entry): boolean => !contrastOf(one ?? undefined, other ?? undefined);

const SERVED_DAMAGE = 'served wrong data from damaged files';

/** What accidents had done to a node's data by this event, since it last had none. */
function damageOf(history: History, node: NodeId, index: number): NoteEvent<'rule'>[] {
  const accidents = notesOf(history, 'rule').filter(
    (note) => note.index < index && note.value.active && note.value.leaves && note.value.node === node,
  );
  return accidents.slice(accidents.findLastIndex(({ value }) => value.leaves === 'nothing') + 1);
}

/** The nodes that `node` caught up after this event, and that were then seen with its wrong entry. */
function heirsOf(history: History, node: NodeId, index: number, path: string, wrong: Entry): NodeId[] {
  const readings = notesOf(history, 'replica').filter(({ value }) => value.atRest);
  const entryIn = ({ value }: NoteEvent<'replica'>): Entry => value.entries.find((entry) => entry.path === path);
  // A znode that no replica has may just have been deleted.
  const isWrong = (reading: NoteEvent<'replica'>): boolean =>
    isSame(entryIn(reading), wrong) &&
    (!!wrong || readings.some((other) => other.value.round === reading.value.round && entryIn(other)));
  const heirs = notesOf(history, 'catch-up').filter(
    (note) =>
      note.index > index &&
      note.value.leader === node &&
      readings.some((later) => later.index > note.index && later.value.node === note.value.node && isWrong(later)),
  );
  return [...new Set(heirs.map(({ value }) => value.node))];
}

function describeDamage({ evidence, events }: Anomaly, history: History): string | undefined {
  if (evidence?.kind !== 'replicas') return undefined;
  const seen = Math.max(...events);
  const { path = '', replicas = [] } = evidence.differences[0] ?? {};
  // Replicas are compared after each accident, so the damaged one is first seen to differ alone.
  const odd = replicas.find((one) => replicas.every((other) => other === one || !isSame(one.entry, other.entry)));
  const damage = odd ? damageOf(history, odd.node, seen) : [];
  if (!odd || damage.length === 0) return undefined;
  const what = damage.map(({ time, value }) => `${value.description} at ${instant(secondsOf(time))}`).join('; ');
  const heirs = heirsOf(history, odd.node, seen, path, odd.entry);
  const spread = heirs.length > 0 ? `It spread to node ${heirs.join(' and ')}` : 'It was not seen to spread';
  return `Node ${odd.node} ${SERVED_DAMAGE} (${what}). ${spread}.`;
}

/** Says of replicas that differ whether an accident came first, and whether its damage reached other nodes. */
export function accidentsPackage(): Package {
  return {
    summarize: ({ anomalies }, history) => ({
      anomalies: anomalies.map((finding) => {
        // In a long run, the findings of earlier parts come by again.
        const damage = !finding.origin?.includes(SERVED_DAMAGE) && describeDamage(finding, history);
        return damage ? { ...finding, origin: [finding.origin, damage].filter(Boolean).join(' ') } : finding;
      }),
    }),
  };
}
