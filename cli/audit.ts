import type { TargetChoice } from '../history/plan.js';
import { type Verdict, worstVerdict } from '../history/result.js';
import { describeFixFor } from '../runs/catalog/claims.js';
import type { Trial, TrialOutcome } from '../runs/catalog/trial.js';
import { type RunOptions, targetOptionsOf } from '../runs/prepare.js';
import type { LoadedScenario } from '../runs/scenarios.js';
import { resolveTarget, subjectOf } from '../runs/targets.js';
import { plain, printJson, printSummary, printTable } from './output.js';
import { withProgress } from './progress.js';
import { holdTrial, reportOf, trialAsJson } from './trials.js';

const OUTCOMES: TrialOutcome[] = ['reproduced', 'not reproduced', 'inconclusive', 'not applicable'];

function verdictOf({ outcome, runs }: Trial): Verdict {
  if (runs.some(({ result }) => result.verdict === 'invalid')) return 'invalid';
  return outcome === 'inconclusive' ? 'unknown' : 'valid';
}

/** Tries each bug on one target, and prints a table of them. */
export async function audit(
  scenarios: readonly LoadedScenario[],
  options: RunOptions & { target: TargetChoice },
  { passes, json }: { passes: number; json: boolean | undefined },
): Promise<Verdict> {
  const { target: choice, settings = {}, signal } = options;
  // A mistake in the target or its settings is one error, and not one for each bug.
  const target = await withProgress((observer) =>
    resolveTarget(choice, targetOptionsOf(choice, { ...options, observer })),
  ).catch((error) => {
    if (!signal?.aborted) throw error;
  });
  if (!target) return 'unknown';
  target.timing(settings);
  const subject = subjectOf(choice, target);

  const rows = [];
  for (const scenario of scenarios) {
    const { id: name, title: symptom } = scenario;
    const trial = await holdTrial(scenario, options, { name, passes });
    const fixed = describeFixFor(scenario, subject.version);
    if (json) printJson({ name, symptom, fixed, ...trialAsJson(trial) });
    rows.push({ name, symptom, fixed, trial });
  }
  const trials = rows.map(({ trial }) => trial);
  const hasRun = trials.some(({ runs }) => runs.length > 0);
  const refusal = trials.find((trial) => trial.refusal)?.refusal;
  if (refusal && !hasRun) throw refusal;

  if (!json) {
    printTable([
      ['BUG', 'OUTCOME', 'FIRST FIXED', 'SYMPTOM', 'EVIDENCE'],
      ...rows.map(({ name, symptom, fixed, trial }) => [
        name,
        trial.outcome,
        fixed ?? '-',
        symptom,
        reportOf(trial) ?? '-',
      ]),
    ]);
    console.log();
    for (const { name, trial } of rows) {
      if (trial.remark) console.log(plain(`${name}: ${trial.remark} ${trial.refusal?.nextStep ?? ''}`.trim()));
    }
  }
  const counts = OUTCOMES.map((outcome) => `${trials.filter((trial) => trial.outcome === outcome).length} ${outcome}`);
  printSummary(`${plain(subject.name)}: ${counts.join(', ')}`, json);
  return hasRun ? worstVerdict(trials.map(verdictOf)) : 'unknown';
}
