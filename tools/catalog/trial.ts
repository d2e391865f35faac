// Asks whether one target has one bug, with as many runs as that takes.

import { distinct } from '../../history/collections.js';
import { InputError, NotApplicable, Unsupported } from '../../history/input-error.js';
import { repeatUntil } from '../repeat.js';
import { reproduces, type Symptoms } from './claims.js';
import type { StagedRun } from './staged-runs.js';

export type TrialOutcome = 'reproduced' | 'not reproduced' | 'inconclusive' | 'not applicable';

export interface Trial {
  outcome: TrialOutcome;
  runs: StagedRun[];
  /** The run to look at. */
  evidence?: StagedRun;
  /** Why it is inconclusive or not applicable, or what else a run found. */
  remark?: string;
  /** It is not applicable for want of something in the runtime or the machine, so the target may still have the bug. */
  isUntried?: boolean;
  /** Why a run could not be made. */
  refusal?: InputError;
}

export interface TrialOptions {
  /** How many valid runs it takes to say "not reproduced". */
  passes: number;
  /** Runs that were made before, and count. */
  earlier?: readonly StagedRun[];
  signal?: AbortSignal;
}

/** A run that settles nothing is made again, once. */
const MOST_SPOILT_RUNS = 2;

function whySpoilt({ result }: StagedRun): string {
  const types = distinct(result.anomalies.map(({ type }) => type)).join(', ');
  const doubt = result.doubts[0]?.cause ?? '';
  if (types === '') return doubt;
  return result.isStaged ? `A run found something else: ${types}.` : `${doubt} The run found ${types}.`;
}

/** One run that shows the bug is proof. A run that is not valid says nothing against it: the bug may be masked. */
export async function tryBug(
  symptoms: Symptoms,
  makeRun: () => Promise<StagedRun>,
  { passes, earlier = [], signal }: TrialOptions,
): Promise<Trial> {
  const runs = [...earlier];
  try {
    await repeatUntil(
      () => outcomeOf(symptoms, runs, passes) !== undefined,
      async () => runs.push(await makeRun()),
      signal,
    );
  } catch (error) {
    if (error instanceof NotApplicable)
      return { outcome: 'not applicable', runs, remark: error.message, isUntried: !(error instanceof Unsupported) };
    if (!(error instanceof InputError)) throw error;
    return { outcome: 'inconclusive', runs, evidence: runs.at(-1), remark: error.message, refusal: error };
  }
  return (
    outcomeOf(symptoms, runs, passes) ?? {
      outcome: 'inconclusive',
      runs,
      evidence: runs.at(-1),
      remark: 'Interrupted.',
    }
  );
}

/** Undefined while more runs could settle it. */
function outcomeOf(symptoms: Symptoms, runs: StagedRun[], passes: number): Trial | undefined {
  const proof = runs.find((run) => reproduces(symptoms, run.result));
  if (proof) return { outcome: 'reproduced', runs, evidence: proof };
  const spoilt = runs.filter(({ result }) => result.verdict !== 'valid');
  const otherFinding = spoilt.find(({ result }) => result.verdict === 'invalid');
  if (runs.length - spoilt.length >= passes) {
    const evidence = otherFinding ?? runs.findLast(({ result }) => result.verdict === 'valid');
    return { outcome: 'not reproduced', runs, evidence, remark: otherFinding && whySpoilt(otherFinding) };
  }
  const evidence = otherFinding ?? spoilt.at(-1);
  return spoilt.length < MOST_SPOILT_RUNS
    ? undefined
    : { outcome: 'inconclusive', runs, evidence, remark: evidence && whySpoilt(evidence) };
}
