import type { Id } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import { parentOf } from '../../../systems/zookeeper/history/paths.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { proofOf, type Witness } from '../proof.js';
import type { Facts, FindingKind } from '../sentences.js';
import { finding } from '../sentences.js';
import { BEFORE_ALL, type Position, type Timeline } from '../timeline.js';
import { describeWitness } from '../wording.js';

export type ReplayFacts<Kind extends FindingKind> = Omit<Facts<Kind>, 'seen' | 'path'> & { by?: Witness; session?: Id };

export interface Draft {
  path: string;
  finding: Anomaly;
}

/** Findings that any other fault of a znode, or of one of its children, brings with it. */
const SYMPTOMS = new Set<string>(['wrong-reply', 'wrong-stat']);
const OF_EXISTENCE = new Set<string>(['orphaned-ephemeral', 'lost-ephemeral', 'dirty-read']);

/** Where the replay stands: the reply that is being tested, and what has been found so far. */
export class Cursor {
  at: Position = BEFORE_ALL;
  /** Below `at` for a reply that shows some state between the two. */
  from: Position = BEFORE_ALL;
  witness!: Witness;
  /** Stays true while the reply is just what the writes with known zxids predict. */
  isExact = true;
  /** Of the writes replayed so far, the one sent last. The state at `at` was current at some time after that. */
  lastSent: Call | undefined;
  /** For each unanswered write that was replayed, what showed that it took effect. Alone, it proves nothing. */
  readonly seenBy = new WeakMap<Witness, Witness>();
  private readonly found = new Map<string, Draft>();
  /** Parents with a child that was found where it should not be, or missing. Their counts ground no further finding. */
  private readonly miscounted = new Set<string | undefined>();

  constructor(public timeline: Timeline) {}

  moveTo(witness: Witness, at: Position, from: Position = at): void {
    this.witness = witness;
    this.at = at;
    this.from = from;
    this.isExact = true;
  }

  report<Kind extends FindingKind>(
    kind: Kind,
    path: string,
    facts: ReplayFacts<Kind>,
    causes?: (Witness | undefined)[],
  ): void {
    this.file(this.draft(kind, path, facts, causes));
  }

  /** The events of the proof are those of the witness and of `causes`, which by default is the fact `by`. */
  draft<Kind extends FindingKind>(kind: Kind, path: string, facts: ReplayFacts<Kind>, causes = [facts.by]): Draft {
    const { witness } = this;
    const isDated = witness.f !== 'replica' && this.timeline.isDated(witness) && this.timeline.at(witness) === this.at;
    const zxid = isDated ? witness.zxid : undefined;
    const seen = `${zxid ? `at zxid ${zxid}, ` : ''}${describeWitness(witness)}`;
    const all = { ...facts, path, witness, zxid, seen } as Parameters<typeof finding<Kind>>[1];
    const sightings = causes.map((cause) => cause && this.seenBy.get(cause));
    return { path, finding: finding(kind, all, proofOf(...causes, ...sightings, witness)) };
  }

  /** One finding of a type is enough for a path. */
  file(draft: Draft): void {
    const { path, finding } = draft;
    const key = `${finding.type} ${path}`;
    if (this.found.has(key) || (finding.type === 'wrong-sequence-number' && this.miscounted.has(path))) return;
    if (OF_EXISTENCE.has(finding.type)) this.miscounted.add(parentOf(path));
    this.found.set(key, draft);
  }

  anomalies(): Anomaly[] {
    const found = [...this.found.values()];
    const causes = found.filter(({ finding }) => !SYMPTOMS.has(finding.type) && finding.type !== 'false-not-empty');
    const explained = new Set(causes.flatMap(({ path }) => [path, parentOf(path)]));
    return found
      .filter(({ path, finding }) => !SYMPTOMS.has(finding.type) || !explained.has(path))
      .map(({ finding }) => finding);
  }
}
