import { cheapest, groupBy } from '../../../history/collections.js';
import { clip, plural } from '../../../history/format.js';
import type { OperationCall } from '../../../history/history.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { type Clues, distanceFrom } from '../clues.js';
import { HARNESS, type Happening, isCall, type Recording, startOf } from '../recording.js';
import type { Bar, Lane } from './data.js';

/** With `LONGEST_TEXT`, this bounds a report's size, however long the run and whatever its data. */
const MOST_OPERATIONS = 12_000;
const LONGEST_TEXT = 160;
const MOST_LANES = 20;

type Operation = Call | OperationCall;

export interface ClientLanes {
  lanes: Lane[];
  /** Of the operations that the result counts. */
  shown: number;
  total: number;
}

function evenly<Item>(items: Item[], limit: number): Item[] {
  if (items.length <= limit) return items;
  return Array.from({ length: limit }, (_, at) => items[Math.floor((at * items.length) / limit)] as Item);
}

/** Up to half are those nearest to the findings, and a sixth those of unknown outcome; the rest are an even sample. */
function chooseOperations(all: Operation[], findings: Clues[]): Set<Operation> {
  const chosen = new Set<Operation>();
  const add = (operations: Operation[]): void => {
    for (const operation of operations) chosen.add(operation);
  };
  const [first] = findings;
  if (first && all.length > MOST_OPERATIONS) {
    const times = findings.flatMap((clues) => evenly(clues.times, 4));
    const together = { ...first, times };
    add(cheapest(all, MOST_OPERATIONS / 2, (operation) => distanceFrom(together, startOf(operation))));
  }
  const unknown = all.filter((operation) => operation.type === 'info');
  add(evenly(unknown, MOST_OPERATIONS / 6));
  add(evenly(all, all.length <= MOST_OPERATIONS ? all.length : MOST_OPERATIONS - chosen.size));
  return chosen;
}

export function clientLanes(recording: Recording, findings: Clues[]): ClientLanes {
  const all = (recording.history.calls as Operation[]).concat(recording.history.operations);
  const chosen = chooseOperations(all, findings);
  const proven = new Map<Happening, string>();
  for (const { finding, proofs } of findings.toReversed()) {
    for (const proof of proofs) {
      proven.set(proof, finding.id);
      if (isCall(proof) || 'workload' in proof) chosen.add(proof);
    }
  }
  const barOf = (operation: Operation): Bar => {
    const { seconds, who, what, outcome } = recording.momentOf(operation);
    return {
      from: seconds,
      to: recording.endOf(operation),
      style: operation.type,
      label: clip(who === ownerOf(operation) ? what : `${who}: ${what}`, LONGEST_TEXT),
      detail: clip(outcome?.text ?? '', LONGEST_TEXT),
      finding: proven.get(operation),
    };
  };
  const ownerOf = (operation: Operation): string => {
    if (isCall(operation)) return recording.ownerOf(operation);
    // Where requests are recorded, a client's lane shows those, and the actions that they make up stand apart.
    return recording.history.calls.length > 0 ? `${operation.workload} actions` : (operation.client ?? 'clients');
  };
  const lanes = [...groupBy(chosen, ownerOf)]
    .map(([name, operations]): Lane => ({ name, bars: operations.map(barOf) }))
    .sort(
      (a, b) =>
        Number(a.name === HARNESS) - Number(b.name === HARNESS) ||
        a.name.localeCompare(b.name, 'en', { numeric: true }),
    );
  const named = cheapest(lanes, MOST_LANES, ({ bars }) => (bars.some((bar) => bar.finding) ? -Infinity : -bars.length));
  const others = lanes.filter((lane) => !named.includes(lane));
  if (others.length > 0) {
    const bars = others.flatMap(({ name, bars }) => bars.map((bar) => ({ ...bar, label: `${name}: ${bar.label}` })));
    named.push({ name: plural(others.length, 'other client'), bars });
  }
  for (const { bars } of named) bars.sort((a, b) => a.from - b.from);
  const { counted } = recording;
  return {
    lanes: named,
    shown: counted.filter((operation) => chosen.has(operation)).length,
    total: recording.totals.counted,
  };
}
