import type { NodeId } from './ids.js';

export type Verdict = 'valid' | 'invalid' | 'unknown';

/** An operation as a witness shows it. `invoked` and `completed` are positions in the history. */
export interface WitnessOperation {
  process: string;
  label: string;
  outcome: 'ok' | 'fail' | 'info';
  invoked: number;
  completed?: number;
}

/** What a report draws for a finding, beside the events that it names. Each system adds its own kinds. */
export interface EvidenceKinds {
  linearization: {
    unplaceable: WitnessOperation;
    pinning: WitnessOperation[];
    possibleStates: string[];
    key?: string | number;
  };
  /** Each edge leads from its transaction to that of the next edge, and the last to the first. */
  cycle: { edges: { from: WitnessOperation; dependency: string; sentence: string }[] };
  operations: { operations: WitnessOperation[] };
  /** Without a node, it is the output of the user's own program. */
  log: { node?: NodeId; lines: string[] };
}

export type Evidence = { [Kind in keyof EvidenceKinds]: { kind: Kind } & EvidenceKinds[Kind] }[keyof EvidenceKinds];

/** What a finding is about. Each system adds its own kinds of thing. */
export interface Subjects {
  nodes?: NodeId[];
}

export interface Anomaly extends Subjects {
  /** Its name, such as `orphaned-ephemeral` or `G-single`. */
  type: string;
  /** Tells it from other findings of its type, with nothing that differs from run to run, such as `rewound`. */
  cause?: string;
  /** What happened, in a plain sentence or two. It is for people: no code reads it. */
  message: string;
  /** The promise that this breaks, in a sentence. */
  guarantee: string;
  /** The indexes of the few events that prove it. */
  events: number[];
  evidence?: Evidence;
  /** The catalog's id of the bug that caused it, or null if it is news. It is decided after the verdict. */
  known?: string | null;
  /** Set on news that has the cause of this bug, on a target that should have its fix. */
  regressionOf?: string;
  /** In an upgrade: the step in which the last of its evidence was seen. */
  step?: string;
  /** On the first of its type, where a result keeps only the first few: how many there were. */
  total?: number;
}

/** A shorter wait for a write is latency, and no outage. */
export const LEAST_OUTAGE_MS = 100;

/** What a fault, or one restart of an upgrade, cost clients. */
export interface Disruption {
  /** The nemesis, or the step. */
  name: string;
  /** The index of its event. */
  event: number;
  atMs: number;
  nodes: NodeId[];
  /** The longest time in which writes were tried and none was answered, of those that reach into its period. */
  unavailableMs: number;
  /** Sessions that expired although their clients tried every node that was serving. */
  sessionsLost: number;
  /** The longest timeout among those sessions. */
  lostTimeoutMs?: number;
}

/** A reason why a run or a file proves less than it should. */
export interface Doubt {
  cause: string;
  nextStep: string;
  log?: string[];
  /** A node did not serve again, and that alone would bring this doubt. */
  comesWithDownNode?: boolean;
}

/** What one checker found. No anomaly and no doubt means valid. */
export interface Findings {
  anomalies: Anomaly[];
  /** Behaviour that the system documents as a limit. `--strict` counts these as anomalies. */
  notes?: Anomaly[];
  doubts?: Doubt[];
  /** How much was checked, by name. */
  figures?: Record<string, number>;
}

export interface OperationCounts {
  ok: number;
  fail: number;
  info: number;
}

/** The content of `result.json`. */
export interface Result {
  verdict: Verdict;
  /** What was tested, in one line. */
  tested: string;
  anomalies: Anomaly[];
  notes: Anomaly[];
  doubts: Doubt[];
  /** By id, the bugs that its findings name. `remedy` is the fixed release, or the setting that avoids it, in words. */
  bugs?: Record<string, { title: string; link?: string; remedy: string }>;
  operations: OperationCounts;
  checkers: { name: string; verdict: Verdict; figures?: Record<string, number> }[];
  /** For an upgrade: the catalog's bugs that the newer release has and the older lacks, and the command that shows them. */
  gains?: { bugs: { id: string; title: string }[]; command: string };
  /** For a test, in order of time. */
  availability?: Disruption[];
  /** For a test: the longest time in which writes were tried and none was answered, with a fault or without. */
  longestOutageMs?: number;
  /** For a scenario: whether it reached every step. If not, its findings are true, but may be of another bug. */
  isStaged?: boolean;
}

/** A proven violation outranks every doubt. */
export function verdictOf({ anomalies, doubts = [] }: Findings): Verdict {
  if (anomalies.length > 0) return 'invalid';
  return doubts.length > 0 ? 'unknown' : 'valid';
}

/** The findings that say that a node did not serve again. */
const DOWN_NODE = ['failed-restart', 'no-recovery'];

/** What decides the exit code. With `allowKnown`, findings that have an id are set aside, and the doubts count again. */
export function standingVerdict(result: Pick<Result, 'verdict' | 'anomalies' | 'doubts'>, allowKnown = false): Verdict {
  if (!allowKnown || result.verdict !== 'invalid') return result.verdict;
  const hasDownNode = result.anomalies.some(({ type }) => DOWN_NODE.includes(type));
  return verdictOf({
    anomalies: result.anomalies.filter(({ known }) => !known),
    doubts: result.doubts.filter(({ comesWithDownNode }) => !(comesWithDownNode && hasDownNode)),
  });
}

export function worstVerdict(verdicts: readonly Verdict[]): Verdict {
  if (verdicts.includes('invalid')) return 'invalid';
  return verdicts.includes('unknown') ? 'unknown' : 'valid';
}
