// Checkers know a client by a number, and a report by its name.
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
  const names = new Map<string, Set<string>>();
  const named = withWitnesses(anomaly.evidence, (witness) => {
    const call = happenings.get(witness.completed ?? witness.invoked);
    if (!call || isNote(call) || !('process' in call) || String(call.process) !== witness.process) return witness;
    const name = recording.ownerOf(call);
    names.set(witness.process, (names.get(witness.process) ?? new Set<string>()).add(name));
    return { ...witness, process: name };
  });
  // A workload's process numbers are used again, so one of them can stand for several clients.
  const rename = (text: string): string =>
    text.replace(/\b[Pp]rocess (\d+)\b/g, (whole, process: string) => {
      const [name = whole, ...others] = names.get(process) ?? [];
      return others.length > 0 ? whole : name;
    });
  const evidence =
    named.kind === 'cycle'
      ? { ...named, edges: named.edges.map((edge) => ({ ...edge, sentence: rename(edge.sentence) })) }
      : named;
  return { ...anomaly, message: rename(anomaly.message), evidence };
}
