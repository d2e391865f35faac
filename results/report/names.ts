// Checkers know a client by a number, and a report by its name.
import { distinct } from '../../history/collections.js';
import type { Anomaly, Evidence, WitnessOperation } from '../../history/result.js';
import { isNote, type Recording } from './recording.js';

function withWitnesses(evidence: Evidence, change: (witness: WitnessOperation) => WitnessOperation): Evidence {
  switch (evidence.kind) {
    case 'linearization':
      return { ...evidence, unplaceable: change(evidence.unplaceable), pinning: evidence.pinning.map(change) };
    case 'cycle':
      return { ...evidence, edges: evidence.edges.map((edge) => ({ ...edge, from: change(edge.from) })) };
    case 'operations':
      return { ...evidence, operations: evidence.operations.map(change) };
    default:
      return evidence;
  }
}

/** The finding, with each "process 87" of its evidence and its sentences called what the timeline calls it. */
export function withClientNames(anomaly: Anomaly, recording: Recording): Anomaly {
  if (!anomaly.evidence) return anomaly;
  const happenings = recording.happeningsAt(new Set(anomaly.events));
  const numbers = new Map<WitnessOperation, string>();
  const named = withWitnesses(anomaly.evidence, (witness) => {
    const call = happenings.get(witness.completed ?? witness.invoked);
    if (!call || isNote(call) || !('process' in call) || String(call.process) !== witness.process) return witness;
    const renamed = { ...witness, process: recording.ownerOf(call) };
    numbers.set(renamed, witness.process);
    return renamed;
  });
  // A workload's process numbers are used again, so one of them can stand for several clients.
  const rename = (text: string, witnesses: WitnessOperation[], joiner: string): string =>
    text.replace(/\b[Pp]rocess (\d+)\b/g, (whole, number: string) => {
      const names = witnesses.filter((witness) => numbers.get(witness) === number).map(({ process }) => process);
      return distinct(names).join(joiner) || whole;
    });
  const message = rename(anomaly.message, [...numbers.keys()], ' or ');
  if (named.kind !== 'cycle') return { ...anomaly, message, evidence: named };
  const edges = named.edges.map((edge, at, all) => {
    const ends = [edge.from, (all[(at + 1) % all.length] ?? edge).from];
    return { ...edge, sentence: rename(edge.sentence, ends, ' and ') };
  });
  return { ...anomaly, message, evidence: { ...named, edges } };
}
